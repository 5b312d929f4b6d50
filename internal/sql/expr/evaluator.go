package expr

import (
	"cmp"
	"slices"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Fault is a row that could not be computed. Its Err is a *sql.Error.
type Fault = function.Fault

// An Evaluator computes one expression for batch after batch, reusing its memory. It serves one goroutine.
type Evaluator struct {
	expr           Expr
	values, filter node // compiled on first use
	gauge          gauge
}

// NewEvaluator returns an evaluator of e.
func NewEvaluator(e Expr) *Evaluator { return &Evaluator{expr: e} }

// Eval computes the expression for every row. The batch may hold nil for columns that it does not read.
//
// The result may be one of the batch's columns, and may be dictionary-coded, with entries that repeat.
// A row that fails is null in it and has one fault; faults are in the order of rows.
// Both are lent until the next call, except for a dictionary, which never changes.
func (ev *Evaluator) Eval(in *vector.Batch) (*vector.Vector, []Fault) {
	if ev.values == nil {
		ev.values = compile(ev.expr, false, &ev.gauge)
	}
	result, faults := ev.gauge.run(ev.values, ev.expr.Type(), in)
	return result, firstOfEachRow(faults)
}

// Select appends the rows where a condition is true to dst.
// It has the faults of Eval, less those of rows that a null operand of the outermost AND rules out anyway.
func (ev *Evaluator) Select(in *vector.Batch, dst []uint32) ([]uint32, []Fault) {
	if ev.filter == nil {
		ev.filter = compile(ev.expr, true, &ev.gauge)
	}
	result, faults := ev.gauge.run(ev.filter, vector.Bool, in)
	return appendTrueRows(dst, result), firstOfEachRow(faults)
}

func firstOfEachRow(faults []Fault) []Fault {
	if len(faults) == 0 {
		return nil
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Row, b.Row) })
	return slices.CompactFunc(faults, func(a, b Fault) bool { return a.Row == b.Row })
}

// appendTrueRows writes every row and moves on only past the true ones, so that there is no branch to mispredict.
func appendTrueRows(dst []uint32, v *vector.Vector) []uint32 {
	rows, n := v.Len(), int64(0)
	dst = slices.Grow(dst, rows)
	out := dst[len(dst) : len(dst)+rows]
	switch {
	case v.Dict != nil && v.MayHaveNulls():
		values, nulls := v.Dict.Ints, v.Dict.Nulls
		for i, code := range v.Codes {
			out[n] = uint32(i)
			n += values[code] & bit(!nulls[code])
		}
	case v.Dict != nil:
		values := v.Dict.Ints
		for i, code := range v.Codes {
			out[n] = uint32(i)
			n += values[code] & 1
		}
	case v.MayHaveNulls():
		nulls := v.Nulls[:len(v.Ints)]
		for i, x := range v.Ints {
			out[n] = uint32(i)
			n += x & bit(!nulls[i])
		}
	default:
		for i, x := range v.Ints {
			out[n] = uint32(i)
			n += x & 1
		}
	}
	return dst[:len(dst)+int(n)]
}

func bit(b bool) int64 { return function.Bit(b) }

// marked reads a mask that may be empty.
func marked(mask []bool, i int) bool { return len(mask) > 0 && mask[i] }

// startMask returns a mask of n rows, in buffer's memory, that starts as a copy of one that may be empty.
func startMask(buffer []bool, n int, from []bool) []bool {
	buffer = vector.Resize(buffer, n)
	clear(buffer[copy(buffer, from):])
	return buffer
}
