package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// restartDelay is longer than a lease, so that the cluster is seen to miss a server.
const restartDelay = 20 * time.Second

// programs keeps child processes running, with their data and logs in one temporary folder.
type programs struct {
	dir     string
	ctx     context.Context // its end kills them: their data is discarded anyway
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newPrograms(ctx context.Context) (*programs, error) {
	dir, err := os.MkdirTemp("", "gamay-cluster-")
	if err != nil {
		return nil, err
	}
	p := &programs{dir: dir}
	p.ctx, p.cancel = context.WithCancel(ctx)
	return p, nil
}

func (p *programs) close() error {
	p.cancel()
	p.running.Wait()
	return os.RemoveAll(p.dir)
}

// start gives a program a --data-dir, and returns once /health answers at an address.
func (p *programs) start(name, address, binary string, args ...string) (pid int, err error) {
	log, err := os.Create(filepath.Join(p.dir, name+".log"))
	if err != nil {
		return 0, err
	}
	launch := func() (*exec.Cmd, error) {
		cmd := exec.CommandContext(p.ctx, binary, append(slices.Clip(args), "--data-dir", filepath.Join(p.dir, name))...)
		cmd.Stdout, cmd.Stderr = log, log
		// Settings for a real server or cluster must not reach the demo.
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GAMAY_") || strings.HasPrefix(v, "ETCD_") })
		return cmd, cmd.Start()
	}
	first, err := launch()
	if err != nil {
		_ = log.Close()
		return 0, err
	}
	exited := make(chan struct{})
	p.running.Go(func() {
		defer log.Close()
		ended := first.Wait()
		close(exited)
		for p.sleep(restartDelay) {
			cmd, err := launch()
			if err != nil {
				fmt.Printf("%s cannot be started again: %v\n", name, err)
				return
			}
			fmt.Printf("%s had ended (%v), and is now process %d.\n", name, ended, cmd.Process.Pid)
			ended = cmd.Wait()
		}
	})
	for !p.healthy(address) {
		select {
		case <-exited:
			printed, _ := os.ReadFile(log.Name())
			return 0, fmt.Errorf("%s did not start; it printed:\n%s", name, printed)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return first.Process.Pid, nil
}

// sleep reports false if the programs are closed first.
func (p *programs) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-p.ctx.Done():
		return false
	}
}

func (p *programs) healthy(address string) bool {
	request, err := http.NewRequestWithContext(p.ctx, http.MethodGet, "http://"+address+"/health", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
