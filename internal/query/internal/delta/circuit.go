package delta

import (
	"cmp"
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// smallCircuit is the bytes that are never worth a build.
const smallCircuit = 1 << 20

// changes are rows, each with how many copies of it came or went. A column that nothing reads may be nil.
type changes struct {
	*vector.Batch
	weights []int64
}

// A sink borrows changes, which are never empty.
type sink func(changes) error

// A Pacer hears after each batch how far a round has got, from 0 to 1, and the bytes that the circuit holds. Its error
// ends the round.
type Pacer func(progress float64, bytes int64) error

// A Circuit is the operators of a query, with their state. It serves one goroutine.
type Circuit struct {
	query  *Query
	scans  []*scan   // a join's right input before its left, so that filling a left join pads no row in vain
	groups *grouping // nil without an aggregate
	output *output
	faults faults
	states []interface{ Size() int }

	onlyAdds  bool // an operator has been told that no row will go
	amplifies bool // it has a join or a collection, in which one row can cost many

	held, mostHeld int64 // the rows that have passed the scans' filters: now, and after any round
	taken          int64 // the rows of all deltas but the first
	bytes          int64

	round       context.Context //nolint:containedctx // for operators whose interface has none
	pacer       Pacer
	read, total int64 // rows of this round
}

// NewCircuit returns the circuit for empty tables. Unless told to expect removals, it expects none from tables that only
// append, which spares min and max all their values but one.
func (q *Query) NewCircuit(expectRemovals bool) *Circuit {
	c := &Circuit{query: q, output: newOutput(q.Definition)}
	c.states = append(c.states, c.output, &c.faults)
	var above []stage // nearest the answer last
	n := q.root
	for s := stageOf(n); s != nil; s = stageOf(n) {
		above, n = slices.Insert(above, 0, s), inputOf(n)
	}
	if aggregate, ok := n.(*plan.Aggregate); ok {
		c.onlyAdds = !expectRemovals && onlyAppends(aggregate) && slices.ContainsFunc(aggregate.Calls, isExtreme)
		c.groups = newGrouping(c, aggregate, above)
		c.states = append(c.states, c.groups)
		c.connect(aggregate.Input, c.groups.change)
		return c
	}
	rows := newRowKeeper(c)
	c.states = append(c.states, rows)
	c.connect(q.root, rows.change)
	return c
}

func inputOf(n plan.Node) plan.Node {
	if reread, ok := n.(*plan.Reread); ok {
		return reread.Of.Input
	}
	return *n.Inputs()[0]
}

func onlyAppends(root plan.Node) bool {
	only := true
	plan.Walk(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			only = only && n.Table.Upsert == nil && n.Table.Retention == 0
		case *plan.Join:
			only = only && n.Kind == plan.Inner
		}
	})
	return only
}

// connect makes the operators of a tree, which send their changes to a sink.
func (c *Circuit) connect(n plan.Node, to sink) {
	switch n := n.(type) {
	case *plan.Values: // it has no rows
	case *plan.Scan:
		if to = c.counting(to); len(n.Predicates) > 0 {
			to = c.through(newFilter(&expr.And{Args: conditionsOf(n)}, n.Unread), to)
		}
		input := slices.IndexFunc(c.query.Inputs, func(def *schema.Definition) bool { return def.Name == n.Table.Name })
		c.scans = append(c.scans, &scan{input: input, columns: n.Columns, to: to, readers: make([]column.Reader, len(n.Columns))})
	case *plan.Join:
		j := newJoin(c, n, to)
		c.states, c.amplifies = append(c.states, j), true
		c.connect(n.Right, func(in changes) error { return j.change(j.right, j.left, in) })
		c.connect(n.Left, func(in changes) error { return j.change(j.left, j.right, in) })
	default:
		c.connect(inputOf(n), c.through(stageOf(n), to))
	}
}

func (c *Circuit) counting(to sink) sink {
	return func(in changes) error {
		c.held += in.weights[0] * int64(in.Rows) // a scan's weights are all the same
		return to(in)
	}
}

// through returns a sink that sends on what a stage makes of its changes.
func (c *Circuit) through(s stage, to sink) sink {
	var weights []int64
	return func(in changes) error {
		out, kept, faults := s(in.Batch)
		if c.faults.count(faults, in.weights); out.Rows == 0 {
			return nil
		} else if out.Rows == in.Rows {
			return to(changes{out, in.weights})
		}
		weights = vector.Gather(weights[:0], in.weights, kept)
		return to(changes{out, weights})
	}
}

// Takes reports whether Apply can take the deltas. If not, a circuit that expects removals can.
func (c *Circuit) Takes(deltas []*table.Delta) bool {
	return !c.onlyAdds || !slices.ContainsFunc(deltas, func(d *table.Delta) bool { return len(d.Removed) > 0 })
}

// HasShrunk reports whether a new circuit would free enough memory to be worth reading so many rows. State reuses the
// room of rows that have gone, but never gives it back.
func (c *Circuit) HasShrunk(rows int64) bool {
	return c.bytes > smallCircuit && c.held < c.mostHeld/4 && c.taken > rows
}

// Apply does one round: it takes a delta for each of the query's inputs, and returns the answer after them.
// It keeps nothing of the deltas' blocks. After an error the circuit is of no use.
func (c *Circuit) Apply(ctx context.Context, deltas []*table.Delta, pacer Pacer) (*table.Snapshot, error) {
	c.round, c.pacer, c.read, c.total = ctx, pacer, 0, 0
	for _, s := range c.scans {
		c.total += deltas[s.input].Len()
	}
	for _, s := range c.scans {
		if err := s.apply(c, deltas[s.input]); err != nil {
			return nil, err
		}
	}
	if c.mostHeld > 0 {
		c.taken += c.total
	}
	c.mostHeld = max(c.mostHeld, c.held)
	if c.groups != nil {
		if err := c.groups.settle(); err != nil {
			return nil, err
		}
	}
	if err := c.output.compact(c.pace); err != nil {
		return nil, err
	}
	return c.output.publish(), c.pace()
}

// Fault returns the error with which the query would fail now, or nil. While there is one, the answer lacks rows.
func (c *Circuit) Fault() error {
	if err := c.faults.example(); err != nil || c.groups == nil {
		return err
	}
	return c.groups.fault()
}

func (c *Circuit) pace() error {
	if c.faults.fatal != nil {
		return c.faults.fatal
	}
	c.bytes = 0
	for _, state := range c.states {
		c.bytes += int64(state.Size())
	}
	return cmp.Or(c.pacer(float64(c.read)/float64(max(c.total, 1)), c.bytes), context.Cause(c.round))
}
