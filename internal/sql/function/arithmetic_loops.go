package function

import (
	"math"
	"math/bits"

	"github.com/gamay-db/gamay/internal/simd"
)

// The loops are written out because Go would call, not inline, an operation passed to a shared one.
// Those on integers only note that some row overflowed; failOverflows then finds which, and whether it matters.

func addChecked(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0
}

func subtractChecked(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (a^b)&(a^difference) >= 0
}

func multiplyChecked(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-a>>63&b-b>>63&a == int64(low)>>63
}

// floorDiv rounds down. The divisor is positive.
func floorDiv(x, divisor int64) int64 {
	quotient := x / divisor
	return quotient + (x-quotient*divisor)>>63
}

// floorMod is what floorDiv leaves: from 0 to divisor-1.
func floorMod(x, divisor int64) int64 { return x - floorDiv(x, divisor)*divisor }

func failOverflows(f *Frame, op func(a, b int64) (int64, bool)) {
	for f.row = 0; f.row < f.Rows; f.row++ {
		if _, fits := op(f.int(0), f.int(1)); !fits {
			f.fail(f.row, errOverflow)
		}
	}
}

// constantLast returns the operands of a commutative operation.
func constantLast(f *Frame) (a, b Operand) {
	if f.Args[0].IsConstant() {
		return f.Args[1], f.Args[0]
	}
	return f.Args[0], f.Args[1]
}

func addInts(f *Frame) {
	a, b := constantLast(f)
	out, overflow := f.Ints(), int64(0)
	xs := a.Ints[:len(out)]
	if b.IsConstant() {
		y := b.Ints[0]
		for i, x := range xs {
			sum := x + y
			out[i], overflow = sum, overflow|(x^sum)&(y^sum)
		}
	} else {
		for i, y := range b.Ints[:len(out)] {
			sum := xs[i] + y
			out[i], overflow = sum, overflow|(xs[i]^sum)&(y^sum)
		}
	}
	if overflow < 0 {
		failOverflows(f, addChecked)
	}
}

func subtractInts(f *Frame) {
	a, b := f.Args[0], f.Args[1]
	out, overflow := f.Ints(), int64(0)
	switch {
	case b.IsConstant():
		y := b.Ints[0]
		for i, x := range a.Ints[:len(out)] {
			out[i], overflow = x-y, overflow|(x^y)&(x^(x-y))
		}
	case a.IsConstant():
		x := a.Ints[0]
		for i, y := range b.Ints[:len(out)] {
			out[i], overflow = x-y, overflow|(x^y)&(x^(x-y))
		}
	default:
		ys := b.Ints[:len(out)]
		for i, x := range a.Ints[:len(out)] {
			y := ys[i]
			out[i], overflow = x-y, overflow|(x^y)&(x^(x-y))
		}
	}
	if overflow < 0 {
		failOverflows(f, subtractChecked)
	}
}

// multiplyInts gathers the bits of each side's magnitudes. If their lengths sum to 62 or less, no product overflowed.
func multiplyInts(f *Frame) {
	a, b := constantLast(f)
	out := f.Ints()
	xs := a.Ints[:len(out)]
	var xBits, yBits int64
	if b.IsConstant() {
		y := b.Ints[0]
		yBits = y ^ y>>63
		for i, x := range xs {
			out[i], xBits = x*y, xBits|(x^x>>63)
		}
	} else {
		for i, y := range b.Ints[:len(out)] {
			x := xs[i]
			out[i], xBits, yBits = x*y, xBits|(x^x>>63), yBits|(y^y>>63)
		}
	}
	if bits.Len64(uint64(xBits))+bits.Len64(uint64(yBits)) > 62 {
		failOverflows(f, multiplyChecked)
	}
}

func divideInts(f *Frame) {
	a, b, out := f.Args[0], f.Args[1], f.Ints()
	for i := range out {
		switch x, y := a.Ints[i&a.Mask], b.Ints[i&b.Mask]; {
		case y == 0:
			f.fail(i, errDivisionByZero)
		case y == -1 && x == math.MinInt64:
			f.fail(i, errOverflow)
		default:
			out[i] = x / y
		}
	}
}

func modInts(f *Frame) {
	a, b, out := f.Args[0], f.Args[1], f.Ints()
	if b.IsConstant() && b.Ints[0] > 1 && b.Ints[0] <= math.MaxUint32 {
		modConstant(out, a.Ints[:len(out)], b.Ints[0])
		return
	}
	for i := range out {
		if y := b.Ints[i&b.Mask]; y != 0 {
			out[i] = a.Ints[i&a.Mask] % y
		} else {
			f.fail(i, errDivisionByZero)
		}
	}
}

// modConstant takes the remainder of 32-bit numbers with two multiplications instead of a division:
// the low half of x × 2^64/y is the fraction of x/y, and that times y is the remainder.
func modConstant(out, xs []int64, y int64) {
	inverse := math.MaxUint64/uint64(y) + 1
	for i, x := range xs {
		if uint64(x) > math.MaxUint32 {
			out[i] = x % y
			continue
		}
		remainder, _ := bits.Mul64(inverse*uint64(x), uint64(y))
		out[i] = int64(remainder)
	}
}

func addFloats(f *Frame)      { applyToFloats(f, simd.Plus) }
func subtractFloats(f *Frame) { applyToFloats(f, simd.Minus) }
func multiplyFloats(f *Frame) { applyToFloats(f, simd.Times) }
func divideFloats(f *Frame)   { applyToFloats(f, simd.Over) }

func applyToFloats(f *Frame, op simd.Operation) {
	simd.Apply(op, f.floats(), f.Args[0].Floats, f.Args[1].Floats)
}

func roundFloats(up bool) Kernel {
	return func(f *Frame) { simd.Round(f.floats(), f.Args[0].Floats, up) }
}

func modFloats(f *Frame) {
	a, b, out := f.Args[0], f.Args[1], f.floats()
	for i := range out {
		out[i] = math.Mod(a.Floats[i&a.Mask], b.Floats[i&b.Mask])
	}
}

// mapFloats returns a kernel that applies a function to its first argument.
func mapFloats(apply func(float64) float64) Kernel {
	return func(f *Frame) {
		out := f.floats()
		for i, x := range f.Args[0].Floats[:len(out)] {
			out[i] = apply(x)
		}
	}
}
