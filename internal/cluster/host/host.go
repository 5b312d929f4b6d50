package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gamay-db/gamay/internal/cluster/checkpoint"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/vfs"
)

const (
	replicasDir = "replicas"
	// lastCheckpointPatience is how long a clean stop waits for the store.
	lastCheckpointPatience = 3 * time.Second
)

// Config is what a host needs. The caller keeps other processes out of Dir, and closes the rest after the host.
type Config struct {
	FS      vfs.FS
	Dir     string
	Session *registry.Session
	Archive *checkpoint.Archive
	Pushes  *ingest.Pushes // nil if the cluster takes none
	// Ingest has the limits and addresses. The host sets the other options itself.
	Ingest ingest.Options
	// AddColumns widens the schema of a step, and returns once the registry's view shows it.
	AddColumns      func(ctx context.Context, generation string, step uint64, fields []infer.Field) error
	CheckpointEvery time.Duration // 5 min if zero
	ViewMemory      int64         // for all materialized views; the default if zero
	Log             *slog.Logger
}

// A Host runs one server's replicas. It is safe for concurrent use.
type Host struct {
	Config
	registry *registry.Registry
	opens    *semaphore.Weighted // recovery takes memory, so few tables are opened at once

	stop     context.CancelFunc
	placing  sync.WaitGroup
	dropping sync.WaitGroup
	dropped  chan state.Shard
	roster   atomic.Pointer[roster]
	views    *viewKeeper
}

// A roster is the replicas as of a view. It is never changed.
type roster struct {
	revision int64
	replicas map[state.Shard]*replica
	outdated chan struct{}
}

// Open starts the replicas that are placed on the session's member, and returns once those on its disk are open or
// have failed.
func Open(config Config) (*Host, error) {
	config.CheckpointEvery = cmp.Or(config.CheckpointEvery, 5*time.Minute)
	h := &Host{
		Config: config, registry: config.Session.Registry(), opens: semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0))),
		dropped: make(chan state.Shard),
	}
	h.views = newViewKeeper(h)
	h.roster.Store(&roster{replicas: map[state.Shard]*replica{}, outdated: make(chan struct{})})
	v := h.registry.View()
	if err := h.removeUnplaced(v); err != nil {
		return nil, fmt.Errorf("cannot use %s as the data folder: %w", h.Dir, err)
	}
	var life context.Context
	life, h.stop = context.WithCancel(context.Background())
	p := placer{Host: h, leaving: map[state.Shard]bool{}}
	p.place(life, v)
	first := h.roster.Load()
	h.placing.Go(func() { p.follow(life, v) })
	h.placing.Go(func() { h.views.run(life) })
	for _, r := range first.replicas {
		<-r.opened
	}
	return h, nil
}

// removeUnplaced removes the replicas that were moved or deleted while the server was down.
func (h *Host) removeUnplaced(v *registry.View) error {
	root := filepath.Join(h.Dir, replicasDir)
	if err := h.FS.MkdirAll(root); err != nil {
		return err
	}
	names, err := h.FS.List(root)
	for _, name := range names {
		shard, ours := shardOfFolder(name)
		if ours && isPlaced(v, shard, h.Session.ID()) {
			continue
		}
		f := folder{h.FS, filepath.Join(root, name)}
		switch record, err := f.read(); {
		case !ours || err != nil:
			h.Log.Warn("a folder is no replica's that this release can read, and is left alone", "path", f.path)
		case record.Revision > v.Revision:
			h.Log.Warn("a replica is newer than the catalog, which may have been restored, and is left alone", "path", f.path)
		default:
			h.remove(f)
		}
	}
	return err
}

func (h *Host) remove(f folder) {
	if err := f.remove(); err != nil {
		h.Log.Warn("cannot remove the folder of a dropped replica; the next start tries again", "path", f.path, "error", err)
	}
}

func isPlaced(v *registry.View, shard state.Shard, member string) bool {
	g := v.Generations[shard.Generation]
	return g != nil && shard.Number < len(g.Shards) && g.Shards[shard.Number].Has(member)
}

// A placer is the one goroutine that starts and drops replicas.
type placer struct {
	*Host
	leaving map[state.Shard]bool // are being dropped, and cannot be started again until their folders are gone
}

func (p placer) follow(life context.Context, v *registry.View) {
	for {
		select {
		case <-v.Outdated():
		case shard := <-p.dropped:
			delete(p.leaving, shard)
		case <-life.Done():
			return
		}
		v = p.registry.View()
		p.place(life, v)
	}
}

func (p placer) place(life context.Context, v *registry.View) {
	self, before := p.Session.ID(), p.roster.Load()
	next := &roster{revision: v.Revision, replicas: make(map[state.Shard]*replica, len(before.replicas)), outdated: make(chan struct{})}
	for _, g := range v.Generations {
		for number, placement := range g.Shards {
			shard := g.Shard(number)
			if !placement.Has(self) || p.leaving[shard] {
				continue
			}
			n := newsOf(v, g, number, self)
			if next.replicas[shard] = before.replicas[shard]; next.replicas[shard] == nil {
				next.replicas[shard] = p.startReplica(shard, n)
			} else {
				next.replicas[shard].tell(n)
			}
		}
	}
	close(p.roster.Swap(next).outdated)
	turn.Nudge(p.views.nudged)
	for shard, r := range before.replicas {
		if next.replicas[shard] == nil {
			p.leaving[shard] = true
			p.dropping.Go(func() { p.drop(life, r, wasDropped(v, before.revision, shard)) })
		}
	}
}

// drop ends a replica that is no longer placed here. Queries that have its snapshots keep them, and finish.
func (h *Host) drop(life context.Context, r *replica, erase bool) {
	r.halt()
	_ = r.close() // whatever it could not write is about to go
	h.Session.Withdraw(r.shard)
	if erase {
		h.remove(r.folder)
		r.log.Info("dropped a replica")
	} else {
		r.log.Warn("etcd has no word of a replica, and may have been restored, so its folder is left alone", "path", r.folder.path)
	}
	for h.Session.ReleaseShard(life, r.shard) != nil && life.Err() == nil {
		sleep(life, longestPause)
	}
	select {
	case h.dropped <- r.shard:
	case <-life.Done():
	}
}

// Close stops the replicas. While ctx lasts, but not for long, those that hold leases take a last checkpoint.
// Nothing depends on that: what they have read is on their disk and in Kafka.
func (h *Host) Close(ctx context.Context) error {
	h.stop()
	h.placing.Wait()
	ctx, cancel := context.WithTimeout(ctx, lastCheckpointPatience)
	defer cancel()
	last := h.roster.Swap(&roster{outdated: make(chan struct{})})
	close(last.outdated)
	replicas := slices.Collect(maps.Values(last.replicas))
	errs := make([]error, len(replicas))
	var closing sync.WaitGroup
	for i, r := range replicas {
		closing.Go(func() {
			r.halt()
			r.keeper.finish(ctx)
			errs[i] = r.close()
		})
	}
	closing.Wait()
	h.dropping.Wait()
	return errors.Join(errs...)
}
