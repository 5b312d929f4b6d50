package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

const (
	// callPatience bounds one call to etcd, so that the next may try another of its members.
	callPatience = 3 * time.Second
	// listPatience bounds the reading of all keys.
	listPatience = 30 * time.Second
	retryPause   = 100 * time.Millisecond
	// probeEvery is how often the registry checks that a silent watch means that nothing has changed.
	probeEvery = 2 * time.Second
)

// ErrOtherCluster means that etcd is empty or another cluster's. Nothing in it then says what a member may remove.
var ErrOtherCluster = errors.New("etcd does not hold this member's cluster")

// Options are the settings of a registry.
type Options struct {
	// ClusterID is the cluster that the member's data belongs to. Without one it joins any, or founds one.
	ClusterID string
	// Patience is how long a change keeps trying while etcd does not answer. It is 5 s if zero.
	Patience time.Duration
	Log      *slog.Logger
}

// A Registry follows the cluster's keys. It is safe for concurrent use.
type Registry struct {
	store   kv.Store
	options Options
	log     *slog.Logger

	life     context.Context
	end      context.CancelFunc
	running  sync.WaitGroup
	updating chan struct{} // holds a token during an update, since two at once would only undo each other's work

	view    atomic.Pointer[View]
	contact atomic.Pointer[Contact]
}

// Contact is whether the view follows etcd, and since when it has or has not.
type Contact struct {
	Problem error // nil while it does
	Since   time.Time
}

// deadline returns when etcd will have been away for some time, if it is away now or goes now.
func (c Contact) deadline(patience time.Duration) time.Time {
	if c.Problem != nil {
		return c.Since.Add(patience)
	}
	return time.Now().Add(patience)
}

// Open reads the cluster, and founds it if etcd has none. It waits for etcd until ctx ends. The caller closes the
// store, after the registry.
func Open(ctx context.Context, store kv.Store, options Options) (*Registry, error) {
	options.Patience = cmp.Or(options.Patience, 5*time.Second)
	r := &Registry{store: store, options: options, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), updating: make(chan struct{}, 1)}
	r.view.Store(&View{outdated: make(chan struct{})})
	r.contact.Store(&Contact{Since: time.Now()})
	for {
		err := r.found(ctx)
		if err == nil {
			err = r.load(ctx)
		}
		if err == nil {
			break
		}
		if !errors.Is(err, kv.ErrUnavailable) || ctx.Err() != nil {
			return nil, err
		}
		r.noteContact(err)
		pause(ctx, retryPause)
	}
	r.options.ClusterID = r.View().Cluster.ID
	r.life, r.end = context.WithCancel(context.Background())
	r.running.Go(r.follow)
	return r, nil
}

// Close stops following. Sessions are closed first.
func (r *Registry) Close() {
	r.end()
	r.running.Wait()
}

// View returns the latest view, at once.
func (r *Registry) View() *View { return r.view.Load() }

// Contact returns how the registry stands with etcd.
func (r *Registry) Contact() Contact { return *r.contact.Load() }

// Await returns the first view that satisfies a condition, or the latest beside an error.
func (r *Registry) Await(ctx context.Context, satisfied func(*View) bool) (*View, error) {
	for {
		v := r.View()
		if satisfied(v) {
			return v, nil
		}
		select {
		case <-v.outdated:
		case <-ctx.Done():
			return v, ctx.Err()
		case <-r.life.Done():
			return v, fmt.Errorf("%w: this member is shutting down", kv.ErrUnavailable)
		}
	}
}

// AwaitRevision returns a view that is no older than another member's.
func (r *Registry) AwaitRevision(ctx context.Context, revision int64) (*View, error) {
	return r.Await(ctx, func(v *View) bool { return v.Revision >= revision })
}

// Sync returns a view with every update that any member had made before the call. It asks etcd once. Beside an
// error it returns the latest view.
func (r *Registry) Sync(ctx context.Context) (*View, error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	head, _, err := r.store.Get(ctx, headKey)
	if err != nil {
		return r.View(), err
	}
	return r.catchUp(ctx, head.Modified)
}

// catchUp waits for a revision at which one of the cluster's keys is known to have changed.
func (r *Registry) catchUp(ctx context.Context, revision int64) (*View, error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	v, err := r.Await(ctx, func(v *View) bool { return v.seen >= revision })
	if err != nil {
		err = cmp.Or(r.Contact().Problem, fmt.Errorf("%w: its changes do not arrive", kv.ErrUnavailable))
	}
	return v, err
}

func (r *Registry) found(ctx context.Context) error {
	if r.options.ClusterID != "" {
		return nil
	}
	_, _, err := r.commit(ctx, kv.Txn{
		If: []kv.Condition{{Key: clusterKey}},
		Then: []kv.Op{
			{Key: clusterKey, Value: encode(state.Cluster{Format: state.Format, ID: state.NewID()})},
			{Key: headKey, Value: encode([]string{})},
		},
	})
	return err
}

func (r *Registry) commit(ctx context.Context, txn kv.Txn) (held bool, revision int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	return r.store.Commit(ctx, txn)
}

func (r *Registry) get(ctx context.Context, key string) (kv.Entry, int64, error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	return r.store.Get(ctx, key)
}

// pause reports whether ctx has lasted.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
