package host

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

var errTrimmed = errors.New("the replica is so many changes behind that the catalog no longer has them")

// opening opens the copy that the record names.
func (r *replica) opening(ctx context.Context) stage {
	defer r.markOpened()
	r.look()
	var err error
	if r.record, err = r.folder.read(); err == nil && r.record.Copy == "" {
		return r.restoring
	} else if err == nil {
		err = r.openCopy(ctx)
	}
	switch {
	case err == nil:
		return r.following
	case errors.Is(err, errTrimmed), r.needsCheckpointForConfig():
		return r.restoring
	case errors.As(err, new(*codec.DamageError)), errors.Is(err, fs.ErrNotExist):
		return r.replacing(err)
	}
	return r.failing(err)
}

// needsCheckpointForConfig reports whether only the checkpoint can get the replica to a config that works here.
func (r *replica) needsCheckpointForConfig() bool {
	_, _, err := r.definitionAt(r.record.Step)
	return err != nil && r.record.Copy != "" && r.checkpoint().Step > r.record.Step
}

func (r *replica) openCopy(ctx context.Context) error {
	// Storage would start afresh in an empty folder, and the loss would go unnoticed.
	dir := r.folder.join(r.record.Copy)
	if files, err := r.host.FS.List(dir); err != nil {
		return err
	} else if len(files) == 0 {
		return codec.Damage(dir, 0, "the folder is empty")
	}
	began := time.Now()
	if err := r.openAs(ctx, r.record); err != nil {
		return err
	}
	if r.record.Whole {
		r.removeOtherCopies()
	}
	r.log.Info("opened a replica", "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// definitionAt returns the definition to open a copy with that has come to a step, and the step whose that is.
func (r *replica) definitionAt(number uint64) (*schema.Definition, *state.Step, error) {
	g := r.host.registry.View().Generations[r.shard.Generation] // as new as any checkpoint's columns
	if g == nil {
		g = r.news.generation
	}
	if last := g.LastStep().Number; number > last {
		return nil, nil, errLostSteps(number, last)
	} else if g.Step(number) == nil {
		return nil, nil, errTrimmed
	}
	for {
		// A config that this server cannot use, as for want of a variable, must not keep it from the one that mends that.
		def, err := definitionOf(g, g.Step(number))
		if later := g.Step(number + 1); err == nil || later == nil || later.At == nil || r.news.healthySibling {
			return def, g.Step(number), err
		}
		number++
	}
}

// openAs opens a copy, or creates it, and makes it the replica's. No other may be open.
func (r *replica) openAs(ctx context.Context, next record) error {
	def, step, err := r.definitionAt(next.Step)
	if err != nil {
		return err
	}
	next.Step = step.Number
	var store *table.Table
	err = r.attend(ctx, func(ctx context.Context) (err error) {
		if err := r.host.opens.Acquire(ctx, 1); err != nil {
			return err
		}
		defer r.host.opens.Release(1)
		if next != r.record && next.Copy == r.record.Copy {
			if err := r.folder.write(next); err != nil {
				return err
			}
		}
		store, err = table.OpenShard(r.host.FS, r.folder.join(next.Copy), def, r.shard.Number, r.host.Log.With("shard", r.shard.Number))
		if err == nil && next.Copy != r.record.Copy {
			if err = r.switchTo(next); err != nil {
				_ = store.Close() // the first error is the cause
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	r.record, r.standing.store, r.roundLength, r.failedStep = next, store, firstRound, 0
	r.ready = next.Whole && !r.news.healthySibling
	r.definer.use(store, next, step.Schema)
	r.damage.Store(nil)
	r.running.Go(func() { r.watch(ctx, store) })
	r.say(r.phase(), nil)
	return nil
}

// watch tells the stages of the two things in their report that a store changes by itself: it gets its first cursor
// in a topic, and it stops writing. It ends with the store.
func (r *replica) watch(ctx context.Context, store *table.Table) {
	_ = store.Await(ctx, func(s *table.Snapshot) bool { return topicOf(s.Cursors) != "" })
	turn.Nudge(r.nudged)
	_ = store.Await(ctx, func(*table.Snapshot) bool { return false })
	turn.Nudge(r.nudged)
}

// switchTo has the record name a new copy. The old one stays until that has caught up, in case it never does, unless it
// has nothing that the checkpoint and Kafka have not. That includes one from before a step, which may be a purge.
func (r *replica) switchTo(next record) error {
	old := r.record
	switch err := r.folder.write(next); {
	case err != nil || old.Copy == "":
		return err
	case next.Step > old.Step, old.Job != 0 && next.Step >= old.Job:
		return r.folder.keepOnly(next.Copy)
	case !old.Whole:
		return r.host.FS.RemoveAll(r.folder.join(old.Copy))
	}
	return nil
}

// save writes the record after a change to it.
func (r *replica) save(change func(*record)) error {
	next := r.record
	if change(&next); next == r.record {
		return nil
	}
	err := r.folder.write(next)
	if err == nil {
		r.record = next
	}
	return err
}

// lackingRoom keeps a copy open for queries while the record cannot be written, and tries again after a while.
func (r *replica) lackingRoom(cause error) stage {
	return func(ctx context.Context) stage {
		r.say(r.phase(), cause)
		r.pause(ctx)
		return r.following
	}
}

// stoppedWriting keeps a copy that has met a disk fault open for queries. Opening it again may fail, so that is tried
// only if another replica can answer, or an operator has asked for it with a step.
func (r *replica) stoppedWriting(cause error) stage {
	return func(ctx context.Context) stage {
		r.stopFeed()
		r.say(state.Failed, cause)
		if !r.news.healthySibling && r.news.generation.LastStep().Number <= table.StepOf(r.standing.store.Cursors()) {
			r.idle(ctx)
			return r.following
		}
		sleep(ctx, r.retry.next())
		_ = r.closeStore() // it has failed already
		return r.opening
	}
}
