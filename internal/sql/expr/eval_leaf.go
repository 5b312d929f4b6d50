package expr

import "github.com/gamay-db/gamay/internal/vector"

type columnNode int

func (n columnNode) eval(in *vector.Batch, _ []bool) (*vector.Vector, []Fault) {
	return in.Columns[n], nil
}

// A constNode repeats a value. Text and lists are repeated by their code, not copied.
type constNode struct {
	value *vector.Vector
	zeros []uint32
	out   vector.Vector
}

func (n *constNode) eval(in *vector.Batch, _ []bool) (*vector.Vector, []Fault) {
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
	n.out.Reset(n.failure.Type())
	n.faults = n.faults[:0]
	for i := range in.Rows {
		n.out.AppendNull()
		if !marked(skip, i) {
			n.faults = append(n.faults, Fault{Row: i, Err: n.failure.err})
		}
	}
	return &n.out, n.faults
}

// marked reads a mask that may be empty.
func marked(mask []bool, i int) bool { return len(mask) > 0 && mask[i] }

// startMask returns a mask of n rows, in buffer's memory, that starts as a copy of one that may be empty.
func startMask(buffer []bool, n int, from []bool) []bool {
	buffer = vector.Resize(buffer, n)
	clear(buffer[copy(buffer, from):])
	return buffer
}

func addMarks(mask, more []bool) {
	for i, mark := range more[:len(mask)] {
		mask[i] = bit(mask[i])|bit(mark) != 0
	}
}
