package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// Why an attempt at a swap ends, with nothing wrong.
var (
	errOvertaken = errors.New("the table has changed meanwhile")
	errLagging   = errors.New("the new generation has not caught up")
)

// A swap is one attempt to put a rebuilt generation in the place of a table's own.
//
// No answer may go backwards over it. So the old generation first stands still. The topic's ends are then at or past
// all that any query has seen, and the new generation is given a step at those ends, before which it does not answer.
type swap struct {
	*Control
	table string
	state.Rebuild
}

// isDue reports whether the controller has anything to do about a table's rebuild.
func isDue(v *registry.View, rebuild state.Rebuild) bool {
	g := v.Generations[rebuild.Generation]
	return g != nil && (rebuild.Handover != 0 || whyHopeless(v, g.ID) != nil || hasArrived(v, stepName{g.ID, g.LastStep().Number}))
}

// hasArrived reports whether each shard has a ready replica that has done a step, and no other that soon will be.
// One that has stopped may have done the step short of its offsets.
func hasArrived(v *registry.View, step stepName) bool {
	arrived := func(r state.Report) bool { return isReady(r) && !r.Stopped && r.Step >= step.number }
	shards := shardsOf(v, step.generation)
	for _, s := range shards {
		if !s.any(arrived) || !s.all(func(r state.Report) bool { return arrived(r) || isStuck(r) }) {
			return false
		}
	}
	return len(shards) > 0
}

func whyHopeless(v *registry.View, generation string) error {
	for _, s := range shardsOf(v, generation) {
		if len(s.live) > 0 && len(s.absent) == 0 && s.all(isStuck) {
			return fmt.Errorf("%v has stopped on %s: %s", s, s.live[0].server, s.live[0].Problem)
		}
	}
	return nil
}

// advanceRebuild swaps, gives up, or leaves the table reading on for another attempt.
func (c *Control) advanceRebuild(ctx context.Context, v *registry.View, name string) error {
	s := &swap{c, name, v.Tables[name].Rebuild}
	err := whyHopeless(v, s.Generation)
	switch {
	case err != nil:
		err = s.giveUp(ctx, err)
	case s.Handover == 0: // any other is left from an earlier controller
		err = s.attempt(ctx, v)
	}
	if rebuild := c.registry.View().Tables[name].Rebuild; rebuild.Handover != 0 {
		s.Rebuild = rebuild
		err = cmp.Or(s.change(ctx, func(e *tableEdit) { e.addStep(state.Step{}) }), err)
	}
	if errors.Is(err, errOvertaken) || errors.Is(err, errLagging) {
		return nil
	}
	return err
}

func (s *swap) attempt(ctx context.Context, v *registry.View) error {
	def, err := define.ForRebuild(s.table, v.Catalog())
	if err != nil {
		return err
	}
	// A rehearsal keeps the old generation from being stopped for a new one that is far behind.
	if _, _, err := s.reachEnds(ctx, def.Stream); err != nil {
		return err
	}
	var handover stepName
	if err := s.change(ctx, func(e *tableEdit) { handover = e.addStep(state.Step{Action: state.Handover}) }); err != nil {
		return err
	}
	s.Handover = handover.number
	ends, arrival, err := s.reachEnds(ctx, def.Stream)
	if err != nil {
		return err
	}
	var loss error
	err = s.change(ctx, func(e *tableEdit) {
		if loss = nil; !s.Force {
			loss = checkSameTopic(def, *e.current.Step(s.Handover).At, ends)
		}
		if loss != nil {
			e.endRebuild(loss)
		} else {
			e.swap(arrival)
		}
	})
	if err == nil && loss == nil {
		s.log.Info("rebuilt table", "table", s.table)
	} else if err == nil {
		s.logEnd(loss)
	}
	return err
}

// reachEnds returns where the topic ends now, and a step that the new generation has done there.
func (s *swap) reachEnds(ctx context.Context, stream *schema.Stream) (ends state.Offsets, number uint64, err error) {
	if stream != nil {
		extent, err := s.surveyExisting(ctx, stream)
		if err != nil {
			return ends, 0, err
		}
		ends = state.Offsets{TopicID: extent.TopicID, Stream: extent.End}
	}
	var step stepName
	if err := s.change(ctx, func(e *tableEdit) { step = e.addRebuildStep(state.Step{Least: ends}) }); err != nil {
		return ends, 0, err
	}
	v := s.awaitFor(ctx, s.patience.swap, func(v *registry.View) bool { return v.Tables[s.table].Rebuild != s.Rebuild || hasArrived(v, step) })
	if !hasArrived(v, step) {
		return ends, 0, errLagging
	}
	return ends, step.number, nil
}

// change edits the table if its rebuild is as this attempt left it, and fixes the steps.
func (s *swap) change(ctx context.Context, change func(*tableEdit)) error {
	steps, err := s.editTable(ctx, s.table, func(e *tableEdit) error {
		if e.table.Rebuild != s.Rebuild {
			return errOvertaken
		}
		change(e)
		return nil
	})
	if err != nil {
		return err
	}
	return s.fixAll(ctx, steps)
}

func (s *swap) giveUp(ctx context.Context, cause error) error {
	err := s.change(ctx, func(e *tableEdit) { e.endRebuild(cause) })
	if err == nil {
		s.logEnd(cause)
	}
	return err
}

func (s *swap) logEnd(cause error) {
	s.log.Warn("a rebuild has ended, and the table is as it was", "table", s.table, "cause", cause)
}

func (e *tableEdit) swap(arrival uint64) {
	e.writes.DropGeneration(e.current)
	e.current, e.next = e.next, nil
	e.current.LeastStep = arrival
	if e.table.Generation, e.table.Rebuild = e.current.ID, (state.Rebuild{Done: true}); e.table.Pause != nil {
		e.addStep(state.Step{})
	}
}

func checkSameTopic(def *schema.Definition, read, reached state.Offsets) error {
	cursors := func(o state.Offsets) (all []table.Cursor) {
		for partition, next := range o.Stream {
			all = append(all, table.Cursor{Topic: def.Stream.Topic, TopicID: o.TopicID, Partition: partition, Next: next})
		}
		return all
	}
	if def.Stream == nil {
		return define.ErrNoStream(def.Name) // it was removed between the check and the start
	}
	return define.CheckSameTopic(def, cursors(read), cursors(reached))
}
