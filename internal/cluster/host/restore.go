package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/turn"
)

const (
	surveyPatience = 5 * time.Second
	// damagePause is how long a replica lives with damage that it could not mend, before it looks again.
	damagePause = 10 * time.Second
)

func (r *replica) checkpoint() state.Checkpoint { return r.host.registry.View().Checkpoints[r.shard] }

// restoring replaces the copy, if there is one, with the shard's checkpoint, or with an empty table if there is none.
// Until the new copy is whole on disk, the old one answers as it did.
func (r *replica) restoring(ctx context.Context) stage {
	r.stopFeed()
	v := r.host.registry.View()
	latest := v.Checkpoints[r.shard]
	next := record{Copy: newCopyName(), Step: latest.Step, Restored: latest.Index != "", Revision: v.Revision}
	_, _, err := r.definitionAt(next.Step)
	if err != nil { // before a download that would be in vain
		r.say(state.Failed, err)
		r.pause(ctx)
		return r.resuming()
	}
	r.standing.report.Phase, r.standing.report.Stopped = state.Restoring, false
	r.publish()
	if !next.Restored {
		next.Whole = r.isFounder()
	} else if next.Step, err = r.download(ctx, latest, next.Copy); err != nil {
		r.say(state.Restoring, fmt.Errorf("cannot restore the checkpoint: %w", err))
		r.log.Warn("cannot restore a checkpoint", "index", latest.Index, "error", err)
		sleep(ctx, firstPause)
		r.look()
		r.publish()
		if r.news.checkpoint == latest.Index {
			r.pause(ctx)
		}
		return r.resuming()
	}
	_ = r.closeStore() // whatever it could not write, the new copy reads again
	if err := r.openAs(ctx, next); err != nil {
		// A record whose write has failed may yet be the one on disk.
		if stored, unknown := r.folder.read(); unknown == nil && stored.Copy != next.Copy {
			r.folder.unmake(next.Copy)
		}
		return r.failing(err)
	}
	r.log.Info("started a replica", "checkpoint", latest.Index, "rows", latest.Rows)
	return r.following
}

func (r *replica) resuming() stage {
	if r.standing.store == nil {
		return r.opening
	}
	return r.following
}

// isFounder reports whether an empty copy is as good as any: the table is new, and no other replica is ahead.
func (r *replica) isFounder() bool {
	g := r.news.generation
	names, err := r.host.FS.List(r.folder.path) // which has something if a copy was lost
	isEmpty := len(names) == 0 && (err == nil || errors.Is(err, os.ErrNotExist))
	return slices.Contains(g.Shards[r.shard.Number].Founders, r.host.Session.ID()) && !g.Rebuilt && !r.news.healthySibling && isEmpty
}

// download returns the step of the copy that it has made. It keeps what a failed attempt has fetched, for the next.
func (r *replica) download(ctx context.Context, latest state.Checkpoint, copyName string) (step uint64, err error) {
	step, isAlone := latest.Step, !r.news.healthySibling // which would take a new checkpoint
	err = r.attend(ctx, func(ctx context.Context) error {
		fs, incoming := r.host.FS, r.folder.join(incomingDir)
		_, err := r.host.Archive.Download(ctx, latest.Index, fs, incoming)
		if isLost(err) && isAlone {
			step, err = r.downloadNewest(ctx, latest.Index, err)
		}
		if err != nil {
			return err
		}
		if err := fs.Rename(incoming, r.folder.join(copyName)); err != nil {
			return err
		}
		return fs.SyncDir(r.folder.path)
	})
	return step, err
}

// hasBetterCheckpoint reports whether the shard's checkpoint is at a step or later, and has all that the copy has
// and more. One from after a move over a gap is better whatever its offsets.
func (r *replica) hasBetterCheckpoint(step uint64) bool {
	latest, own, done := r.checkpoint(), r.offsets(), r.record.Step
	if latest.Index == "" || latest.Step < max(step, done) {
		return false
	}
	if moved := r.news.generation.Repositioned; done < moved && moved <= latest.Step {
		return true
	}
	return latest.Cursors.Covers(own) && (latest.Step > done || !own.Covers(latest.Cursors))
}

// stuck is for a source that has stopped or cannot start, perhaps short of the step ahead.
func (r *replica) stuck(cause error, ahead *state.Step) stage {
	return func(ctx context.Context) stage {
		// Replicas stop at different offsets, so one moves over a gap for all, and the others take its checkpoint.
		holder := r.news.holder.Member
		another := r.news.healthySibling || ahead != nil && ahead.Action == state.Reposition && holder != "" && holder != r.host.Session.ID()
		switch {
		case r.standing.store.Err() != nil:
			return r.following
		case r.hasBetterCheckpoint(0):
			return r.restoring
		case ahead != nil && !another:
			r.log.Warn("a replica cannot read as far as a change, and makes it where it stands", "change", ahead.Number, "cause", cause)
			return r.performing(ahead)
		case r.record.Whole && !r.news.healthySibling:
			r.ready = true
			r.sayStopped(state.Ready, cause, true)
		default:
			r.ready, r.lastResort = false, r.record.Restored && !r.news.healthySibling
			r.sayStopped(state.Failed, cause, true)
		}
		r.pause(ctx)
		return r.following
	}
}

// overrunning is for a copy that has read past a step, as it may while it is cut off from etcd.
func (r *replica) overrunning(step *state.Step) stage {
	return func(ctx context.Context) stage {
		cause := fmt.Errorf("it has read past change %d to the table", step.Number)
		r.stopFeed()
		r.overran = true
		r.say(state.Restoring, cause)
		switch safe, err := r.canStartAgain(ctx); {
		case safe:
			r.log.Warn("a replica starts again", "cause", cause)
			return r.restoring
		case err == nil:
			r.log.Warn("a replica makes a change late, since Kafka no longer has what it would need to start again", "change", step.Number)
			return r.performing(step)
		default:
			r.say(state.Restoring, fmt.Errorf("%w, and cannot tell whether Kafka has what it needs to start again: %w", cause, err))
			if !r.borrowConnection() {
				r.pause(ctx)
			}
			return r.following
		}
	}
}

// replacing is for a damaged copy. One that still opens is kept if the checkpoint and Kafka would give less.
func (r *replica) replacing(damage error) stage {
	return func(ctx context.Context) stage {
		if r.standing.store != nil {
			if safe, _ := r.canStartAgain(ctx); !safe {
				r.log.Error("a replica is damaged, and there is no whole copy to take its place", "error", damage)
				r.bearsDamage = time.Now().Add(damagePause)
				return r.following
			}
		}
		r.log.Error("a replica is damaged, and starts again", "error", damage)
		r.say(state.Restoring, damage)
		return r.restoring
	}
}

// noteDamage passes on an error, of any goroutine, if it says that one of the replica's files is damaged.
func (r *replica) noteDamage(err error) bool {
	damage, ok := errors.AsType[*codec.DamageError](err)
	if ok = ok && filepath.Dir(filepath.Dir(damage.Path)) == r.folder.path; ok {
		r.damage.Store(damage)
		turn.Nudge(r.nudged)
	}
	return ok
}

// takeDamage returns the damage to the open copy that is due to be looked into, if there is any.
func (r *replica) takeDamage() error {
	damage := r.damage.Swap(nil)
	if damage == nil {
		damage, _ = errors.AsType[*codec.DamageError](r.standing.store.Err())
	}
	if damage == nil || filepath.Dir(damage.Path) != r.folder.join(r.record.Copy) || time.Now().Before(r.bearsDamage) {
		return nil
	}
	return damage
}

// canStartAgain reports whether all that the open copy has read can be had again: from another replica's checkpoint,
// or from the present one and Kafka. The push topic always goes back to the checkpoint.
func (r *replica) canStartAgain(ctx context.Context) (bool, error) {
	stream, own, from := r.standing.store.Definition().Stream, r.offsets(), r.checkpoint().Cursors
	if r.news.healthySibling || from.Covers(state.Offsets{Stream: own.Stream}) {
		return true, nil
	} else if stream == nil {
		return false, nil
	}
	var extent ingest.Extent
	err := r.attend(ctx, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, surveyPatience)
		defer cancel()
		extent, err = ingest.Survey(ctx, stream, r.host.Ingest)
		return err
	})
	if err != nil || extent.TopicID != own.TopicID {
		return false, err
	}
	for partition, reached := range own.Stream {
		next := max(from.Stream[partition], r.news.generation.Starts[stream.Topic][partition])
		if next < reached && (extent.First[partition] > next || extent.End[partition] < reached) {
			return false, nil
		}
	}
	return true, nil
}
