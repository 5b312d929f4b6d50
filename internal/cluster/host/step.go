package host

import (
	"context"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

const keptOutcomes = 8

// performing does a step where the copy stands. Each part may be done twice, so after a crash all is done again.
func (r *replica) performing(step *state.Step) stage {
	return func(ctx context.Context) stage {
		r.stopFeed()
		store := r.standing.store
		err := r.beginStep(ctx, step)
		if err == nil {
			err = r.act(ctx, step)
		}
		if err == nil {
			err = store.FinishStep(ctx, step.Number)
		}
		switch {
		case ctx.Err() != nil, store.Err() != nil:
		case err != nil:
			if step.Action == "" { // so that whoever asked for it hears at once; an action must not pass for done
				r.failedStep = step.Number
			}
			return r.failing(fmt.Errorf("cannot make change %d to the table: %w", step.Number, err))
		default:
			r.overran, r.roundLength = false, firstRound
			r.say(r.phase(), nil)
		}
		return r.following
	}
}

func (r *replica) beginStep(ctx context.Context, step *state.Step) error {
	if r.record.Step >= step.Number {
		return nil
	}
	// The rows before the step are made durable first, or a crash would have them read again under its definition.
	if err := r.standing.store.FinishStep(ctx, step.Number-1); err != nil {
		return err
	}
	if err := r.save(func(next *record) { next.Step = step.Number }); err != nil {
		return err
	}
	r.definer.use(r.standing.store, step.Number, nil)
	return r.redefine()
}

func (r *replica) act(ctx context.Context, step *state.Step) error {
	store := r.standing.store
	switch step.Action {
	case "", state.Handover:
		return nil
	case state.Reposition:
		options := r.host.Ingest
		options.Replica = r.asReplica(r.news.generation, store)
		return r.attend(ctx, func(ctx context.Context) error {
			return ingest.RepositionTo(ctx, store, options, step.Number, table.Offsets(step.To))
		})
	case state.Reload:
		return r.runJob(ctx, step, func(ctx context.Context, outcome *state.Outcome) error { return reload(ctx, store, outcome) })
	case state.Purge:
		copyName := r.record.Copy
		return r.runJob(ctx, step, func(ctx context.Context, outcome *state.Outcome) error {
			if err := r.folder.keepOnly(copyName); err != nil {
				return err
			}
			purged, err := ingest.Purge(ctx, store, step.ForgetDeletes)
			outcome.Rows, outcome.Rejections, outcome.Markers, outcome.InTransit = purged.Rows, purged.Rejections, purged.Markers, purged.InTransit
			return err
		})
	}
	return fmt.Errorf("this release cannot %s a table; run a newer Gamay", step.Action)
}

// runJob does an action whose failure leaves the table exact. That is its outcome, and the step is done all the same.
func (r *replica) runJob(ctx context.Context, step *state.Step, job func(context.Context, *state.Outcome) error) error {
	_ = r.startFeed(nowhere) // only so that the status has the lag meanwhile
	outcome := state.Outcome{Step: step.Number}
	if err := r.attend(ctx, func(ctx context.Context) error { return job(ctx, &outcome) }); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		outcome.Error = err.Error()
		r.log.Warn("a job did not finish", "job", step.Action, "error", err)
	} else {
		r.log.Info("a job is done", "job", step.Action, "rows", outcome.Rows)
	}
	outcome.Ended = time.Now().UTC()
	r.outcomes = append(r.outcomes[max(0, len(r.outcomes)+1-keptOutcomes):], outcome)
	return nil
}

func reload(ctx context.Context, store *table.Table, outcome *state.Outcome) error {
	err := service.Read(store, func(snapshot *table.Snapshot) error {
		outcome.Segments = len(snapshot.Segments)
		return nil
	})
	if err == nil {
		outcome.Rows, err = service.Recompute(ctx, store)
	}
	return err
}
