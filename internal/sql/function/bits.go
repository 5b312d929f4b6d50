package function

import (
	"fmt"
	"math/bits"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Bits,
	bitFunction("bitAnd", "`a & b`: the bits that both have. Two INTs give an INT, and other integers a LONG.", Example{"bitAnd(6, 10)", "2"},
		func(a, b, _ int64) (int64, bool) { return a & b, true }, "a", "b"),
	bitFunction("bitOr", "`a | b`: the bits that either has.", Example{"bitOr(6, 10)", "14"},
		func(a, b, _ int64) (int64, bool) { return a | b, true }, "a", "b"),
	bitFunction("bitXor", "`a ^ b`: the bits that just one has.", Example{"bitXor(6, 10)", "12"},
		func(a, b, _ int64) (int64, bool) { return a ^ b, true }, "a", "b"),
	bitFunction("bitNot", "Every bit inverted.", Example{"bitNot(6)", "-7"},
		func(x, _, _ int64) (int64, bool) { return ^x, true }, "x"),
	bitFunction("bitShiftLeft",
		"`x << n`: `x` times 2 to the `n`, in the type of `x`; overflow is an error. As in Java, `n` is taken modulo 64.",
		Example{"bitShiftLeft(6, 1)", "12"}, shiftLeft, "x", shiftCount),
	bitFunction("bitShiftRight", "`x >> n`, keeping the sign. As in Java, a right shift takes `n` modulo 32 for an INT, and 64 for a LONG.", Example{"bitShiftRight(-8, 2)", "-2"},
		func(x, n, width int64) (int64, bool) { return x >> (n & (width - 1)), true }, "x", shiftCount),
	bitFunction("bitShiftRightUnsigned", "Shifted right, with zeros coming in.", Example{"bitShiftRightUnsigned(-8, 28)", "15"},
		shiftRightUnsigned, "x", shiftCount).also("bitShiftRightLogical"),
	&Scalar{
		Name: "bitMask", Doc: "The LONG with only bit `n` set, counted from the lowest as 0. Outside 0 to 63 it is 0.", Example: Example{"bitMask(3)", "8"},
		Forms: []Form{{Params: []Param{long("n")}, Result: vector.Long, Run: mapInts(0, func(n int64) int64 { return 1 << uint64(n) })}},
	},
	&Scalar{
		Name: "bitExtract", Aliases: []string{"extractBit"}, Doc: "Bit `n` of `x`, or 0 if it has no such bit.", Example: Example{"bitExtract(10, 1)", "1"},
		Forms: []Form{rowForm(vector.Int, func(f *Frame) error { return f.putInt(int64(f.unsigned(0) >> uint64(f.int(1)) & 1)) }, long("x"), long("n"))},
	},
	&Scalar{
		Name: "bitCount", Doc: "How many bits are set.", Example: Example{"bitCount(-1)", "32"},
		Forms: []Form{rowForm(vector.Int, func(f *Frame) error { return f.putInt(int64(bits.OnesCount64(f.unsigned(0)))) }, long("x"))},
	},
)

// shiftCount names the parameter that has no say in the result's type.
const shiftCount = "n"

func bitFunction(name, doc string, example Example, apply func(a, b, width int64) (int64, bool), params ...string) *Scalar {
	form := Form{Refine: refineBits, Run: func(f *Frame) {
		a, b, out, width := f.Args[0], f.Args[len(f.Args)-1], f.Ints(), widthOf(f.Out.Type)
		for i := range out {
			var fits bool
			if out[i], fits = apply(a.Ints[i&a.Mask], b.Ints[i&b.Mask], width); !fits {
				f.fail(i, errOverflow)
			}
		}
	}}
	for _, p := range params {
		form.Params = append(form.Params, long(p))
	}
	return &Scalar{Name: name, Doc: doc, Example: example, Forms: []Form{form}}
}

func refineBits(form *Form, args []Argument) error {
	form.Result = vector.Int
	for i, arg := range args {
		switch t := arg.Type; {
		case t.IsNumeric() && !t.IsInteger():
			return fmt.Errorf("%s is not an integer type", t)
		case t != vector.Int && t != vector.Null && form.Params[i].Name != shiftCount:
			form.Result = vector.Long
		}
	}
	return nil
}

func widthOf(t vector.Type) int64 { return 64 >> Bit(t == vector.Int) }

// unsigned returns the 32 or 64 bits of an argument.
func (f *Frame) unsigned(arg int) uint64 {
	unused := 64 - widthOf(f.Args[arg].Type)
	return uint64(f.int(arg)) << unused >> unused
}

func shiftLeft(x, n, width int64) (int64, bool) {
	n &= 63
	unused := 64 - width
	return x << n, x<<(n+unused)>>(n+unused) == x
}

func shiftRightUnsigned(x, n, width int64) (int64, bool) {
	if width == 32 {
		return int64(int32(uint32(x) >> (n & 31))), true
	}
	return int64(uint64(x) >> (n & 63)), true
}
