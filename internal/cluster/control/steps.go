package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// errUnasked sends an update back for something that must be asked of Kafka, which is not done within one.
var errUnasked = errors.New("the ends of the topics are not known")

// carryOut fixes steps, and waits a while for the ready replicas to do them. One that lags does them when it gets there.
func (c *Control) carryOut(ctx context.Context, steps ...stepName) (err error) {
	if err := c.fixAll(ctx, steps); err != nil {
		return storedBut(fmt.Errorf("it has yet to take effect: %w", err))
	}
	for _, step := range steps {
		var failure error
		c.awaitFor(ctx, c.patience.outage, func(v *registry.View) (done bool) {
			done, failure = hasTakenEffect(v, step)
			return done
		})
		err = cmp.Or(err, failure)
	}
	return storedBut(err)
}

// hasTakenEffect waits for a failed replica only if no other serves its shard, since the step may mend it.
func hasTakenEffect(v *registry.View, step stepName) (done bool, failure error) {
	done = true
	for _, s := range shardsOf(v, step.generation) {
		if s.any(func(r state.Report) bool { return isReady(r) && r.Step < step.number }) {
			done = false
		} else if len(s.live) > 0 && s.all(hasFailed) {
			done, failure = done && s.all(hasDone(step.number)), s.failure()
		}
	}
	return done, failure
}

func (c *Control) fixAll(ctx context.Context, steps []stepName) (err error) {
	for _, step := range steps {
		err = cmp.Or(err, c.fix(ctx, step))
	}
	return err
}

// fix gives offsets to a step and those before it. Any number of members may try at once.
func (c *Control) fix(ctx context.Context, step stepName) error {
	for {
		g := c.registry.View().Generations[step.generation]
		if g == nil || g.Unfixed() == nil || g.Unfixed().Number > step.number {
			return nil
		}
		first := stepName{g.ID, g.Unfixed().Number}
		c.awaitAnswers(ctx, first)
		if err := c.fixNext(ctx, first); err != nil {
			return err
		}
	}
}

func isHolding(step uint64) func(state.Report) bool {
	return func(r state.Report) bool { return r.Holding == step }
}

// unfixed returns a step's generation, if that step is the next to be fixed.
func unfixed(v *registry.View, step stepName) *state.Generation {
	if g := v.Generations[step.generation]; g != nil && g.Unfixed() != nil && g.Unfixed().Number == step.number {
		return g
	}
	return nil
}

// awaitAnswers gives the live replicas time to say where they stand. One that is only slow may overrun the step and
// have to start again, so it is given longer if its shard has no other.
func (c *Control) awaitAnswers(ctx context.Context, step stepName) {
	holding := isHolding(step.number)
	everyShard := func(answered func(shardStatus) bool) func(*registry.View) bool {
		return func(v *registry.View) bool {
			return unfixed(v, step) == nil || !slices.ContainsFunc(shardsOf(v, step.generation), func(s shardStatus) bool { return !answered(s) })
		}
	}
	c.awaitFor(ctx, c.patience.outage, everyShard(func(s shardStatus) bool { return len(s.live) == 0 || s.any(holding) }))
	c.awaitFor(ctx, c.patience.silence, everyShard(func(s shardStatus) bool { return s.all(holding) }))
}

// fixNext asks Kafka only if it turns out to need to.
func (c *Control) fixNext(ctx context.Context, step stepName) error {
	var asked *bounds
	var g *state.Generation
	attempt := func(v *registry.View, w *registry.Writes) error {
		if g = unfixed(v, step); g == nil {
			return nil
		}
		fixed, err := withFixedSteps(v, g, asked)
		if err == nil {
			w.PutGeneration(fixed)
		}
		return err
	}
	_, err := c.update(ctx, attempt)
	if errors.Is(err, errUnasked) {
		asked = c.askBounds(ctx, g)
		_, err = c.update(ctx, attempt)
	}
	return err
}
