package main

import (
	"context"
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/gamay-db/gamay/internal/cluster/kv"
)

const peerSecret = "a-secret-of-some-length"

// memberOptionsOf parses the flags of a member whose etcd is in memory.
func memberOptionsOf(t *testing.T, etcd *kv.Memory, args ...string) *serveOptions {
	cmd := new(cobra.Command)
	o := addServeFlags(cmd)
	o.member.addFlags(cmd.Flags())
	o.member.dial = func(kv.Config) (kv.Store, error) { return etcd.Client(), nil }
	must(t, cmd.ParseFlags(append([]string{
		"--data-dir", t.TempDir(), "--listen=127.0.0.1:0", "--broker-listen=none", "--log-level=error", "--etcd=in-memory:1",
	}, args...)))
	return o
}

// startCluster runs a broker and the servers a and b, with mutual TLS and a secret, and returns the broker's URL.
func startCluster(t *testing.T) string {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1))
	must(t, err)
	t.Cleanup(kafka.Close)
	etcd, v := kv.NewMemory(), newVault(t)
	v.put("secret", peerSecret+"\n")
	shared := []string{
		"--deep-store", "file://" + t.TempDir(), "--kafka", kafka.ListenAddrs()[0], "--peer-secret-file", v.dir + "/secret",
		"--peer-tls-ca", v.dir + "/cert", "--peer-tls-cert", v.dir + "/cert", "--peer-tls-key", v.dir + "/key", "--peer-mutual-tls",
	}
	for _, name := range []string{"a", "b"} {
		serveInTest(t, memberOptionsOf(t, etcd, append(shared, "--roles=server", "--peer-listen=127.0.0.1:0", "--member-name", name)...))
	}
	return serveInTest(t, memberOptionsOf(t, etcd, append(shared, "--roles=broker,controller")...))
}

func TestTheCommandsAgainstACluster(t *testing.T) {
	t.Parallel()
	for _, test := range []func(*testing.T){
		TestApplyCreatesAndUpdates, TestLoadReadsEachFormat, TestMirrorKeepsValuesAndFollowsChanges, TestRebuild,
		TestSQLRunsArgumentsFilesAndStandardInput, TestPurgeCommand,
	} {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), ".Test")
		t.Run(name, test)
	}
}

func TestTheClusterCommand(t *testing.T) {
	alone := newStack(t, nil)
	alone.gamay("cluster").fails("is standalone")
	s := &stack{T: t, url: startCluster(t)}
	wantAnswer(t, "POST", s.url+"/schemas", `{"schemaName":"t","dimensionFieldSpecs":[{"name":"id","dataType":"INT"}]}`, 200, "")
	s.gamay("cluster", "drain", "b").succeeds("server b holds no replicas")
	wantAnswer(t, "POST", s.url+"/tables", `{"tableName":"t","tableType":"REALTIME"}`, 200, "")
	wantAnswer(t, "POST", s.url+"/ingest/t", `[{"id":1},{"id":2}]`, 200, "")
	s.gamay("cluster").succeeds("controller,broker", "draining", "t 0 a ready")
	s.gamay("cluster", "undrain", "b").succeeds("takes replicas again")
	s.gamay("cluster", "drain", "a").succeeds("server a holds no replicas")
	s.gamay("cluster").succeeds("t 0 b ready 2 0")
	s.gamay("sql", "SELECT sum(id) + 100 FROM t").succeeds("103")
	s.gamay("purge", "t").succeeds()
	s.gamay("cluster", "remove", "a").fails("running")
	s.gamay("cluster", "drian", "a").fails("drian")
	s.gamay("backup", t.TempDir()+"/backup.tar").fails("this is a cluster")
}

func TestWrongAndMissingFlagsOfAMember(t *testing.T) {
	v := newVault(t)
	v.put("short", "hunter2")
	const server = "--roles=server --etcd=in-memory:1 --deep-store=file://DIR --peer-listen=127.0.0.1:0 "
	for _, c := range []struct{ flags, want string }{
		{"", "--etcd is for a member of a cluster; add --roles"},
		{"--roles=broker --etcd=", "--roles needs --etcd"},
		{"--roles=controller", "needs --deep-store"},
		{"--roles=broker --peer-listen=127.0.0.1:0", "--peer-listen is for a member with the server role"},
		{server + "--deep-store=ftp://x", "--deep-store: "},
		{server + "--peer-listen=8098", "--peer-listen: expected host:port"},
		{server + "--peer-listen=:0", "members have no secret"},
		{server + "--peer-secret-file=DIR/short", "at least 16"},
		{server + "--peer-secret-file=hunter2", "takes the path of a file"},
		{server + "--peer-tls-cert=DIR/cert --peer-tls-key=DIR/key", "needs --peer-tls-ca"},
		{server + "--peer-tls-ca=DIR/cert", "a server needs --peer-tls-cert"},
		{"--roles=broker --peer-tls-ca=DIR/key", "holds no certificate"},
		{server + "--etcd-user=ana", "--etcd-user goes together with"},
		{server + "--kafka-config=DIR/short", "--kafka-config needs --kafka"},
		{server + "--lease-time=10ms", "at least 1s"},
	} {
		o := memberOptionsOf(t, kv.NewMemory(), strings.Fields(strings.ReplaceAll(c.flags, "DIR", v.dir))...)
		err := serve(t.Context(), o, func(context.Context, string) error { return errors.New("it is ready") })
		if !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", c.flags, err, c.want)
		}
	}
	if roles := new(roleList); roles.Set("server,minion") == nil || roles.Set("Server, broker,server") != nil || roles.String() != "broker,server" {
		t.Errorf("got the roles %s", roles)
	}
	manual, err := os.ReadFile("../../docs/operations.md")
	memberOptionsOf(t, nil).member.flags.VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(string(manual), "`--"+flag.Name+"`") {
			t.Errorf("docs/operations.md lacks --%s (%v)", flag.Name, err)
		}
	})
}
