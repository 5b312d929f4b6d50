package expr

import (
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

type columnNode int

func (n columnNode) eval(in *vector.Batch, _ []bool) (*vector.Vector, []Fault) {
	return in.Columns[n], nil
}

// A constNode repeats a value. Text and lists are repeated by their code, not copied.
type constNode struct {
	*register
	value *vector.Vector
	zeros []uint32
	out   vector.Vector // not the register's, since it is kept from batch to batch
}

func (n *constNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	if in.Rows*function.Bulk(n.value, 0, 1) > function.MostBatchText {
		return n.failAll(n.value.Type, in.Rows, skip, errBatchTooLarge)
	}
	if n.zeros != nil && n.out.Len() == in.Rows {
		return &n.out, nil
	}
	if n.zeros == nil || len(n.zeros) < in.Rows {
		n.zeros = make([]uint32, in.Rows)
	}
	if t := n.value.Type; t.Class() >= vector.TextClass {
		n.out = vector.Vector{Type: t, Codes: n.zeros[:in.Rows], Dict: n.value}
	} else {
		n.out.Reset(t)
		n.out.AppendRows(n.value, n.zeros[:in.Rows])
	}
	return &n.out, nil
}

type failureNode struct {
	*register
	failure *failure
}

func (n *failureNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	return n.failAll(n.failure.Type(), in.Rows, skip, n.failure.err)
}

// failAll returns nulls, and a fault for each row that is not skipped.
func (r *register) failAll(t vector.Type, rows int, skip []bool, err error) (*vector.Vector, []Fault) {
	r.out.Reset(t)
	r.faults = r.faults[:0]
	for i := range rows {
		r.out.AppendNull()
		if !marked(skip, i) {
			r.faults = append(r.faults, Fault{Row: i, Err: err})
		}
	}
	return &r.out, r.faults
}
