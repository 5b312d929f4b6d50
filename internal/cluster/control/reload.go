package control

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vector"
)

// keptReloads is how many of a table's reloads can be asked about.
const keptReloads = 16

// StartReload fills a table's derived columns from its stored ones, on every replica and in the background.
func (c *Control) StartReload(ctx context.Context, name string) (service.Reload, error) {
	job := state.ReloadJob{ID: uuid.NewString(), Began: time.Now().UTC()}
	steps, err := c.editTable(ctx, name, func(e *tableEdit) error {
		job.Step = e.addStep(state.Step{Action: state.Reload}).number
		e.current.Reloads = append(e.current.Reloads[max(0, len(e.current.Reloads)+1-keptReloads):], job)
		return nil
	})
	if err == nil {
		err = storedBut(c.fixAll(ctx, steps))
	}
	return service.Reload{ID: job.ID, Table: name, Began: job.Began}, err
}

// Reload returns how a reload stands. It has ended once every running replica has done it, and each shard has one.
func (c *Control) Reload(ctx context.Context, id string) (service.Reload, error) {
	v, _ := c.registry.Sync(ctx) // without etcd, the latest view will do
	for _, g := range v.Generations {
		for _, job := range g.Reloads {
			if job.ID == id {
				return reloadStatus(v, g, job), nil
			}
		}
	}
	return service.Reload{}, refusal.New(refusal.ErrNotFound,
		"There is no reload job %s; a table keeps its latest %d until it is rebuilt, and reloading again is safe", vector.Excerpt(id), keptReloads)
}

func reloadStatus(v *registry.View, g *state.Generation, job state.ReloadJob) service.Reload {
	status, hasEnded := service.Reload{ID: job.ID, Table: g.Table, Began: job.Began, Ended: job.Began}, true
	for _, s := range shardsOf(v, g.ID) {
		hasEnded = hasEnded && len(s.live) > 0 && s.all(func(r state.Report) bool { return r.Step >= job.Step || hasFailed(r) })
		outcome, err := s.outcome(job.Step)
		if err == nil && !s.any(hasDone(job.Step)) {
			err = s.failure()
		}
		status.Segments, status.Rewritten, status.Err = status.Segments+outcome.Segments, status.Rewritten+outcome.Rows, cmp.Or(status.Err, err)
		if outcome.Ended.After(status.Ended) {
			status.Ended = outcome.Ended
		}
	}
	if !hasEnded {
		status.Ended, status.Err = time.Time{}, nil
	}
	return status
}

// outcome returns what came of a step on the replica that ended it last, and the first error on any.
func (s shardStatus) outcome(step uint64) (last state.Outcome, err error) {
	for _, r := range s.live {
		outcome := r.Outcome(step)
		if outcome.Step == step && !outcome.Ended.Before(last.Ended) {
			last = outcome
		}
		if outcome.Error != "" && err == nil {
			err = fmt.Errorf("%v on %s: %s", s, r.server, outcome.Error)
		}
	}
	return last, err
}
