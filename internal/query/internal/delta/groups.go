package delta

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A grouping is an aggregate and the stages above it. Changes only mark their groups, so a group's row is computed once
// a round. Its id is the row's handle in the output, so its old row need not be computed at all.
type grouping struct {
	circuit *Circuit
	keys    *values
	calls   []*call
	above   []stage
	types   []vector.Type // of the keys and the calls

	names  interner // of the groups, by key
	rows   []int64  // by group
	marked []bool
	due    []uint32         // the marked groups
	failed map[uint32]error // the groups whose row cannot be computed

	encoded   vector.Vector
	ids, kept []uint32
	sound     vector.Picker
	weights   []int64
}

func newGrouping(c *Circuit, n *plan.Aggregate, above []stage) *grouping {
	g := &grouping{circuit: c, keys: newValues(n.Keys), above: above, failed: map[uint32]error{}, types: n.Types()}
	for _, planned := range n.Calls {
		next := &call{Retractor: newRetractor(c, planned.Call), required: planned.Required, args: newValues(planned.Args)}
		if planned.Filter != nil {
			next.filter = newEvaluator(planned.Filter)
		}
		g.calls = append(g.calls, next)
	}
	if g.isTotal() {
		g.mark([]uint32{g.names.intern(nil)}, []int64{0})
	}
	return g
}

// isTotal reports whether there is one group, which has a row even without rows.
func (g *grouping) isTotal() bool { return len(g.keys.evaluators) == 0 }

func (g *grouping) change(in changes) error {
	keys, faults := g.keys.compute(in.Batch)
	if len(faults) > 0 {
		g.circuit.faults.count(faults, in.weights)
		g.kept = withoutFaults(g.kept[:0], in.Rows, faults)
		g.weights = vector.Gather(g.weights[:0], in.weights, g.kept)
		if in = (changes{g.sound.Keep(in.Batch, g.kept), g.weights}); in.Rows == 0 {
			return nil
		}
		keys, _ = g.keys.compute(in.Batch)
	}
	g.encoded.Reset(vector.Bytes)
	for row := range in.Rows {
		g.encoded.Data = equal.appendRow(g.encoded.Data, keys.Columns, row)
		g.encoded.EndText()
	}
	g.ids = g.names.internAll(g.ids[:0], &g.encoded)
	g.mark(g.ids, in.weights)
	for _, c := range g.calls {
		c.change(g.ids, in, &g.circuit.faults)
	}
	return nil
}

func (g *grouping) mark(groups []uint32, weights []int64) {
	g.rows, g.marked = grown(g.rows, g.names.end()), grown(g.marked, g.names.end())
	for _, c := range g.calls {
		c.Grow(g.names.end())
	}
	for i, group := range groups {
		if g.rows[group] += weights[i]; !g.marked[group] {
			g.marked[group], g.due = true, append(g.due, group)
		}
	}
}

// settle replaces the rows of the marked groups, and forgets those that have no rows left.
func (g *grouping) settle() error {
	slices.Sort(g.due) // so that the states are read in order
	due := slices.DeleteFunc(g.due, func(group uint32) bool {
		g.marked[group] = false
		g.circuit.output.drop(group)
		delete(g.failed, group)
		gone := g.rows[group] == 0 && !g.isTotal()
		if gone {
			g.names.release(group)
		}
		return gone
	})
	results := vector.NewBatch(g.types) // not kept, since collections make it as large as the answer
	for groups := range slices.Chunk(due, vector.BatchRows) {
		g.put(groups, results)
		if err := g.circuit.pace(); err != nil {
			return err
		}
	}
	g.due = g.due[:0]
	return nil
}

// put computes the rows of some groups. It overwrites the list.
func (g *grouping) put(groups []uint32, results *vector.Batch) {
	results.Reset()
	keys := len(g.keys.evaluators)
	for _, group := range groups {
		decodeRow(results.Columns[:keys], g.names.bytes(group))
	}
	note := func(faults []expr.Fault) {
		for _, fault := range faults {
			g.failed[groups[fault.Row]] = fault.Err
			g.circuit.faults.checkFatal(fault.Err)
		}
	}
	for i, c := range g.calls {
		note(c.Results(groups, results.Columns[keys+i]))
	}
	results.Rows = len(groups)
	rows := results
	for _, s := range g.above {
		out, kept, faults := s(rows)
		if note(faults); out.Rows == 0 {
			return
		} else if out.Rows < rows.Rows {
			groups = vector.Gather(groups[:0], groups, kept)
		}
		rows = out
	}
	g.circuit.output.put(groups, rows)
}

// fault returns the error of the first group that has one.
func (g *grouping) fault() (err error) {
	var first uint32
	for group, failure := range g.failed {
		if err == nil || group < first {
			first, err = group, failure
		}
	}
	return err
}

func (g *grouping) Size() int {
	size := g.names.Size() + 8*cap(g.rows) + cap(g.marked) + 4*cap(g.due) + faultBytes*len(g.failed)
	for _, c := range g.calls {
		size += c.Size()
	}
	return size
}
