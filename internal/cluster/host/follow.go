package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

// firstRound is how long a replica waits for its source before it asks whether something is wrong.
const firstRound = time.Second

// following chooses what an open copy does next.
func (r *replica) following(ctx context.Context) stage {
	r.look()
	g, store := r.news.generation, r.standing.store
	if damage := r.takeDamage(); damage != nil {
		return r.replacing(damage)
	}
	if err := store.Err(); err != nil {
		return r.stoppedWriting(err)
	}
	if err := r.redefine(); err != nil {
		return r.failing(err)
	}
	if err := r.tendJob(ctx); vfs.IsFull(err) {
		return r.lackingRoom(err)
	} else if err != nil {
		return r.failing(err)
	}
	done := table.StepOf(store.Cursors())
	if r.standing.feed.isFree() && (g.Step(done) == nil || g.Step(done+1) != nil) {
		r.stopFeed() // first, so that the cursors are final
	}
	switch order, step := g.Next(r.shard.Number, done, r.offsets()); {
	case done > g.LastStep().Number: // the copy is a checkpoint that is newer than the news, or etcd has gone back
		return r.outrunning
	case done < r.record.Step && step != nil, order == state.Perform:
		return r.performing(step)
	case order == state.Consume:
		return r.consuming
	case order == state.Hold:
		return r.holding
	case order == state.Approach:
		return r.approaching(step)
	case step != nil:
		return r.overrunning(step)
	}
	r.overran = true
	return r.restoring
}

func (r *replica) offsets() state.Offsets {
	return state.Offsets(table.OffsetsOf(r.standing.store.Cursors()))
}

func (r *replica) awaitingNews(ctx context.Context) stage {
	r.pause(ctx)
	return r.following
}

func (r *replica) holding(ctx context.Context) stage {
	if err := r.startFeed(nowhere); err != nil && !errors.Is(err, errNews) {
		r.sayStopped(r.phase(), err, true) // it holds all the same, and the step may mend it
	}
	r.publish()
	r.idle(ctx)
	return r.following
}

func (r *replica) consuming(ctx context.Context) stage {
	err := r.startFeed(freely)
	if err == nil {
		err = r.standing.feed.Err()
	}
	switch {
	case errors.Is(err, errNews):
	case err != nil:
		return r.stuck(err, nil)
	case r.ready || r.record.Whole && !r.news.healthySibling:
		r.ready = true
		r.watchSource(ctx)
	default:
		return r.catchingUp
	}
	return r.following
}

// watchSource waits for news, and reports meanwhile whether the source is held up, so that brokers prefer a replica
// whose source is not. It keeps to the first account of a trouble, since each report is a write to etcd.
func (r *replica) watchSource(ctx context.Context) {
	look := time.NewTicker(firstRound)
	defer look.Stop()
	for first := true; ; first = false {
		report := r.standing.report
		if trouble := r.standing.feed.Trouble(); report.Phase != state.Ready || report.Stopped || (trouble == nil) != (report.Problem == "") {
			r.say(state.Ready, trouble)
		} else if first {
			r.publish()
		}
		select {
		case <-look.C:
		case <-r.nudged:
			return
		case <-ctx.Done():
			return
		}
	}
}

// catchingUp is one round. A replica has caught up when it reaches, within a round, what its topics held when that
// began. Rounds get longer, so that one gets there even under a load that keeps every replica behind.
func (r *replica) catchingUp(ctx context.Context) stage {
	if r.standing.report.Phase != state.CatchingUp {
		r.say(state.CatchingUp, nil)
	}
	stalled, err := r.awaitRound(ctx, r.standing.feed.AwaitSource)
	switch {
	case err == nil, errors.Is(err, ingest.ErrPaused):
		return r.becomingReady
	case stalled != nil && (r.record.Whole || r.hasNothingToMiss(ctx)):
		return r.becomingReady // as a standalone server answers while Kafka is away
	case stalled != nil:
		r.lastResort = r.lastResort || r.record.Restored && !r.news.healthySibling
		r.say(state.CatchingUp, stalled)
	case errors.Is(err, context.DeadlineExceeded):
		r.roundLength = min(2*r.roundLength, time.Minute)
		r.say(state.CatchingUp, nil)
	case !errors.Is(err, errNews) && r.standing.feed.Err() == nil:
		r.say(state.CatchingUp, err)
		r.pause(ctx)
	}
	return r.following
}

// awaitRound waits for one round. If that was not enough, and not for want of time alone, stalled says why.
func (r *replica) awaitRound(ctx context.Context, wait func(context.Context) error) (stalled, err error) {
	f, length := r.standing.feed, r.roundLength
	var problem string
	err = r.await(ctx, func(ctx context.Context) error {
		round, cancel := context.WithTimeout(ctx, length)
		defer cancel()
		err := wait(round)
		if err != nil && round.Err() != nil && ctx.Err() == nil {
			problem, err = f.Status(ctx).Problem, context.DeadlineExceeded
		}
		return err
	})
	if problem != "" && errors.Is(err, context.DeadlineExceeded) && f.Err() == nil {
		return errors.New(problem), err
	}
	return nil, err
}

// hasNothingToMiss reports whether no replica has ever reached the table's topic, and this one has all the pushes.
func (r *replica) hasNothingToMiss(ctx context.Context) bool {
	if len(r.news.generation.Starts) > 0 {
		return false
	}
	if r.host.Pushes == nil || r.shard.Number > 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, firstRound)
	defer cancel()
	end, err := r.host.Pushes.End(ctx, r.shard.Generation)
	return err == nil && r.offsets().Pushes >= end
}

func (r *replica) becomingReady(context.Context) stage {
	if err := r.save(func(next *record) { next.Whole = true }); err != nil {
		return r.failing(fmt.Errorf("cannot record that the replica has caught up: %w", err))
	}
	r.ready = true
	r.say(state.Ready, nil)
	r.log.Info("a replica has caught up")
	r.removeOtherCopies()
	return r.following
}

func (r *replica) removeOtherCopies() {
	if err := r.folder.keepOnly(r.record.Copy); err != nil {
		r.log.Warn("cannot remove an earlier copy of a replica", "error", err)
	}
}

func (r *replica) approaching(step *state.Step) stage {
	return func(ctx context.Context) stage {
		var stalled error
		err := r.startFeed(toStep)
		if err == nil {
			stalled, err = r.awaitRound(ctx, r.standing.feed.AwaitHeld)
		}
		switch {
		case err == nil:
			return r.performing(step)
		case errors.Is(err, ingest.ErrOverrun):
			return r.overrunning(step)
		case stalled != nil && r.hasBetterCheckpoint(step.Number):
			return r.restoring // the step may be what mends the source, and another replica got there
		case errors.Is(err, context.DeadlineExceeded):
			if r.say(r.phase(), stalled); stalled != nil && !r.news.currentSibling && r.borrowConnection() {
				r.stopFeed()
			}
		case !errors.Is(err, errNews) && ctx.Err() == nil:
			return r.stuck(err, step)
		}
		return r.following
	}
}
