package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// bounds are what Kafka said of a generation's topics, after a step was written.
type bounds struct {
	stream             ingest.Extent // empty if it has none
	pushes             int64
	streamErr, pushErr error
}

// askBounds tries the latest settings first, since the change may be what mends them.
func (c *Control) askBounds(ctx context.Context, g *state.Generation) *bounds {
	b := &bounds{}
	b.pushes, b.pushErr = c.pushEnd(ctx, g.ID)
	inForce, latest := streamOf(g, g.Step(g.Unfixed().Number-1)), streamOf(g, g.LastStep())
	if inForce == nil {
		return b
	}
	if latest != nil && latest.Topic == inForce.Topic && !reflect.DeepEqual(latest, inForce) {
		if b.stream, b.streamErr = c.survey(ctx, latest); b.streamErr == nil {
			return b
		}
	}
	b.stream, b.streamErr = c.survey(ctx, inForce)
	return b
}

// streamOf is nil also for a definition that is broken, under which nothing is read.
func streamOf(g *state.Generation, step *state.Step) *schema.Stream {
	def, _ := define.Parse(g.Table, step.Schema, step.Config)
	return def.Stream
}

// withFixedSteps fixes a generation's waiting steps at the same offsets, up to the first that moves its cursors.
func withFixedSteps(v *registry.View, g *state.Generation, asked *bounds) (*state.Generation, error) {
	at, err := offsetsForStep(v, g, asked)
	if err != nil {
		return nil, err
	}
	g = g.Clone()
	first := g.Unfixed()
	for step := first; step != nil; step = g.Unfixed() {
		if step.Action != state.Reposition {
			at = at.Max(step.Least)
			step.At = new(at)
			continue
		}
		switch {
		case step != first: // it moves in the stream of the step before, which Kafka was not asked about
			return g, nil
		case asked == nil:
			return nil, errUnasked
		case asked.streamErr != nil:
			return nil, asked.streamErr
		}
		from := ingest.Smallest
		if step.ToEnd {
			from = ingest.Largest
		}
		step.At, step.To, g.Repositioned = new(at), state.Offsets(asked.stream.Resume(from, table.Offsets(at))), step.Number
		// A push topic that was lost begins again, and no later step could be reached at its old offset.
		if step.To.Pushes = at.Pushes; asked.pushErr == nil {
			step.To.Pushes = min(at.Pushes, asked.pushes)
		}
		break
	}
	return g, nil
}

// offsetsForStep returns offsets that no replica or checkpoint of a generation has passed.
func offsetsForStep(v *registry.View, g *state.Generation, asked *bounds) (state.Offsets, error) {
	number, moves := g.Unfixed().Number, g.Unfixed().Action == state.Reposition
	before, shards, holding := g.Step(number-1), shardsOf(v, g.ID), isHolding(number)
	at := *before.At
	if before.Action == state.Reposition {
		at = before.To
	}
	if moves {
		// A stream that has stopped did the step before short of its offsets. A move from those would skip what lies between.
		at.Stream = maps.Clone(at.Stream)
		maps.DeleteFunc(at.Stream, func(partition int32, _ int64) bool {
			s := shards[int(partition)%len(shards)]
			return s.hasStopped(number) && s.all(func(r state.Report) bool { return !holding(r) || r.Step == before.Number })
		})
	}
	// Cursors from before a move may be of a topic that is gone, and the move's own offsets bound them.
	include := func(step uint64, cursors state.Offsets) {
		if step >= g.Repositioned {
			at = at.Max(cursors)
		}
	}
	for _, s := range shards {
		include(v.Checkpoints[s.Shard].Step, v.Checkpoints[s.Shard].Cursors)
		for _, r := range s.live {
			if holding(r.Report) {
				include(r.Step, r.Cursors)
			}
		}
	}
	for _, s := range shards {
		// A replica that is opening its copy cannot say how far that has read, and would have to start again.
		isBlind := !moves && len(s.live) > 0 && s.all(func(r state.Report) bool { return r.Phase == state.Restoring })
		if len(s.absent) == 0 && s.all(holding) && !isBlind {
			continue
		}
		if asked == nil {
			return at, errUnasked
		}
		ends, err := asked.endsFor(s, number, before.Paused, at)
		// Without Kafka's word, a silent replica can still be replaced by one that has answered.
		if err != nil && !s.any(holding) {
			return at, fmt.Errorf("no replica of %v says how far it has read, and neither does Kafka: %w", s, err)
		}
		at = at.Max(ends.OfShard(s.Number, len(shards)))
	}
	return at, nil
}

// hasStopped reports whether some replicas hold for a step, and the stream of each of those has stopped.
func (s shardStatus) hasStopped(step uint64) bool {
	holding := isHolding(step)
	return s.any(holding) && s.all(func(r state.Report) bool { return !holding(r) || r.Stopped })
}

// endsFor returns how far a silent replica of a shard can have read. It leaves out a stream in which the others could
// not get that far.
func (b *bounds) endsFor(s shardStatus, step uint64, paused bool, known state.Offsets) (ends state.Offsets, err error) {
	if s.Number == 0 {
		ends.Pushes, err = b.pushes, b.pushErr
	}
	var unknown [16]byte
	isOtherTopic := known.TopicID != unknown && b.stream.TopicID != unknown && known.TopicID != b.stream.TopicID
	if paused || s.hasStopped(step) || isOtherTopic {
		return ends, err
	}
	ends.TopicID, ends.Stream = b.stream.TopicID, b.stream.End
	return ends, cmp.Or(err, b.streamErr)
}
