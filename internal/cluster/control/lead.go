package control

import (
	"cmp"
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// An Archive holds the checkpoints.
type Archive interface {
	RemoveGeneration(ctx context.Context, generation string) error
}

// Leadership is the settings of a controller.
type Leadership struct {
	Archive Archive
	// Grace is how long a server may be absent, or a replica failing, before it is replaced. It is 5 minutes if zero.
	Grace time.Duration
	// Notice is how long brokers are given to learn of a ready replica before the one that it replaces is dropped. It
	// is 2 s if zero.
	Notice time.Duration
}

// A leader is the controller for one term.
type leader struct {
	*Control
	Leadership
	jobs *jobs

	observer observer
	contact  time.Time // since when the observer has been following etcd
	unfixed  stopwatch[stepName]
}

// Lead stands for election, and does the controller's work whenever it is elected, until ctx ends.
func (c *Control) Lead(ctx context.Context, session *registry.Session, settings Leadership) {
	settings.Grace, settings.Notice = cmp.Or(settings.Grace, 5*time.Minute), cmp.Or(settings.Notice, 2*time.Second)
	for {
		term, err := session.Campaign(ctx)
		if err != nil {
			return
		}
		c.log.Info("this member is now the controller", "term", term)
		l := &leader{Control: c.asController(term), Leadership: settings}
		l.serve(ctx, term)
		if ctx.Err() != nil {
			return
		}
		c.log.Warn("this member is no longer the controller", "term", term)
	}
}

// serve looks at the cluster when it changes, and also in between, since its clocks run on. A look takes in every
// shard, so a burst of changes gets only one.
func (l *leader) serve(ctx context.Context, term state.Term) {
	ctx, cancel := context.WithCancel(ctx)
	l.jobs = newJobs(l.log, l.Notice/2)
	defer l.jobs.wait()
	defer cancel()
	tick := time.NewTicker(l.Notice / 4)
	defer tick.Stop()
	for v := l.registry.View(); v.Controller.Term == term && ctx.Err() == nil; v = l.registry.View() {
		if contact := l.registry.Contact(); contact.Problem == nil {
			l.look(ctx, v, contact.Since)
		}
		select {
		case <-time.After(l.Notice / 20):
		case <-ctx.Done():
		}
		select {
		case <-v.Outdated():
		case <-tick.C:
		case <-l.jobs.ended:
		case <-ctx.Done():
		}
	}
}

// observe counts absences from when etcd last came back, since nobody could renew a lease while it was away.
func (l *leader) observe(v *registry.View, contact, now time.Time) {
	if !contact.Equal(l.contact) {
		l.observer, l.contact = observer{grace: l.Grace, notice: l.Notice}, contact
	}
	l.observer.observe(v, now)
}

func (l *leader) look(ctx context.Context, v *registry.View, contact time.Time) {
	now := time.Now()
	l.observe(v, contact, now)
	l.arrange(ctx, v)
	l.finishSteps(ctx, v, now)
	for name, table := range v.Tables {
		if isDue(v, table.Rebuild) {
			l.jobs.start(ctx, "finish the rebuild of "+name, func() error { return l.advanceRebuild(ctx, v, name) })
		}
	}
	if due := l.dueForSweep(v, now); len(due) > 0 {
		l.jobs.start(ctx, "clean up after dropped tables", func() error { return l.sweep(ctx, due) })
	}
}

func (l *leader) arrange(ctx context.Context, v *registry.View) {
	observer := l.observer // whose maps are replaced and never changed
	if !v.WouldWrite(func(w *registry.Writes) { observer.arrange(v, w) }) {
		return
	}
	l.jobs.start(ctx, "place replicas", func() error {
		var moves []move
		_, err := l.update(ctx, func(v *registry.View, w *registry.Writes) error {
			moves = observer.arrange(v, w)
			return nil
		})
		if err != nil {
			return err
		}
		for _, m := range moves {
			l.log.Info("placed a shard", "table", m.table, "shard", m.shard, "was", m.from, "now", m.to)
		}
		return nil
	})
}

// finishSteps fixes the steps that their requesters have not, in the time that those would take.
func (l *leader) finishSteps(ctx context.Context, v *registry.View, now time.Time) {
	var waiting []stepName
	for id, g := range v.Generations {
		if step := g.Unfixed(); step != nil {
			waiting = append(waiting, stepName{id, step.Number})
		}
	}
	l.unfixed.note(now, waiting)
	for _, step := range waiting {
		if g := v.Generations[step.generation]; l.unfixed.hasRun(step, now, l.Notice/2) {
			l.jobs.start(ctx, "finish a change to "+g.Table+" in generation "+g.ID, func() error { return l.fix(ctx, step) })
		}
	}
}
