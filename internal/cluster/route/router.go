package route

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
)

// Config is what a router needs. The caller closes it all after the router.
type Config struct {
	Registry *registry.Registry
	Pool     *peer.Pool
	// Local has the replicas of the member Self, which are called without the network. It is nil if that is no server.
	Local  peer.Host
	Self   string
	Pushes *ingest.Pushes // nil if the cluster takes none
	// Patience is how long a call keeps trying while no replica of a shard can answer. It is 5 s if zero.
	Patience time.Duration
}

// A Router reaches the tables of a cluster. It is safe for concurrent use.
type Router struct {
	Config
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup // what outlasts the call that started it

	listing  atomic.Pointer[listing]
	memories syncMap[string, *memory]                 // by generation
	servers  syncMap[string, *server]                 // by member
	serving  syncMap[string, *atomic.Pointer[memory]] // by table: that of the generation which queries last read
	homes    keyHomes

	viewMemories syncMap[viewInput, *memory]

	retries, hedges atomic.Int64
}

// New returns a router.
func New(config Config) *Router {
	config.Patience = cmp.Or(config.Patience, 5*time.Second)
	r := &Router{Config: config}
	r.life, r.end = context.WithCancel(context.Background())
	r.listing.Store(&listing{})
	return r
}

// Close ends what the router does in the background. No call may be under way, or follow.
func (r *Router) Close() {
	r.end()
	r.running.Wait()
}

// Retries returns how often a replica was asked because one had failed or declined.
func (r *Router) Retries() int64 { return r.retries.Load() }

// Hedges returns how often a replica was asked because one was silent.
func (r *Router) Hedges() int64 { return r.hedges.Load() }

// errDropped says that a generation has been deleted, or replaced by a rebuilt one.
var errDropped = refusal.New(refusal.ErrUnavailable, "the table was deleted or rebuilt meanwhile; try again")

// onCurrent runs work on what some tables and views read, and again if one is replaced meanwhile.
func (r *Router) onCurrent(tables []string, work func([]*state.Generation, []lens) error) error {
	for {
		generations, lenses, err := reads(r.Registry.View(), tables)
		if err == nil {
			err = work(generations, lenses)
		}
		if !errors.Is(err, errDropped) {
			return err
		}
	}
}

// eachShard runs work for some shards at once, and returns the first error, which cancels the rest.
func eachShard(ctx context.Context, shards []int, work func(context.Context, int) error) error {
	if len(shards) == 1 {
		return work(ctx, shards[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, shard := range shards {
		group.Go(func() error { return bug.Guard(func() error { return work(ctx, shard) }) })
	}
	return group.Wait()
}

// A syncMap is a sync.Map of one type.
type syncMap[K comparable, V any] struct{ all sync.Map }

func (m *syncMap[K, V]) get(key K, create func() V) V {
	value, found := m.all.Load(key)
	if !found {
		value, _ = m.all.LoadOrStore(key, create())
	}
	return value.(V)
}

func (m *syncMap[K, V]) keep(wanted func(K) bool) {
	for key := range m.all.Range {
		if !wanted(key.(K)) {
			m.all.Delete(key)
		}
	}
}
