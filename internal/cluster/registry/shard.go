package registry

import (
	"context"
	"errors"
	"maps"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/upsert"
)

// Why a replica's write is refused, besides ErrDeposed. After each of these nothing was written.
var (
	ErrDropped     = errors.New("the table has been deleted or rebuilt")
	ErrStepPending = errors.New("a change to the table is being agreed on")
	ErrOverrun     = errors.New("the replica has missed a change to the table")
	ErrBehind      = errors.New("the shard has a later checkpoint")
)

// AgreeStarts returns where a generation begins to read some partitions of a topic. The first proposal for a
// partition holds for good.
func (r *Registry) AgreeStarts(ctx context.Context, generation, topic string, proposed map[int32]int64) (agreed map[int32]int64, err error) {
	settle := func(stored state.Starts) (isNew bool) {
		agreed = maps.Clone(proposed)
		for partition := range proposed {
			if offset, found := stored[partition]; found {
				agreed[partition] = offset
			} else {
				isNew = true
			}
		}
		return isNew
	}
	if g := r.View().Generations[generation]; g != nil && !settle(g.Starts[topic]) {
		return agreed, nil
	}
	err = r.editGeneration(ctx, generation, func(g *state.Generation) (changed bool) {
		changed = settle(g.Starts[topic])
		g.AddStarts(topic, agreed)
		return changed
	})
	if err != nil {
		return nil, err
	}
	return agreed, nil
}

// RaiseFloor tells every shard of a truncate, unless a later one is known.
func (r *Registry) RaiseFloor(ctx context.Context, generation string, floor upsert.Position) error {
	return r.editGeneration(ctx, generation, func(g *state.Generation) (changed bool) {
		if !state.Floor(floor).IsAbove(g.Floor) {
			return false
		}
		g.Floor = state.Floor(floor)
		return true
	})
}

func (r *Registry) editGeneration(ctx context.Context, id string, edit func(*state.Generation) (changed bool)) error {
	_, err := r.Update(ctx, func(v *View, w *Writes) error {
		if v.Generations[id] == nil {
			return ErrDropped
		}
		if g := v.Generations[id].Clone(); edit(g) {
			w.PutGeneration(g)
		}
		return nil
	})
	return err
}

// CommitCheckpoint makes a checkpoint the shard's latest, in place of the one whose index is base, if its Term still
// holds the shard's lease and a replica that starts from it can do every later step. After an error that matches
// kv.ErrUnavailable, it may be the latest.
func (r *Registry) CommitCheckpoint(ctx context.Context, shard state.Shard, base string, checkpoint state.Checkpoint) error {
	_, err := r.Update(ctx, func(v *View, w *Writes) error {
		if err := v.CheckCheckpoint(shard, checkpoint); err != nil {
			return err
		}
		if v.Checkpoints[shard].Index != base {
			return ErrBehind
		}
		w.fence = &kv.Condition{Key: shardKey(holdersFolder, shard), Modified: int64(checkpoint.Term)}
		w.put(shardKey(checkpointsFolder, shard), encode(checkpoint))
		return nil
	})
	return err
}

// CheckCheckpoint returns why CommitCheckpoint would refuse a checkpoint's Term, Step and Cursors as things stand.
func (v *View) CheckCheckpoint(shard state.Shard, checkpoint state.Checkpoint) error {
	g := v.Generations[shard.Generation]
	if g == nil {
		return ErrDropped
	}
	if checkpoint.Term == 0 || v.Holders[shard].Term != checkpoint.Term {
		return ErrDeposed
	}
	if latest := v.Checkpoints[shard]; checkpoint.Step < latest.Step || checkpoint.Step == latest.Step && !checkpoint.Cursors.Covers(latest.Cursors) {
		return ErrBehind
	}
	switch order, _ := g.Next(shard.Number, checkpoint.Step, checkpoint.Cursors); order {
	case state.Hold:
		return ErrStepPending
	case state.Restore:
		return ErrOverrun
	default:
		return nil
	}
}
