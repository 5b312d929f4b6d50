package host

import (
	"context"
	"fmt"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

// performing does a step where the copy stands. Each part may be done twice, so after a crash all is done again.
func (r *replica) performing(step *state.Step) stage {
	return func(ctx context.Context) stage {
		if r.job != nil { // of the step before
			return r.awaitingNews
		}
		r.stopFeed()
		store := r.standing.store
		if err := r.beginStep(ctx, step); vfs.IsFull(err) {
			return r.lackingRoom(errOfStep(step, err))
		} else if err != nil && store.Err() == nil {
			if step.Action == "" { // so that whoever asked for it hears at once; an action must not pass for done
				r.failedStep = step.Number
			}
			return r.failing(errOfStep(step, err))
		} else if err != nil {
			return r.following
		}
		err := r.act(ctx, step)
		if err == nil {
			err = store.FinishStep(ctx, step.Number)
		}
		switch {
		case ctx.Err() != nil, store.Err() != nil:
		case err != nil:
			r.say(state.Failed, errOfStep(step, err))
			r.pause(ctx)
		default:
			r.overran, r.roundLength = false, firstRound
			r.say(r.phase(), nil)
		}
		return r.following
	}
}

func errOfStep(step *state.Step, cause error) error {
	return fmt.Errorf("cannot make change %d to the table: %w", step.Number, cause)
}

func (r *replica) beginStep(ctx context.Context, step *state.Step) error {
	if r.record.Step >= step.Number {
		return nil
	}
	// The rows before the step are made durable first, or a crash would have them read again under its definition.
	store := r.standing.store
	if err := store.FinishStep(ctx, step.Number-1); err != nil {
		return err
	}
	err := r.save(func(next *record) {
		if next.Step = step.Number; canRunBeside(step, store.Definition()) {
			next.Job = step.Number
		}
	})
	if err != nil {
		return err
	}
	r.definer.use(store, r.record, nil)
	return r.redefine()
}

func (r *replica) act(ctx context.Context, step *state.Step) error {
	switch step.Action {
	case "", state.Handover:
		return nil
	case state.Reposition:
		store, options := r.standing.store, r.host.Ingest
		options.Replica = r.asReplica(r.news.generation, store)
		return r.attend(ctx, func(ctx context.Context) error {
			return ingest.RepositionTo(ctx, store, options, step.Number, table.Offsets(step.To))
		})
	case state.Reload, state.Purge:
		if r.record.Job == step.Number {
			return nil
		}
		_ = r.startFeed(nowhere) // only so that the status has the lag meanwhile
		defer r.stopFeed()
		j := r.startJob(ctx, step)
		if err := r.attend(ctx, j.wait); err != nil {
			return err
		}
		r.noteOutcome(j.outcome)
		return nil
	}
	return fmt.Errorf("this release cannot %s a table; run a newer Gamay", step.Action)
}
