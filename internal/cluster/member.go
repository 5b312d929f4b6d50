package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/cluster/checkpoint"
	"github.com/gamay-db/gamay/internal/cluster/control"
	"github.com/gamay-db/gamay/internal/cluster/deepstore"
	"github.com/gamay-db/gamay/internal/cluster/host"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/route"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/datadir"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/vfs"
)

// Config is all that a member is made from. Its owner closes Etcd, Store and Pushes, after the member.
type Config struct {
	FS   vfs.FS
	Dir  string
	Self state.Member // Join fills in its id, and what the fields below say of it

	Etcd   kv.Store
	Store  deepstore.Store // nil only on a member that is neither server nor controller
	Pushes *ingest.Pushes  // nil if pushes are refused

	Peers    net.Listener // where a server answers other members
	Security peer.Security
	Ingest   ingest.Options
	Engine   *query.Engine
	// ViewMemory is what a server's materialized views may hold together. Zero is the default.
	ViewMemory int64

	LeaseTime, ReplaceAfter, CheckpointEvery time.Duration

	// Announce is told what Join is doing, in words that follow "The server is". It may be nil.
	Announce func(activity string)
	Log      *slog.Logger
}

// A Member is this process's part in a cluster. It is a service.Cluster, whatever its roles.
type Member struct {
	*control.Control // every change to the catalog

	config Config
	id     string
	log    *slog.Logger

	lock     io.Closer
	registry *registry.Registry
	session  *registry.Session
	pool     *peer.Pool
	router   *route.Router
	host     *host.Host   // nil unless it is a server
	peers    *peer.Server // likewise

	resign   context.CancelFunc // ends leading
	leading  sync.WaitGroup
	endCheck func(context.Context) // nil without a store
	serving  sync.WaitGroup
	failed   chan error
	depart   func() // ends the session, once
}

// Join locks a data folder, registers its owner, and opens the replicas that are placed on it. While etcd is away it
// waits, until ctx ends.
func Join(ctx context.Context, config Config) (_ *Member, err error) {
	if config.Announce == nil {
		config.Announce = func(string) {}
	}
	life, resign := context.WithCancel(context.Background())
	m := &Member{config: config, log: config.Log, resign: resign, failed: make(chan error, 1), depart: func() {}}
	defer func() {
		if err != nil {
			_ = m.Close(ctx) // the first error is the cause
		}
	}()
	if m.lock, err = datadir.Lock(config.FS, config.Dir, datadir.Member); err != nil {
		return nil, err
	}
	if err := m.register(ctx); err != nil {
		return nil, err
	}
	m.Control = control.New(control.Config{
		Registry: m.registry, Ingest: config.Ingest, Pushes: config.Pushes, Log: m.log,
		CheckNothingPushed: func(ctx context.Context, table string) error { return m.router.Table(table).CheckNothingPushed(ctx) },
	})
	var archive *checkpoint.Archive
	if config.Store != nil {
		archive = checkpoint.New(config.Store, m.registry.View().Cluster.ID)
		m.endCheck = m.checkStore()
	}
	routing := route.Config{Registry: m.registry, Self: m.id, Pushes: config.Pushes}
	if config.Self.Is(state.Server) {
		if err := m.serve(archive); err != nil {
			return nil, err
		}
		routing.Local = m.host
	}
	m.pool = peer.NewPool(config.Security)
	routing.Pool = m.pool
	m.router = route.New(routing)
	if config.Self.Is(state.Controller) {
		m.leading.Go(func() { m.Lead(life, m.session, control.Leadership{Grace: config.ReplaceAfter, Archive: archive}) })
	}
	return m, nil
}

// register stores a new identity before the cluster hears of it, so a crash leaves no member that nobody is.
func (m *Member) register(ctx context.Context) error {
	config := m.config
	own, err := readIdentity(config.FS, config.Dir)
	if err != nil {
		return err
	}
	config.Announce("waiting for etcd")
	m.registry, err = registry.Open(ctx, config.Etcd, registry.Options{ClusterID: own.Cluster, Log: m.log})
	if errors.Is(err, registry.ErrOtherCluster) {
		return fmt.Errorf("%w. To join as a new member, empty the data folder %s", err, config.Dir)
	} else if err != nil {
		return err
	}
	v := m.registry.View()
	if config.Pushes == nil {
		if err := checkMayJoinWithoutPushes(v); err != nil {
			return err
		}
	}
	if own.Member == "" {
		own = identity{state.NewID(), v.Cluster.ID}
		if err := own.write(config.FS, config.Dir); err != nil {
			return err
		}
	}
	if n := replicaCounts(v)[own.Member]; n > 0 && !config.Self.Is(state.Server) {
		return fmt.Errorf("the member %s still holds replicas, so it must keep the server role until it has been drained", own.Member)
	}
	m.id, config.Self.ID, config.Self.Pushes = own.Member, own.Member, config.Pushes != nil
	if config.Store != nil {
		config.Self.Store = config.Store.String()
	}
	if m.session, err = m.registry.Join(ctx, config.Self, config.LeaseTime); err != nil {
		return err
	}
	m.depart = sync.OnceFunc(m.session.Close)
	m.log.Info("joined the cluster", "cluster", own.Cluster, "member", m.id, "roles", config.Self.Roles)
	return nil
}

func (m *Member) serve(archive *checkpoint.Archive) (err error) {
	config := m.config
	config.Announce("opening its replicas")
	m.host, err = host.Open(host.Config{
		FS: config.FS, Dir: config.Dir, Session: m.session, Archive: archive, Pushes: config.Pushes, Ingest: config.Ingest,
		AddColumns: m.AddColumns, CheckpointEvery: config.CheckpointEvery, ViewMemory: config.ViewMemory, Log: m.log,
	})
	if err != nil {
		return err
	}
	m.peers = peer.NewServer(m.id, m.host, config.Engine, config.Security, m.log)
	m.serving.Go(func() {
		if err := m.peers.Serve(config.Peers); err != nil {
			m.failed <- fmt.Errorf("answer other members: %w", err)
		}
	})
	return nil
}

// checkStore finds a wrong bucket or key at the start, and not at the first checkpoint. end lets it finish while a
// context lasts, since a check that is cut short leaves its probe in the store.
func (m *Member) checkStore() (end func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var checking sync.WaitGroup
	checking.Go(func() {
		defer cancel()
		if err := deepstore.Check(ctx, m.config.Store); err != nil && ctx.Err() == nil {
			m.log.Error("the deep store cannot be used, and there are no checkpoints until it can", "error", err)
		}
	})
	return func(patience context.Context) {
		defer context.AfterFunc(patience, cancel)()
		checking.Wait()
	}
}

// ID returns the member's id.
func (m *Member) ID() string { return m.id }

// Router returns what a broker sends the parts of its queries to.
func (m *Member) Router() broker.Router { return m.router }

// Failed delivers the reason if a server can no longer answer other members.
func (m *Member) Failed() <-chan error { return m.failed }
