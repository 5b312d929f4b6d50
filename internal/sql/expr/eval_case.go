package expr

import (
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A caseNode gives each arm the rows that are still open, and copies the arm's result to the rows that it takes.
// Numbers go straight to their rows. Text is staged arm by arm and put in order at the end; when every result
// is a text constant, nothing is copied at all and the result is dictionary-coded, which grouping likes.
type caseNode struct {
	*register
	arms   []caseArm
	result vector.Type
	labels *vector.Vector // null, then each arm's constant; nil unless all are text constants
	coded  vector.Vector
}

type caseArm struct {
	test *operand // nil: wherever then is not null
	then operand
}

func (c *compiler) caseNode(e *Case, slot int) node {
	n := &caseNode{register: c.register(slot), result: e.Typ}
	if e.Typ.Class() >= vector.TextClass {
		n.labels = vector.Of(e.Typ, vector.NullValue(e.Typ))
	}
	for _, arm := range e.Arms {
		compiled := caseArm{then: c.operand(arm.Then, slot+1)}
		if arm.If != nil {
			compiled.test = new(c.column(arm.If, slot+1))
		}
		if compiled.then.constant == nil {
			n.labels = nil
		} else if n.labels != nil {
			n.labels.AppendAll(compiled.then.constant)
		}
		n.arms = append(n.arms, compiled)
	}
	return n
}

func (n *caseNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	n.start(in.Rows)
	n.marks[0], n.faults = startMask(n.marks[0], in.Rows, skip), n.faults[:0]
	closed, room := n.marks[0], function.MostBatchText
	for index, arm := range n.arms {
		n.marks[1] = startMask(n.marks[1], in.Rows, closed)
		passed := n.marks[1] // the rows that this arm does not take
		if arm.test != nil {
			test, faults := arm.test.eval(in, closed)
			n.fail(faults, closed)
			for i, x := range test.Ints[:len(passed)] {
				passed[i] = x == 0
			}
			function.AddMarks(passed, closed)
			if len(test.Nulls) > 0 {
				function.AddMarks(passed, test.Nulls)
			}
		}
		then, faults := arm.then.eval(in, passed)
		n.fail(faults, closed)
		if arm.test == nil && !then.IsConstant() && len(then.Nulls) > 0 {
			function.AddMarks(passed, then.Nulls)
		}
		if index == 0 && n.result.Class() < vector.TextClass && !then.IsConstant() && len(then.Nulls) == 0 {
			copy(n.out.Ints, then.Ints) // later arms overwrite the rows that this one does not take
			copy(n.out.Floats, then.Floats)
		} else {
			if n.rows[0] = function.UnmarkedRows(n.rows[0], passed); n.result.Class() >= vector.TextClass {
				room -= bulkOfRows(then, n.rows[0])
			}
			if room < 0 || n.labels == nil && n.room.Fit(2*(function.MostBatchText-room)) != nil { // staged, then copied
				return n.failAll(n.result, in.Rows, skip, errBatchTooLarge)
			}
			n.take(index, then, n.rows[0])
		}
		if function.AddUnmarked(closed, passed); function.AllMarked(closed) {
			break
		}
	}
	return n.finish(closed), n.faults
}

// fail closes the rows of faults, which therefore stay null.
func (n *caseNode) fail(faults []Fault, closed []bool) {
	for _, fault := range faults {
		closed[fault.Row] = true
	}
	n.faults = append(n.faults, faults...)
}

// start makes every row of text null. Numbers that no arm takes become so in finish.
func (n *caseNode) start(rows int) {
	n.out.Reset(n.result)
	switch n.result.Class() {
	case vector.IntClass:
		n.out.Ints = vector.Resize(n.out.Ints, rows)
	case vector.FloatClass:
		n.out.Floats = vector.Resize(n.out.Floats, rows)
	default:
		n.staging.Reset(n.result)
		n.staging.AppendNull()
		n.rows[1] = vector.Resize(n.rows[1], rows) // where each row's text is
		clear(n.rows[1])
		return
	}
	n.out.Nulls = startMask(n.out.Nulls, rows, nil)
}

func (n *caseNode) take(arm int, then function.Operand, rows []uint32) {
	switch n.result.Class() {
	case vector.IntClass:
		scatter(n.out.Ints, then.Ints, then.Mask, rows)
	case vector.FloatClass:
		scatter(n.out.Floats, then.Floats, then.Mask, rows)
	default:
		place := n.staging.Len()
		switch {
		case n.labels != nil:
			place = 1 + arm
		case then.IsConstant():
			n.staging.AppendAll(then.Vector)
		default:
			n.staging.AppendRows(then.Vector, rows)
		}
		for i, row := range rows {
			n.rows[1][row] = uint32(place + i&then.Mask)
		}
		return
	}
	if len(then.Nulls) > 0 {
		scatter(n.out.Nulls, then.Nulls, then.Mask, rows)
	}
}

func (n *caseNode) finish(closed []bool) *vector.Vector {
	if n.labels != nil {
		n.coded = vector.Vector{Type: n.result, Codes: n.rows[1], Dict: n.labels}
		return &n.coded
	}
	if n.result.Class() >= vector.TextClass {
		n.out.AppendRows(&n.staging, n.rows[1])
	} else {
		function.AddUnmarked(n.out.Nulls, closed)
		for _, fault := range n.faults {
			n.out.Nulls[fault.Row] = true
		}
	}
	if !function.AnyMarked(n.out.Nulls) {
		n.out.Nulls = n.out.Nulls[:0] // so that the consumer takes its path without nulls
	}
	return &n.out
}

func scatter[T any](dst, src []T, mask int, rows []uint32) {
	for _, row := range rows {
		dst[row] = src[int(row)&mask]
	}
}
