package host

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
)

const keptOutcomes = 8

// A job is a reload or a purge. If it fails the table is still exact, so that is its outcome, and its step is done.
type job struct {
	cancel context.CancelFunc
	ended  chan struct{}
	// These are set by then.
	outcome   state.Outcome
	cancelled bool
}

// canRunBeside reports whether a step has a job that leaves the same rows however it falls between later ones. Since a
// job takes time by the table's size, the replica then reads on meanwhile.
func canRunBeside(step *state.Step, def *schema.Definition) bool {
	isPartial := def.Upsert != nil && def.Upsert.Strategies != nil
	return step.Action == state.Reload && !isPartial || step.Action == state.Purge && !step.ForgetDeletes
}

func (r *replica) startJob(ctx context.Context, step *state.Step) *job {
	j, store := &job{ended: make(chan struct{}), outcome: state.Outcome{Step: step.Number}}, r.standing.store
	ctx, j.cancel = context.WithCancel(ctx)
	var err error
	work := reload
	if step.Action == state.Purge {
		work, err = purge, r.folder.keepOnly(r.record.Copy)
	}
	r.running.Go(func() {
		defer turn.Nudge(r.nudged)
		defer close(j.ended)
		defer j.cancel()
		if err == nil {
			err = bug.Guard(func() error { return work(ctx, store, step, &j.outcome) })
		}
		switch j.outcome.Ended, j.cancelled = time.Now().UTC(), ctx.Err() != nil; {
		case j.cancelled:
		case err != nil:
			j.outcome.Error = err.Error()
			r.log.Warn("a job did not finish", "job", step.Action, "error", err)
		default:
			r.log.Info("a job is done", "job", step.Action, "rows", j.outcome.Rows)
		}
	})
	return j
}

// wait returns once the job has ended, with an error if it was cancelled and so must be done again.
func (j *job) wait(context.Context) error {
	if <-j.ended; j.cancelled {
		return context.Canceled
	}
	return nil
}

// tendJob starts the job that the record says is due, and takes it off the record once it has ended.
func (r *replica) tendJob(ctx context.Context) error {
	number := r.record.Job
	if number == 0 || table.StepOf(r.standing.store.Cursors()) < number {
		return nil
	}
	if r.job == nil {
		if step := r.news.generation.Step(number); step != nil { // else the copy is about to be replaced
			r.job = r.startJob(ctx, step)
		}
		return nil
	}
	select {
	case <-r.job.ended:
	default:
		return nil
	}
	if r.job.cancelled {
		return context.Canceled
	}
	if err := r.save(func(next *record) { next.Job = 0 }); err != nil {
		return err
	}
	r.noteOutcome(r.job.outcome)
	r.job = nil
	r.definer.endJob()
	r.publish()
	return nil
}

// abandonJob leaves the job, if one runs, to the next opening of the copy.
func (r *replica) abandonJob() {
	if r.job != nil {
		r.job.cancel()
		<-r.job.ended
		r.job = nil
	}
}

func (r *replica) noteOutcome(outcome state.Outcome) {
	r.outcomes = append(r.outcomes[max(0, len(r.outcomes)+1-keptOutcomes):], outcome)
}

func reload(ctx context.Context, store *table.Table, _ *state.Step, outcome *state.Outcome) error {
	err := service.Read(store, func(snapshot *table.Snapshot) error {
		outcome.Segments = len(snapshot.Segments)
		return nil
	})
	if err == nil {
		outcome.Rows, err = service.Recompute(ctx, store)
	}
	return err
}

func purge(ctx context.Context, store *table.Table, step *state.Step, outcome *state.Outcome) error {
	purged, err := ingest.Purge(ctx, store, step.ForgetDeletes)
	outcome.Rows, outcome.Rejections, outcome.Markers, outcome.InTransit = purged.Rows, purged.Rejections, purged.Markers, purged.InTransit
	return err
}
