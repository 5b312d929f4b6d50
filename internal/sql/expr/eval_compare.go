package expr

import (
	"math"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// compareKernel has loops for =, < and <= only. The other three are their opposites, and flip is 1 for them.
func compareKernel(op CompareOp, class vector.Class) function.Kernel {
	flip := bit(op == Ne || op == Gt || op == Ge)
	if flip == 1 {
		op = opposites[op]
	}
	return func(f *function.Frame) {
		a, b, out := f.Args[0], f.Args[1], f.Ints()
		switch {
		case class == vector.IntClass && b.IsConstant():
			compareToConstant(out, a.Ints, b.Ints[0], op, flip)
		case class == vector.IntClass:
			compareColumns(out, a.Ints, b.Ints, op, flip)
		case class == vector.FloatClass && !b.IsConstant():
			compareColumns(out, a.Floats, b.Floats, op, flip)
		case class == vector.FloatClass && !math.IsNaN(b.Floats[0]):
			compareToConstant(out, a.Floats, b.Floats[0], op, flip)
		case class == vector.TextClass && op == Eq && b.IsConstant():
			want, offsets := b.Text(0), a.Offsets[:len(out)+1]
			for i := range out {
				out[i] = bit(string(a.Data[offsets[i]:offsets[i+1]]) == want) ^ flip
			}
		default:
			for i := range out {
				order := vector.Compare(a.Vector, i, b.Vector, i&b.Mask)
				out[i] = bit(order == 0 && op != Lt || order < 0 && op != Eq) ^ flip
			}
		}
	}
}

// compareToConstant needs no care for NaN: it is the greatest value, and the machine also says no to all three.
func compareToConstant[T int64 | float64](out []int64, xs []T, y T, op CompareOp, flip int64) {
	xs = xs[:len(out)]
	switch op {
	case Eq:
		for i, x := range xs {
			out[i] = bit(x == y) ^ flip
		}
	case Lt:
		for i, x := range xs {
			out[i] = bit(x < y) ^ flip
		}
	default:
		for i, x := range xs {
			out[i] = bit(x <= y) ^ flip
		}
	}
}

func compareColumns[T int64 | float64](out []int64, xs, ys []T, op CompareOp, flip int64) {
	if op == Le { // x <= y is not y < x
		xs, ys, flip = ys, xs, flip^1
	}
	xs, ys = xs[:len(out)], ys[:len(out)]
	if op == Eq {
		for i, x := range xs {
			out[i] = (bit(x == ys[i]) | nan(x)&nan(ys[i])) ^ flip
		}
		return
	}
	for i, x := range xs {
		out[i] = (bit(x < ys[i]) | nan(ys[i])&^nan(x)) ^ flip
	}
}

// nan is 1 for NaN. For integers the compiler knows that it is 0.
func nan[T int64 | float64](x T) int64 {
	same := x
	return bit(x != same)
}

func inKernel(e *In) function.Kernel {
	values, flip := vector.Of(e.Arg.Type(), e.Values...), bit(e.Not)
	switch values.Type.Class() {
	case vector.IntClass:
		return intsInKernel(values.Ints, flip)
	case vector.FloatClass:
		set, hasNaN := setOf(len(e.Values), func(i int) float64 { return values.Floats[i] }), nan(values.Floats[len(e.Values)-1])
		return func(f *function.Frame) {
			out := f.Ints()
			for i, x := range f.Args[0].Floats {
				out[i] = (bit(set[x]) | hasNaN&nan(x)) ^ flip
			}
		}
	}
	set := setOf(len(e.Values), values.Text)
	return func(f *function.Frame) {
		texts, out := f.Args[0], f.Ints()
		for i := range out {
			out[i] = bit(!marked(f.Skip, i) && set[texts.Text(i)]) ^ flip
		}
	}
}

func setOf[T comparable](n int, member func(int) T) map[T]bool {
	set := make(map[T]bool, n)
	for i := range n {
		set[member(i)] = true
	}
	return set
}

// intsInKernel looks values that lie close together up in a table, whose last entry stands for all the others.
func intsInKernel(ascending []int64, flip int64) function.Kernel {
	const spanPerValue = 256
	lowest := ascending[0]
	if span := uint64(ascending[len(ascending)-1] - lowest); span < uint64(min(spanPerValue*len(ascending), 1<<20)) {
		table := make([]bool, span+2)
		for _, x := range ascending {
			table[x-lowest] = true
		}
		return func(f *function.Frame) {
			out := f.Ints()
			for i, x := range f.Args[0].Ints {
				out[i] = bit(table[min(uint64(x-lowest), span+1)]) ^ flip
			}
		}
	}
	set := setOf(len(ascending), func(i int) int64 { return ascending[i] })
	return func(f *function.Frame) {
		out := f.Ints()
		for i, x := range f.Args[0].Ints {
			out[i] = bit(set[x]) ^ flip
		}
	}
}

func isNullKernel(not bool) function.Kernel {
	return func(f *function.Frame) {
		nulls, out := f.Args[0].Nulls, f.Ints()
		flip := bit(not)
		for i, null := range nulls[:min(len(nulls), len(out))] {
			out[i] = bit(null) ^ flip
		}
		for i := len(nulls); i < len(out); i++ {
			out[i] = flip
		}
	}
}

func notKernel(f *function.Frame) {
	out := f.Ints()
	for i, x := range f.Args[0].Ints {
		out[i] = x ^ 1
	}
}
