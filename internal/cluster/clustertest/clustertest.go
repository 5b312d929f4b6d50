package clustertest

import (
	"context"
	"log/slog"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/cluster"
	"github.com/gamay-db/gamay/internal/cluster/deepstore"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A Cluster is what members share. It has no member yet, and lasts as long as its test.
type Cluster struct {
	Etcd     *kv.Memory
	Kafka    string // empty for members that refuse pushes
	StoreDir string
	Log      *slog.Logger
	test     testing.TB
}

// New returns an empty cluster.
func New(t testing.TB) *Cluster {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1))
	check(t, err)
	t.Cleanup(kafka.Close)
	return &Cluster{Etcd: kv.NewMemory(), Kafka: kafka.ListenAddrs()[0], StoreDir: storeDir(t), Log: slog.New(slog.DiscardHandler), test: t}
}

// storeDir is t.TempDir for a store, which may still be finishing a write that its caller has given up on.
func storeDir(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() {
		for deadline := time.Now().Add(time.Minute); os.RemoveAll(dir) != nil && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
	})
	return dir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Config returns that of a member whose data folder is data/NAME. The test's end closes what is in it.
func (c *Cluster) Config(disk vfs.FS, name string, roles ...state.Role) cluster.Config {
	t := c.test
	config := cluster.Config{
		FS: disk, Dir: "data/" + name, Self: state.Member{Name: name, Roles: roles, HTTP: "http://" + name + ":9000"},
		Etcd: c.Etcd.Client(), Engine: broker.NewEngine(broker.Settings{}), Log: c.Log.With("on", name),
		LeaseTime: time.Minute, ReplaceAfter: time.Hour, CheckpointEvery: time.Hour,
	}
	t.Cleanup(func() { _ = config.Etcd.Close() })
	var err error
	config.Store, err = deepstore.Open("file://" + c.StoreDir)
	check(t, err)
	t.Cleanup(config.Store.Close)
	if c.Kafka != "" {
		config.Pushes, err = ingest.OpenPushes(c.Kafka, nil, config.Ingest, config.Log)
		check(t, err)
		t.Cleanup(config.Pushes.Close)
	}
	if config.Self.Is(state.Broker) {
		config.Self.Broker = "http://" + name + ":8099"
	}
	if config.Self.Is(state.Server) {
		config.Peers, err = net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		t.Cleanup(func() { _ = config.Peers.Close() })
		config.Self.Peer = config.Peers.Addr().String()
	}
	return config
}

// A Member is a running one, and a broker on it.
type Member struct {
	*cluster.Member
	Config cluster.Config
	Broker *broker.Broker
	Stop   func() // cleanly; the test's end does it otherwise
}

// Start joins a member.
func (c *Cluster) Start(disk vfs.FS, name string, roles ...state.Role) *Member {
	return c.Join(c.Config(disk, name, roles...))
}

// Join is Start for a config that a test has changed.
func (c *Cluster) Join(config cluster.Config) *Member {
	t := c.test
	member, err := cluster.Join(t.Context(), config)
	check(t, err)
	stop := sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if err := member.Close(ctx); err != nil {
			t.Errorf("stop %s: %v", config.Self.Name, err)
		}
	})
	t.Cleanup(stop)
	return &Member{member, config, broker.NewRouting(member.Router(), config.Engine, member, broker.Settings{Timeout: time.Minute}, config.Log), stop}
}
