package expr

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A logicNode is AND or OR. Each operand skips the rows that earlier ones decided, and a row that any operand
// decides loses the faults of the others, so the outcome does not depend on the order of the operands.
type logicNode struct {
	*register
	args        []operand
	decisive    int64 // the value that decides a row: 0 for AND, 1 for OR
	nullDecides bool  // the caller treats null as false
}

func (n *logicNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	n.marks[0], n.faults = startMask(n.marks[0], in.Rows, skip), n.faults[:0]
	decided := n.marks[0]
	n.out.Reset(vector.Bool)
	for _, arg := range n.args {
		v, faults := arg.eval(in, decided)
		n.merge(decided, v.Vector)
		for _, fault := range faults {
			decided[fault.Row] = false
		}
		if n.faults = append(n.faults, faults...); len(n.faults) > 2*in.Rows {
			n.faults = firstOfEachRow(n.faults)
		}
		if function.AllMarked(decided) {
			break
		}
	}
	n.out.Ints = vector.Resize(n.out.Ints, in.Rows)
	out, undecided := n.out.Ints[:len(decided)], n.decisive^1
	for i, done := range decided {
		out[i] = bit(done) ^ undecided
	}
	for i, unknown := range n.out.Nulls {
		n.out.Nulls[i] = bit(unknown)&^bit(decided[i]) != 0
	}
	n.faults = slices.DeleteFunc(n.faults, func(fault Fault) bool { return decided[fault.Row] })
	return &n.out, n.faults
}

// merge adds the rows that an operand decides to decided, and gathers its nulls in the result's.
func (n *logicNode) merge(decided []bool, v *vector.Vector) {
	values, decisive := v.Ints[:len(decided)], n.decisive
	if len(v.Nulls) == 0 {
		for i, x := range values {
			decided[i] = bit(decided[i])|bit(x == decisive) != 0
		}
		return
	}
	nulls := v.Nulls[:len(decided)]
	for i, x := range values {
		decided[i] = bit(decided[i])|bit(x == decisive)&^bit(nulls[i]) != 0
	}
	if n.nullDecides {
		function.AddMarks(decided, nulls)
	}
	if len(n.out.Nulls) == 0 {
		n.out.Nulls = append(n.out.Nulls, nulls...)
	} else {
		function.AddMarks(n.out.Nulls, nulls)
	}
}

// An elementsNode tests all the elements of a batch's lists as one column, then joins each list's results by OR.
type elementsNode struct {
	*register
	list, test operand
	elements   vector.Batch
}

func (n *elementsNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	lists, faults := n.list.eval(in, skip)
	n.faults = append(n.faults[:0], faults...)
	first := int(lists.Offsets[0])
	n.staging.Reset(lists.Type.Elem())
	n.staging.AppendRange(lists.Elems, first, int(lists.Offsets[in.Rows]))
	n.elements = vector.Batch{Rows: n.staging.Len(), Columns: append(n.elements.Columns[:0], &n.staging)}
	passed, faults := n.test.eval(&n.elements, nil)
	faults = firstOfEachRow(faults)

	n.out.Reset(vector.Bool)
	for i := range in.Rows {
		found, unknown := false, false
		var err error
		for e := int(lists.Offsets[i]) - first; e < int(lists.Offsets[i+1])-first; e++ {
			if len(faults) > 0 && faults[0].Row == e {
				err, faults = faults[0].Err, faults[1:]
			}
			isNull := marked(passed.Nulls, e)
			found, unknown = found || !isNull && passed.Ints[e] != 0, unknown || isNull
		}
		switch {
		case marked(lists.Nulls, i) || marked(skip, i):
			n.out.AppendNull()
		case found || !unknown:
			n.out.AppendInt(bit(found))
		default:
			if n.out.AppendNull(); err != nil {
				n.faults = append(n.faults, Fault{Row: i, Err: err})
			}
		}
	}
	return &n.out, n.faults
}
