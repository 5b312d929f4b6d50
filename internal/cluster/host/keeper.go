package host

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/checkpoint"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

// A keeper takes the shard's lease when its replica is ready and nobody has it. With the lease it takes checkpoints,
// and removes from the store and the push topic what they have made needless.
type keeper struct {
	replica *replica
	host    *Host
	asked   atomic.Bool // for a checkpoint, whether or not the offsets have moved
	wake    chan struct{}

	// These belong to run, and after it to finish.
	term      state.Term
	uploader  *checkpoint.Uploader
	isDue     bool          // the interval has passed
	cleaned   string        // the checkpoint after which the store was last cleaned
	aged      int64         // the pushes in the checkpoint as it was when the interval last passed
	trimTo    int64         // the pushes in the one before that
	trimmed   int64         // up to where the push topic has been trimmed
	helpAfter time.Time     // when another replica's need is next a reason for a checkpoint
	helpPause time.Duration // which doubles while that does not help

	mu      sync.Mutex
	swept   uint64
	problem string
}

func newKeeper(r *replica) *keeper {
	return &keeper{replica: r, host: r.host, wake: make(chan struct{}, 1)}
}

// ask has the keeper take a checkpoint soon, if it holds the lease.
func (k *keeper) ask() {
	k.asked.Store(true)
	turn.Nudge(k.wake)
}

// state returns the keeper's part of the report.
func (k *keeper) state() (swept uint64, problem string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.swept, k.problem
}

func (k *keeper) report(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	swept, problem := k.swept, k.problem
	if change(); swept != k.swept || problem != k.problem {
		turn.Nudge(k.replica.nudged)
	}
}

func (k *keeper) run(ctx context.Context) {
	// The first interval is shorter by chance, so that a server's replicas do not all upload at once.
	interval := time.NewTimer(k.host.CheckpointEvery - rand.N(k.host.CheckpointEvery/2+1))
	defer interval.Stop()
	for retry := (backoff{}); ctx.Err() == nil; {
		now := k.replica.now.Load()
		err := bug.Guard(func() error { return k.keep(ctx, now) })
		if k.noteError(ctx, err); err != nil {
			// The interval runs on, or a sweep that keeps failing would put an end to checkpoints.
			select {
			case <-interval.C:
				k.beginInterval(interval)
			case <-time.After(retry.next()):
			case <-ctx.Done():
			}
			continue
		}
		var help <-chan time.Time
		if k.term != 0 && k.replica.latest.Load().needySibling {
			help = time.After(max(time.Until(k.helpAfter), firstPause))
		}
		select {
		case <-interval.C:
			k.beginInterval(interval)
		case <-now.outdated:
		case <-k.wake:
		case <-help:
		case <-ctx.Done():
		}
	}
}

func (k *keeper) beginInterval(interval *time.Timer) {
	interval.Reset(k.host.CheckpointEvery)
	k.isDue, k.cleaned = true, "" // a holder that was paused may have uploaded since
	k.trimTo, k.aged = k.aged, k.replica.checkpoint().Cursors.Pushes
}

// noteError reports a failure, unless it is etcd's or only means that another attempt is needed.
func (k *keeper) noteError(ctx context.Context, err error) {
	passing := []error{kv.ErrUnavailable, registry.ErrDeposed, registry.ErrDropped, registry.ErrStepPending, registry.ErrOverrun, registry.ErrBehind, table.ErrClosed}
	if ctx.Err() != nil || slices.ContainsFunc(passing, func(kind error) bool { return errors.Is(err, kind) }) {
		return
	}
	k.replica.noteDamage(err)
	k.report(func() {
		switch {
		case err == nil:
			k.problem = ""
		case k.problem == "":
			k.replica.log.Warn("checkpoints are failing", "error", err)
			fallthrough
		default:
			k.problem = err.Error()
		}
	})
}

func (k *keeper) keep(ctx context.Context, now *standing) error {
	if err := k.holdLease(ctx, now); err != nil || k.term == 0 {
		k.isDue = false
		return err
	}
	latest, needed := k.replica.checkpoint(), k.isNeeded()
	at := peer.PositionOf(now.store.Cursors())
	if asked := k.asked.Swap(false); asked || needed || at.Step > latest.Step || k.isDue && isPast(at, latest) {
		if taken, err := k.take(ctx); !taken {
			k.asked.CompareAndSwap(false, asked)
			return err
		}
		if needed {
			k.helpPause = min(max(2*k.helpPause, time.Second), k.host.CheckpointEvery)
			k.helpAfter = time.Now().Add(k.helpPause)
		}
	}
	k.isDue = false
	return k.sweep(ctx)
}

func (k *keeper) isNeeded() bool {
	if !k.replica.latest.Load().needySibling {
		if time.Since(k.helpAfter) > time.Minute {
			k.helpPause = 0
		}
		return false
	}
	return !time.Now().Before(k.helpAfter)
}

func isPast(at peer.Position, latest state.Checkpoint) bool {
	return latest.Index == "" || at.Step > latest.Step || !latest.Cursors.Covers(at.Offsets)
}

// holdLease takes the lease or gives it up, and leaves the term at 0 without it.
func (k *keeper) holdLease(ctx context.Context, now *standing) (err error) {
	var term state.Term
	isOutdone := now.report.Problem != "" && k.replica.latest.Load().currentSibling
	if now.report.Phase == state.Ready && now.store != nil && !isOutdone {
		term, err = k.host.Session.TakeShard(ctx, k.replica.shard)
	} else {
		err = k.host.Session.ReleaseShard(ctx, k.replica.shard)
	}
	if term != k.term {
		k.term, k.cleaned = term, ""
		k.uploader = k.host.Archive.Uploader(k.replica.shard.Generation, k.replica.shard.Number, int64(term))
	}
	if term == 0 && err == nil && k.replica.latest.Load().holder.Term != 0 {
		k.asked.Store(false) // the holder was asked too
	}
	return err
}

// take uploads and commits a checkpoint. It does neither, without an error, if the replica's next change will bring
// a better moment.
func (k *keeper) take(ctx context.Context) (taken bool, err error) {
	r := k.replica
	if err := k.host.registry.Contact().Problem; err != nil {
		return false, fmt.Errorf("%w: %w", kv.ErrUnavailable, err)
	}
	image, err := r.definer.image()
	if errors.Is(err, errMidStep) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer image.Release()
	at, v := peer.PositionOf(image.Cursors), k.host.registry.View()
	next := state.Checkpoint{
		Time: time.Now().UTC(), Step: at.Step, Topic: topicOf(image.Cursors), Cursors: at.Offsets, Member: k.host.Session.ID(), Term: k.term,
	}
	if err := v.CheckCheckpoint(r.shard, next); errors.Is(err, registry.ErrStepPending) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	base := v.Checkpoints[r.shard]
	purged := slices.ContainsFunc(v.Generations[r.shard.Generation].Steps, func(s state.Step) bool {
		return s.Action == state.Purge && base.Step < s.Number && s.Number <= at.Step
	})
	saved, err := k.uploader.Upload(ctx, image, checkpoint.Options{Base: base.Index, Purged: purged})
	if err != nil {
		return false, err
	}
	next.Index, next.Rows, next.Bytes = saved.Index, saved.Rows, saved.Bytes
	if err := k.host.registry.CommitCheckpoint(ctx, r.shard, base.Index, next); err != nil {
		return false, err
	}
	r.log.Debug("took a checkpoint", "index", saved.Index, "rows", saved.Rows, "bytes", saved.Bytes, "sent", saved.Sent)
	return true, nil
}

// sweep cleans the store and trims the push topic. A replica that lacks trimmed pushes must restore, so they go only
// when they have been in a checkpoint for a whole interval, or lie before a step that every ready replica has done.
func (k *keeper) sweep(ctx context.Context) error {
	r, v := k.replica, k.host.registry.View()
	latest, g := v.Checkpoints[r.shard], v.Generations[r.shard.Generation]
	if latest.Index == "" || g == nil {
		return nil
	}
	if k.cleaned != latest.Index {
		if err := k.host.Archive.Clean(ctx, latest.Index); isLost(err) {
			k.asked.Store(true) // even if the offsets never move again
			return fmt.Errorf("the latest checkpoint is lost: %w", err)
		} else if err != nil {
			return fmt.Errorf("cannot remove old checkpoints: %w", err)
		}
		k.cleaned = latest.Index
	}
	before, step := k.trimTo, g.Step(latest.Step)
	passed := step != nil && step.At != nil && r.latest.Load().slowestStep >= latest.Step
	if passed {
		before = max(before, step.At.Pushes)
	}
	if before = min(before, latest.Cursors.Pushes); before > 0 && before != k.trimmed && k.host.Pushes != nil {
		if err := k.host.Pushes.Trim(ctx, r.shard.Generation, before); err != nil {
			return fmt.Errorf("cannot trim the topic of pushes: %w", err)
		}
		k.trimmed = before
	}
	if passed {
		k.report(func() { k.swept = latest.Step })
	}
	return nil
}

// finish takes a last checkpoint, after run has ended, so that a server that replaces this one has little to read.
func (k *keeper) finish(ctx context.Context) {
	r := k.replica
	if store := r.standing.store; k.term != 0 && store != nil && ctx.Err() == nil && isPast(peer.PositionOf(store.Cursors()), r.checkpoint()) {
		if _, err := k.take(ctx); err != nil {
			r.log.Info("stopping without a last checkpoint", "cause", err)
		}
	}
}
