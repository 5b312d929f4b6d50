package window

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// fanout is how many nodes of the tree one of the next level stands for.
	fanout = 4
	// feedBytes is about how much an accumulator is given between looks at its size and the deadline.
	feedBytes = 1 << 20
	// growingRows bounds the rows in frames that are folded together, where a state grows with its frame.
	growingRows = 1 << 18
)

// A tree folds any aggregate. It is a segment tree whose lowest level is the arguments and whose others, built when a
// frame first needs them, are states. A frame is a few nodes of each level, and the frames of a step are the groups
// of one accumulator, which is fed a level at a time.
type tree struct {
	*scope
	aggregate aggregate.Call
	grows     bool
	levels    []*level
	bytes     int // of the levels above the lowest

	distinct [3]spans // the frames of a step without repeats
	owners   []uint32 // the one of those that each row has
	results  vector.Vector
}

type level struct {
	nodes    *vector.Batch
	feedRows int
	// What is about to be fed.
	picks, groups []uint32
	taken         *vector.Batch
	// Of the frames being folded: what the next level covers, and where the rest to its right begins.
	above spans
	right []uint32
}

func newTree(s *scope, call aggregate.Call) *tree {
	grows := slices.ContainsFunc(call.StateTypes, func(t vector.Type) bool { return t.Class() >= vector.TextClass && t != vector.Decimal })
	return &tree{scope: s, aggregate: call, grows: grows && call.Spec.Name != "min" && call.Spec.Name != "max"}
}

func (t *tree) prepare(_ context.Context, args []*vector.Vector) (bool, error) {
	t.levels, t.bytes = t.levels[:0], 0
	t.addLevel(&vector.Batch{Rows: args[0].Len(), Columns: args}, t.aggregate.ArgTypes)
	return true, nil
}

func (t *tree) addLevel(nodes *vector.Batch, types []vector.Type) {
	feedRows := min(max(feedBytes*nodes.Rows/(nodes.Size()+1), 1), vector.BatchRows)
	t.levels = append(t.levels, &level{nodes: nodes, feedRows: feedRows, taken: vector.NewBatch(types)})
}

// grow adds a level. Nodes that are left over at the end get no parent, and no frame would use one.
func (t *tree) grow(ctx context.Context) error {
	top, states := len(t.levels)-1, vector.NewBatch(t.aggregate.StateTypes)
	for parents := t.levels[top].nodes.Rows / fanout; states.Rows < parents; {
		some := min(parents-states.Rows, t.levels[top].feedRows)
		accumulator := t.aggregate.New()
		accumulator.Grow(some)
		for parent := range some {
			first := uint32(states.Rows+parent) * fanout
			if err := t.queue(ctx, accumulator, top, parent, first, first+fanout); err != nil {
				return err
			}
		}
		if err := t.feed(ctx, accumulator, top); err != nil {
			return err
		}
		columns, err := accumulator.State()
		if err != nil {
			return err
		}
		more := &vector.Batch{Rows: some, Columns: columns}
		t.bytes += more.Size()
		if err := t.hold(forTree, t.bytes); err != nil {
			return err
		}
		states.AppendAll(more)
	}
	t.addLevel(states, t.aggregate.StateTypes)
	return nil
}

func (t *tree) fold(ctx context.Context, frames []spans) error {
	frames = t.withoutRepeats(frames)
	t.results.Reset(t.call.Result)
	for from, to := 0, 0; from < len(frames[0].from); from = to {
		for rows := 0; to < len(frames[0].from) && (rows < growingRows || !t.grows); to++ {
			rows += int(rowsIn(frames, to))
		}
		accumulator := t.aggregate.New()
		accumulator.Grow(to - from)
		for _, part := range frames {
			if err := t.cover(ctx, accumulator, 0, spans{part.from[from:to], part.to[from:to]}); err != nil {
				return err
			}
		}
		results, err := accumulator.Finish(ctx)
		if err != nil {
			return err
		}
		if err := t.hold(forResults, t.results.Size()+results.FlatSize()); err != nil {
			return err
		}
		t.results.AppendAll(results)
	}
	coded := vector.Vector{Type: t.call.Result, Codes: t.owners, Dict: &t.results}
	if err := t.hold(forResults, t.results.Size()+coded.FlatSize()); err != nil {
		return err
	}
	t.results.Take(t.owners, &t.out)
	return nil
}

// withoutRepeats leaves out each frame that is the same as the one before, as those of peers often are.
func (t *tree) withoutRepeats(frames []spans) []spans {
	distinct, count := t.distinct[:len(frames)], 0
	t.owners = vector.Resize(t.owners, len(frames[0].from))
	for p := range distinct {
		distinct[p].resize(0)
	}
	for i := range t.owners {
		if i == 0 || slices.ContainsFunc(frames, func(part spans) bool { return part.from[i] != part.from[i-1] || part.to[i] != part.to[i-1] }) {
			for p, part := range frames {
				distinct[p].from, distinct[p].to = append(distinct[p].from, part.from[i]), append(distinct[p].to, part.to[i])
			}
			count++
		}
		t.owners[i] = uint32(count - 1)
	}
	return distinct
}

// cover gives each group a span of one level's nodes, from left to right: its left edge, then what whole nodes of the
// next level stand for, then its right edge.
func (t *tree) cover(ctx context.Context, accumulator aggregate.Accumulator, height int, nodes spans) error {
	l, climbs := t.levels[height], false
	l.above.resize(len(nodes.from))
	l.right = vector.Resize(l.right, len(nodes.from))
	for group, from := range nodes.from {
		left := nodes.to[group]
		l.above.from[group], l.above.to[group], l.right[group] = 0, 0, left
		if to := left; to-from > 2*fanout {
			l.above.from[group], l.above.to[group] = (from+fanout-1)/fanout, to/fanout
			left, l.right[group], climbs = l.above.from[group]*fanout, to/fanout*fanout, true
		}
		if err := t.queue(ctx, accumulator, height, group, from, left); err != nil {
			return err
		}
	}
	if err := t.feed(ctx, accumulator, height); err != nil || !climbs {
		return err
	}
	if height+1 == len(t.levels) {
		if err := t.grow(ctx); err != nil {
			return err
		}
	}
	if err := t.cover(ctx, accumulator, height+1, l.above); err != nil {
		return err
	}
	for group, from := range l.right {
		if err := t.queue(ctx, accumulator, height, group, from, nodes.to[group]); err != nil {
			return err
		}
	}
	return t.feed(ctx, accumulator, height)
}

// queue lines up nodes from:to for a group, and feeds the accumulator once there are enough.
func (t *tree) queue(ctx context.Context, accumulator aggregate.Accumulator, height, group int, from, to uint32) error {
	l := t.levels[height]
	for node := from; node < to; node++ {
		l.picks, l.groups = append(l.picks, node), append(l.groups, uint32(group))
	}
	if len(l.picks) < l.feedRows {
		return nil
	}
	return t.feed(ctx, accumulator, height)
}

func (t *tree) feed(ctx context.Context, accumulator aggregate.Accumulator, height int) error {
	l := t.levels[height]
	if len(l.picks) == 0 {
		return nil
	}
	for i, column := range l.nodes.Columns {
		column.Take(l.picks, l.taken.Columns[i])
	}
	if rows := (aggregate.Rows{Count: len(l.picks), Groups: l.groups}); height == 0 {
		accumulator.Update(rows, l.taken.Columns)
	} else {
		accumulator.Merge(rows, l.taken.Columns)
	}
	l.picks, l.groups = l.picks[:0], l.groups[:0]
	if err := t.hold(forFolding, accumulator.Size()); err != nil {
		return err
	}
	return context.Cause(ctx)
}
