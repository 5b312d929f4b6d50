package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/cluster/checkpoint"
	"github.com/gamay-db/gamay/internal/cluster/deepstore"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/table"
)

// This file is for an etcd that was restored from a snapshot, and so knows less than the disks and the store do.

func errLostSteps(done, known uint64) error {
	return fmt.Errorf("it has made change %d to the table, and etcd knows only %d, as after a restore; "+
		"store the table's latest schema and config and reload it until they are level, or rebuild it", done, known)
}

// outrunning is for a copy that has done a step of which the replica has not heard.
func (r *replica) outrunning(ctx context.Context) stage {
	done := table.StepOf(r.standing.store.Cursors())
	r.publish()
	if v, err := r.host.registry.Sync(ctx); err == nil {
		if g := v.Generations[r.shard.Generation]; g != nil && g.LastStep().Number < done {
			r.sayStopped(r.phase(), errLostSteps(done, g.LastStep().Number), true)
		}
	}
	return r.awaitingNews
}

// isLost reports whether an error says that a checkpoint is not whole in the store.
func isLost(err error) bool {
	return errors.Is(err, deepstore.ErrNotFound) || errors.Is(err, checkpoint.ErrDamaged)
}

// downloadNewest takes the store's newest checkpoint in place of a lost one, and returns its step. It returns the
// cause of the loss if there is none, or if etcd names another by now.
func (r *replica) downloadNewest(ctx context.Context, lost string, cause error) (uint64, error) {
	v, err := r.host.registry.Sync(ctx)
	g := v.Generations[r.shard.Generation]
	if err != nil || g == nil || v.Checkpoints[r.shard].Index != lost {
		return 0, cause
	}
	index, step, err := r.host.Archive.Newest(ctx, lost)
	switch last := g.LastStep().Number; {
	case index == "":
		return 0, cmp.Or(err, cause)
	case step > last:
		return 0, errLostSteps(step, last)
	}
	r.log.Warn("the checkpoint that etcd names is gone, so the store's newest is taken", "lost", lost, "index", index)
	_, err = r.host.Archive.Download(ctx, index, r.host.FS, r.folder.join(incomingDir))
	return step, err
}

// wasDropped reports whether a replica that a view no longer places here was moved or deleted, and not just forgotten.
func wasDropped(v *registry.View, placedAt int64, shard state.Shard) bool {
	_, deleted := v.Dropped[shard.Generation]
	return v.Revision >= placedAt && (deleted || v.Generations[shard.Generation] != nil)
}
