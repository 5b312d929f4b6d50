// Command local runs a cluster on this machine, with the demo shop, until it is interrupted. It is make cluster.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gamay-db/gamay/internal/quickstart"
)

const noEtcd = `a cluster needs etcd, which is not on the PATH. Install it with one of:

  sudo apt-get install etcd-server
  brew install etcd
  micromamba install --channel conda-forge etcd

make run starts a standalone server, and needs nothing else`

const welcome = `
A cluster is following a live shop. Each table has two replicas, and orders has three shards.

  Console  %[1]s
  Logs     %[2]s

See where the replicas are, and ask a question:

  %[3]s cluster --server %[1]s
  %[3]s sql --server %[1]s 'SELECT status, count(*), sum(amount) FROM orders GROUP BY status ORDER BY status'

Then kill a server, and ask again. It is started again after %[4]s.

%[5]s
Ctrl-C stops the cluster and discards its data.
`

func main() {
	binary := flag.String("binary", "bin/gamay", "the `file` to run as each member")
	listen := flag.String("listen", "127.0.0.1:9000", "the `address` of the API and the console")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *binary, *listen)
	interrupted := ctx.Err() != nil
	if stop(); err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary, listen string) (err error) {
	etcd, err := exec.LookPath("etcd")
	if err != nil {
		return errors.New(noEtcd)
	}
	taken, err := net.Listen("tcp", listen) // else another server there would pass for ours
	if err != nil {
		return fmt.Errorf("%w; choose another address with make cluster ARGS=-listen=127.0.0.1:9001", err)
	}
	listen = taken.Addr().String()
	free, err := freeAddresses(2 + 2*3)
	if err := errors.Join(err, taken.Close()); err != nil {
		return err
	}
	demo, err := quickstart.Start(ctx)
	if err != nil {
		return err
	}
	defer demo.Close()
	programs, err := newPrograms(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, programs.close()) }()

	clients, peers := "http://"+free[0], "http://"+free[1]
	_, err = programs.start("etcd", free[0], etcd, "--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	if err != nil {
		return err
	}
	member := func(name, address string, flags ...string) (pid int, err error) {
		deep := url.URL{Scheme: "file", Path: filepath.Join(programs.dir, "checkpoints")}
		return programs.start(name, address, binary, append([]string{
			"serve", "--member-name", name, "--listen", address, "--broker-listen", "none",
			"--etcd", clients, "--deep-store", deep.String(), "--kafka", demo.Broker(), "--checkpoint-interval", "30s",
		}, flags...)...)
	}
	if _, err := member("broker", listen, "--roles", "controller,broker"); err != nil {
		return err
	}
	var kills strings.Builder
	for i := 1; i <= 3; i++ {
		name := fmt.Sprint("server-", i)
		pid, err := member(name, free[2*i], "--roles", "server", "--peer-listen", free[2*i+1])
		if err != nil {
			return err
		}
		fmt.Fprintf(&kills, "  kill -9 %d  # %s\n", pid, name)
	}
	if err := demo.CreateTables(ctx, spreading(listen)); err != nil {
		return err
	}
	fmt.Printf(welcome, "http://"+listen, programs.dir, binary, restartDelay, &kills)
	return demo.Run(ctx)
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // only at the end, so that the ports differ
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}
