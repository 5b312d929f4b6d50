package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/turn"
)

// A replica is one shard of one generation on this server.
type replica struct {
	host   *Host
	shard  state.Shard
	table  string
	shards int
	folder folder
	log    *slog.Logger

	stop    context.CancelFunc
	running sync.WaitGroup
	opened  chan struct{} // closed once the copy on disk, if there is one, has been tried

	latest    atomic.Pointer[news]
	damage    atomic.Pointer[codec.DamageError] // that a call or a checkpoint has met
	nudged    chan struct{}                     // to the stages: something that they act on or report has changed
	truncated chan struct{}                     // to shareFloors
	now       atomic.Pointer[standing]

	keeper   *keeper
	definer  definer
	measurer service.Measurer

	machine
}

// A machine is the part of a replica that only its stages touch.
type machine struct {
	news     news // as of the last look
	record   record
	standing standing // as it is to be published
	job      *job     // that runs beside the feed
	outcomes []state.Outcome

	ready       bool // it has caught up since it was opened, or need not
	lastResort  bool // it cannot catch up, but it is a checkpoint and there is nothing better
	overran     bool
	failedStep  uint64        // whose definition it could not take on, until a copy is open again
	roundLength time.Duration // of the next attempt to catch up
	bearsDamage time.Time     // until when damage is not looked into again
	retry       backoff
}

// A stage does one thing, or waits for one change, and returns the next.
type stage func(context.Context) stage

func (h *Host) startReplica(shard state.Shard, n news) *replica {
	r := &replica{
		host: h, shard: shard, table: n.generation.Table, shards: len(n.generation.Shards),
		folder: folder{h.FS, filepath.Join(h.Dir, replicasDir, folderName(shard))},
		log:    h.Log.With("table", n.generation.Table, "generation", shard.Generation, "shard", shard.Number),
		opened: make(chan struct{}), nudged: make(chan struct{}, 1), truncated: make(chan struct{}, 1),
	}
	r.keeper = newKeeper(r)
	r.latest.Store(&n)
	r.standing.report.Phase = state.Restoring
	r.now.Store(&standing{report: r.standing.report, outdated: make(chan struct{})})
	var life context.Context
	life, r.stop = context.WithCancel(context.Background())
	r.running.Go(func() { r.run(life) })
	r.running.Go(func() { r.keeper.run(life) })
	if r.shards > 1 {
		r.running.Go(func() { r.shareFloors(life) })
	}
	return r
}

func (r *replica) run(ctx context.Context) {
	defer r.markOpened()
	for next := r.opening; ctx.Err() == nil; {
		if err := bug.Guard(func() error { next = next(ctx); return nil }); err != nil {
			next = r.failing(err)
		}
	}
	r.stopFeed()
}

// look takes in the latest news. What comes after it ends the next wait.
func (r *replica) look() {
	select {
	case <-r.nudged:
	default:
	}
	r.news = *r.latest.Load()
}

func (r *replica) markOpened() {
	select {
	case <-r.opened:
	default:
		close(r.opened)
	}
}

// failing gives up the open copy for now, says why, and opens it again after a while.
func (r *replica) failing(cause error) stage {
	return func(ctx context.Context) stage {
		if panicked, ok := errors.AsType[*bug.Error](cause); ok {
			r.log.Error("a replica met a fault", "error", cause, "stack", string(panicked.Stack))
		}
		_ = r.closeStore() // the first error is the cause
		r.say(state.Failed, cause)
		r.markOpened()
		r.pause(ctx)
		return r.opening
	}
}

// tell passes on a view's news, if it has any.
func (r *replica) tell(n news) {
	if *r.latest.Load() != n {
		r.latest.Store(&n)
		turn.Nudge(r.nudged)
	}
}

// halt ends the replica's goroutines. Its copy stays open.
func (r *replica) halt() {
	r.stop()
	r.running.Wait()
}

// close follows halt.
func (r *replica) close() error {
	store := r.standing.store
	close(r.now.Swap(&standing{gone: true}).outdated)
	if store == nil {
		return nil
	}
	if err := store.Close(); err != nil {
		return fmt.Errorf("close shard %d of table %q: %w", r.shard.Number, r.table, err)
	}
	return nil
}

func (r *replica) closeStore() error {
	store := r.standing.store
	if store == nil {
		return nil
	}
	r.stopFeed()
	r.abandonJob()
	r.standing.store, r.ready, r.lastResort, r.overran = nil, false, false, false
	r.standing.report.Phase = state.Restoring
	r.definer.use(nil, record{}, nil)
	r.publish()
	return store.Close()
}
