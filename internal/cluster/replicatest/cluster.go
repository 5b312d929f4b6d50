package replicatest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/cluster/checkpoint"
	"github.com/gamay-db/gamay/internal/cluster/control"
	"github.com/gamay-db/gamay/internal/cluster/deepstore"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/route"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/query"
)

// Patience bounds every wait for something that must come to pass.
const Patience = time.Minute

// A Cluster ends with its test.
type Cluster struct {
	Etcd     *kv.Memory
	Kafka    *kfake.Cluster
	Store    *Store
	Pushes   *ingest.Pushes
	Registry *registry.Registry // the broker's
	Control  *control.Control
	Servers  []*Server
	// CheckpointEvery is for the servers that start from now on. It is an hour at first.
	CheckpointEvery time.Duration

	*Broker
	t        testing.TB
	log      *slog.Logger
	session  *registry.Session
	producer *kgo.Client
}

// New starts a cluster with some servers. It has no controller until Lead, so nothing moves and no step is trimmed.
// With GAMAY_TEST_LOG set, its members log to the test.
func New(t testing.TB, servers int) *Cluster {
	c := &Cluster{t: t, Etcd: kv.NewMemory(), CheckpointEvery: time.Hour, log: slog.New(slog.DiscardHandler)}
	if os.Getenv("GAMAY_TEST_LOG") != "" {
		c.log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	var err error
	c.Kafka, err = kfake.NewCluster(kfake.NumBrokers(1))
	c.Check(err)
	t.Cleanup(c.Kafka.Close)
	address := c.Kafka.ListenAddrs()[0]
	c.producer, err = kgo.NewClient(kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	c.Check(err)
	t.Cleanup(c.producer.Close)
	c.Pushes, err = ingest.OpenPushes(address, nil, ingest.Options{}, c.log)
	c.Check(err)
	t.Cleanup(c.Pushes.Close)
	store, err := deepstore.Open("file://" + t.TempDir())
	c.Check(err)
	c.Store = &Store{Store: store}

	c.Registry, c.session = c.join(c.Etcd.Client(), state.Member{ID: "broker", Roles: []state.Role{state.Controller, state.Broker}})
	t.Cleanup(c.Registry.Close)
	t.Cleanup(c.session.Close)
	c.Control = control.New(control.Config{
		Registry: c.Registry, Pushes: c.Pushes, Log: c.log,
		CheckNothingPushed: func(ctx context.Context, name string) error { return c.Router.Table(name).CheckNothingPushed(ctx) },
	})
	t.Cleanup(func() {
		for _, s := range c.Servers {
			s.Kill()
		}
	})
	for range servers {
		c.AddServer()
	}
	c.Broker = c.NewBroker(Patience)
	return c
}

func (c *Cluster) join(etcd kv.Store, member state.Member) (*registry.Registry, *registry.Session) {
	reg, err := registry.Open(c.t.Context(), etcd, registry.Options{Log: c.log.With("member", member.ID)})
	c.Check(err)
	session, err := reg.Join(c.t.Context(), member, 0)
	c.Check(err)
	return reg, session
}

// Archive returns the cluster's checkpoints.
func (c *Cluster) Archive() *checkpoint.Archive {
	return checkpoint.New(c.Store, c.Registry.View().Cluster.ID)
}

// Lead runs a controller that acts quickly, but never gives up on a server that is absent.
func (c *Cluster) Lead() {
	var leading sync.WaitGroup
	leading.Go(func() {
		c.Control.Lead(c.t.Context(), c.session, control.Leadership{Archive: c.Archive(), Grace: time.Hour, Notice: 40 * time.Millisecond})
	})
	c.t.Cleanup(leading.Wait)
}

// Check ends the test at an error.
func (c *Cluster) Check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Context is for a call that must end.
func (c *Cluster) Context() context.Context {
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	c.t.Cleanup(cancel)
	return ctx
}

// Await waits until the broker's view satisfies a condition.
func (c *Cluster) Await(what string, satisfied func(*registry.View) bool) *registry.View {
	c.t.Helper()
	v, err := c.Registry.Await(c.Context(), satisfied)
	if err != nil {
		c.t.Fatalf("waited in vain until %s; the reports are %+v", what, v.Reports)
	}
	return v
}

// Eventually tries something until it succeeds, for what no view shows.
func (c *Cluster) Eventually(attempt func() error) {
	c.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(5 * time.Millisecond) {
		if err := attempt(); err == nil {
			return
		} else if time.Now().After(deadline) {
			c.t.Fatal(err)
		}
	}
}

// A Broker is a router with a memory of its own, and SQL on top.
type Broker struct {
	Router *route.Router
	Pool   *peer.Pool
	Engine *query.Engine

	sql *broker.Broker
	t   testing.TB
}

// NewBroker returns another broker, which has seen no answer yet.
func (c *Cluster) NewBroker(patience time.Duration) *Broker {
	settings := broker.Settings{Timeout: Patience}
	b := &Broker{Pool: peer.NewPool(peer.Security{}), Engine: broker.NewEngine(settings), t: c.t}
	b.Router = route.New(route.Config{Registry: c.Registry, Pool: b.Pool, Pushes: c.Pushes, Patience: patience})
	b.sql = broker.NewRouting(b.Router, b.Engine, views{b.Router, c}, settings, c.log)
	c.t.Cleanup(b.Pool.Close)
	c.t.Cleanup(b.Router.Close)
	return b
}

// views is a broker's store of them.
type views struct {
	*route.Router
	cluster *Cluster
}

func (v views) Views() map[string]string { return v.Registry.View().Catalog().Statements() }

func (v views) PutView(name, statement string) error {
	return v.cluster.Control.PutView(v.cluster.Context(), name, statement)
}

func (v views) DropView(name string) error {
	return v.cluster.Control.DropView(v.cluster.Context(), name)
}

// ErrAway is the error of a Store that is away.
var ErrAway = errors.New("the store is away")

// A Store can be cut off.
type Store struct {
	deepstore.Store
	Away atomic.Bool
	// KeepsAll has it refuse to delete, as it does for keys that lack that right.
	KeepsAll atomic.Bool
}

// Delete fails while the store keeps all.
func (s *Store) Delete(ctx context.Context, key string) error {
	if s.KeepsAll.Load() {
		return errors.New("access denied")
	}
	return s.Store.Delete(ctx, key)
}

// Put fails while the store is away.
func (s *Store) Put(ctx context.Context, key string, data []byte) error {
	if s.Away.Load() {
		return ErrAway
	}
	return s.Store.Put(context.WithoutCancel(ctx), key, data) // or it would outlast the test's folder
}

// Get fails while the store is away.
func (s *Store) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	if s.Away.Load() {
		return nil, ErrAway
	}
	return s.Store.Get(ctx, key, limit)
}
