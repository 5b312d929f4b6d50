package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

// Purge erases what no query could see of a table at the call: from every replica, from the checkpoints of this and
// earlier generations, and from the push topic. It fails rather than leave a copy out.
func (c *Control) Purge(ctx context.Context, name string, forgetDeletes bool) (purged table.Purged, err error) {
	var step stepName
	_, err = c.editTable(ctx, name, func(e *tableEdit) error {
		if e.next != nil {
			return service.ErrPurgeWhileRebuilding(name)
		}
		step = e.addStep(state.Step{Action: state.Purge, ForgetDeletes: forgetDeletes})
		return nil
	})
	if err != nil {
		return purged, err
	}
	var v *registry.View
	if err = c.fix(ctx, step); err == nil {
		v, err = c.awaitPurge(ctx, name, step)
	}
	if v != nil && (v.Tables[name].Generation != step.generation || v.Tables[name].Rebuild.IsRunning()) {
		return purged, refusal.New(refusal.ErrConflict,
			"Table %s was deleted meanwhile, or a rebuild began that reads old rows from the topic again; purge once it has ended", catalog.NameWithType(name))
	}
	if err != nil {
		return purged, refusal.New(refusal.ErrUnavailable, "the purge of %s did not finish: %w", catalog.NameWithType(name), err)
	}
	for _, s := range shardsOf(v, step.generation) {
		o, _ := s.outcome(step.number)
		purged = table.Purged{
			Rows: purged.Rows + o.Rows, Rejections: purged.Rejections + o.Rejections,
			Markers: purged.Markers + o.Markers, InTransit: purged.InTransit + o.InTransit,
		}
	}
	c.log.Info("purged table", "table", name, "rows", purged.Rows, "rejections", purged.Rejections,
		"markers", purged.Markers, "keyChanges", purged.InTransit, "forgetDeletes", forgetDeletes)
	return purged, nil
}

// awaitPurge waits for as long as the work takes, but only a while for an obstacle to pass.
func (c *Control) awaitPurge(ctx context.Context, name string, step stepName) (*registry.View, error) {
	for {
		var p purgeProgress
		look := func(v *registry.View) bool {
			p = progressOfPurge(v, name, step)
			return p.isDone || p.failure != nil
		}
		v, err := c.registry.Await(ctx, func(v *registry.View) bool { return look(v) || p.obstacle != nil })
		if err == nil && p.obstacle != nil {
			v = c.awaitFor(ctx, c.patience.outage, func(v *registry.View) bool { return look(v) || p.obstacle == nil })
		}
		if err = cmp.Or(err, p.failure, p.obstacle); err != nil || p.isDone {
			return v, err
		}
	}
}

type purgeProgress struct {
	isDone   bool
	obstacle error // which may pass
	failure  error
}

func progressOfPurge(v *registry.View, name string, step stepName) (p purgeProgress) {
	p.isDone = true
	for _, dropped := range v.Dropped {
		if dropped.Table == name && dropped.Swept.IsZero() {
			p.obstacle = errors.New("the controller has yet to remove the checkpoints and pushes of an earlier table of this name; its log says why")
		}
	}
	for _, s := range shardsOf(v, step.generation) {
		_, err := s.outcome(step.number)
		isSwept := s.any(func(r state.Report) bool { return r.Swept >= step.number })
		p.isDone = p.isDone && isSwept && s.all(hasDone(step.number))
		p.failure, p.obstacle = cmp.Or(p.failure, err), cmp.Or(p.obstacle, s.obstacleToPurge(step.number, isSwept))
	}
	p.isDone = p.isDone && p.obstacle == nil
	return p
}

func (s shardStatus) obstacleToPurge(step uint64, isSwept bool) error {
	if len(s.absent) > 0 {
		return fmt.Errorf("%v has a replica on %s, which is not running; it purges when it is back, or erase its disk and remove it", s, s.absent[0])
	}
	if len(s.live) == 0 {
		return fmt.Errorf("%v is on no server", s)
	}
	for _, r := range s.live {
		if r.Step < step && isStuck(r.Report) {
			return fmt.Errorf("%v has stopped on %s: %s", s, r.server, r.Problem)
		}
		if !isSwept && r.StoreProblem != "" {
			return fmt.Errorf("the checkpoints of %v still hold old rows: %s", s, r.StoreProblem)
		}
	}
	return nil
}
