package exec

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A feeder gives computed rows to aggregations, for one goroutine.
type feeder struct {
	*recipe
	keyColumns []*vector.Vector
	narrowers  []narrower // by subset
}

func newFeeder(p *recipe) *feeder {
	return &feeder{recipe: p, keyColumns: make([]*vector.Vector, len(p.keys)), narrowers: make([]narrower, len(p.subsets))}
}

func (f *feeder) keysOf(values []*vector.Vector) []*vector.Vector {
	for i, key := range f.keys {
		f.keyColumns[i] = values[key]
	}
	return f.keyColumns
}

func (f *feeder) feed(a *aggregation, in *computed) error {
	known := a.len()
	all := a.assign(in.rows, f.keysOf(in.values))
	for i, s := range f.subsets {
		f.narrowers[i].narrow(s, in, all)
	}
	for i, accumulator := range a.accumulators {
		n := &f.narrowers[f.subsetOf[i]]
		if err := a.charge.Add(n.copied(&a.node.Calls[i], a.len()-known)); err != nil {
			return err
		}
		if n.rows.Count > 0 {
			accumulator.Update(n.rows, n.args)
		}
	}
	return a.account()
}

// A narrower holds what Update takes for one subset of a batch.
type narrower struct {
	rows aggregate.Rows
	args []*vector.Vector

	present, groups []uint32
	taken           []vector.Vector
}

// copied estimates the bytes of arguments that a call is about to keep. Even one that keeps a single value for each
// group can take far more than its input, if new groups share a long entry of a dictionary.
func (n *narrower) copied(call *plan.Call, newGroups int) (size int) {
	for _, arg := range n.args {
		if call.Copies {
			size += arg.FlatSize()
		} else if newGroups > 0 && n.rows.Count > 0 && arg.Dict != nil && call.Result.Class() >= vector.TextClass {
			size += arg.FlatSize() / n.rows.Count * min(newGroups, n.rows.Count)
		}
	}
	return size
}

func (n *narrower) narrow(s subset, in *computed, all aggregate.Rows) {
	n.rows, n.args = all, n.args[:0]
	var selected []uint32
	narrowed := s.filter != noFilter
	if narrowed {
		selected = in.passed[s.filter]
	}
	for i, arg := range s.args {
		values := in.values[arg]
		if n.args = append(n.args, values); i < s.required && values.MayHaveNulls() {
			selected, narrowed = n.selectPresent(values, selected, narrowed), true
		}
	}
	if !narrowed || len(selected) == all.Count && !slices.ContainsFunc(n.args, (*vector.Vector).MayHaveNulls) {
		return
	}
	if n.rows.Count = len(selected); all.Groups != nil {
		n.groups = vector.Gather(n.groups[:0], all.Groups, selected)
		n.rows.Groups = n.groups
	}
	n.taken = vector.Resize(n.taken, len(n.args))
	for i, values := range n.args {
		if i < s.required && values.Dict == nil { // its nulls are gone, and need not be copied
			present := *values
			present.Nulls, values = nil, &present
		}
		n.args[i] = values.Take(selected, &n.taken[i])
	}
}

// selectPresent narrows a selection, which is all rows until it is narrowed, to where values is not null.
// It adds instead of branching: where nulls are scattered, the branch took a quarter of a query's time.
func (n *narrower) selectPresent(values *vector.Vector, selected []uint32, narrowed bool) []uint32 {
	n.present = vector.Resize(n.present, values.Len())
	present, nulls, kept := n.present, values.Nulls, int64(0)
	switch {
	case narrowed:
		for _, row := range selected {
			present[kept] = row
			kept += function.Bit(!values.IsNull(int(row)))
		}
	case values.Dict != nil:
		nulls = values.Dict.Nulls
		for row, code := range values.Codes {
			present[kept] = uint32(row)
			kept += function.Bit(!nulls[code])
		}
	default:
		return function.UnmarkedRows(present, nulls)
	}
	return present[:kept]
}
