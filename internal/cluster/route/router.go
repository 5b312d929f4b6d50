package route

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/schema"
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

// A listing is the tables of one state of the catalog.
type listing struct {
	catalog     *catalog.State
	names       []string
	definitions map[string]*definition
	views       map[string]func() (*schema.Definition, error) // the materialized ones, bound when first needed
}

// A definition is resolved when it is first needed, and lasts as long as its texts do.
type definition struct {
	schema, config []byte
	resolve        func() *schema.Definition
}

func (r *Router) list() *listing {
	before := r.listing.Load()
	v := r.Registry.View()
	c := v.Catalog()
	if before.catalog == c {
		return before
	}
	next := &listing{c, slices.Sorted(maps.Keys(c.Tables)), make(map[string]*definition, len(c.Tables)), map[string]func() (*schema.Definition, error){}}
	for name, view := range v.Views {
		if view.IsMaterialized() {
			next.views[name] = sync.OnceValues(func() (*schema.Definition, error) { return next.bind(name, view) })
		}
	}
	for name, table := range c.Tables {
		d, schemaText := before.definitions[name], c.Schemas[catalog.SchemaName(name)]
		if d == nil || !bytes.Equal(d.schema, schemaText) || !bytes.Equal(d.config, table.Config) {
			d = &definition{schemaText, table.Config, sync.OnceValue(func() *schema.Definition {
				// Servers may have variables that a broker lacks, and if they fail too, they say why.
				def, _ := define.Parse(name, schemaText, table.Config)
				return def
			})}
		}
		next.definitions[name] = d
	}
	if r.listing.CompareAndSwap(before, next) {
		r.forgetDeparted()
	}
	return next
}

// TableNames implements broker.Router.
func (r *Router) TableNames() []string { return append([]string{}, r.list().names...) }

// Definition implements broker.Router.
func (r *Router) Definition(table string) (*schema.Definition, bool) {
	return r.list().definition(table)
}

func (l *listing) definition(table string) (*schema.Definition, bool) {
	if d := l.definitions[table]; d != nil {
		return d.resolve(), true
	}
	return nil, false
}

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
