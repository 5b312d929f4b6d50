package function

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/vector"
)

// randomDecimal favours what carries and borrows: runs of 9 and 0, halves, and the edges of 64 and 128 bits.
func randomDecimal(t *testing.T, r *rand.Rand) (decimal.Decimal, *vector.Vector) {
	var digits strings.Builder
	alphabet := []string{"0123456789", "0123456789", "9", "09", "059"}[r.IntN(5)]
	for range 1 + r.IntN([]int{3, 20, 42}[r.IntN(3)]) {
		digits.WriteByte(alphabet[r.IntN(len(alphabet))])
	}
	text := digits.String()
	if r.IntN(10) == 0 {
		text = []string{"18446744073709551615", "18446744073709551616", "34028236692093846346337460743176821145", "999999999999999"}[r.IntN(4)]
	}
	spread := []int{3, 25}[r.IntN(2)]
	v := vector.New(vector.Decimal)
	if err := v.AppendParsed(fmt.Sprintf("%s%se%d", "-"[:r.IntN(2)], text, r.IntN(2*spread)-spread)); err != nil {
		t.Fatal(err)
	}
	return vector.DecodeDecimal(v.Bytes(0)), v
}

// sameStored compares bytes, since grouping and joining rely on each number having one stored form.
func sameStored(got []byte, want decimal.Decimal) bool {
	stored, _ := vector.EncodeDecimal(nil, want)
	return string(got) == string(stored)
}

func TestWideDecimalsAgreeWithBigOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 6000 {
		a, x := randomDecimal(t, r)
		b, y := randomDecimal(t, r)
		if r.IntN(5) == 0 {
			y = &vector.Vector{Type: vector.Long, Ints: []int64{int64(r.Uint64()|1<<63*uint64(r.IntN(2))) >> r.IntN(64)}}
			b = decimal.NewFromInt(y.Ints[0])
		}
		for i, op := range []decimalOp{decimalAdd, decimalSubtract, decimalMultiply, decimalDivide, decimalMod} {
			if op.divides && b.IsZero() {
				continue
			}
			if got := run(perRow(op.compute), vector.Decimal, x, y).Out; !sameStored(got.Bytes(0), op.big(a, b)) {
				t.Fatalf("%s %c %s: got %s, want %s", a, "+-*/%"[i], b, got.Value(0), op.big(a, b))
			}
		}
		if got, exact := smallToDouble(x.Bytes(0)); exact && got != a.InexactFloat64() {
			t.Fatalf("%s as a double: got %v", a, got)
		}
		want := a.Shift(3).Floor()
		floor, whole, fits := DecimalFloor(x.Bytes(0), 3)
		if fits != want.BigInt().IsInt64() || fits && (floor != want.IntPart() || whole != want.Equal(a.Shift(3))) {
			t.Fatalf("floor of 1000 × %s: got %d, whole %t, fits %t", a, floor, whole, fits)
		}
	}
}

var plainRoundings = map[vector.Rounding]func(decimal.Decimal, int32) decimal.Decimal{
	vector.TowardsZero: decimal.Decimal.RoundDown, vector.Floor: decimal.Decimal.RoundFloor, vector.Ceiling: decimal.Decimal.RoundCeil,
	vector.HalfAwayFromZero: decimal.Decimal.Round,
	vector.HalfCeiling: func(d decimal.Decimal, places int32) decimal.Decimal {
		return d.Add(decimal.New(5, -places-1)).RoundFloor(places)
	},
}

func TestRoundingDigitsAgreesWithBigNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for range 3000 {
		d, v := randomDecimal(t, r)
		places := -d.Exponent() + 1 - r.Int32N([]int32{4, 30}[r.IntN(2)])
		x := d.InexactFloat64() * []float64{1, math.Pi}[r.IntN(2)]
		for way, plain := range plainRoundings {
			if got, err := vector.RoundDecimal(nil, v.Bytes(0), int64(places), way); err != nil || !sameStored(got, plain(d, places)) {
				t.Fatalf("%s to %d places, way %d: got %s, %v", d, places, way, vector.DecodeDecimal(got), err)
			}
			got := run(toScaleForms(way, long("scale"))[0].Run, vector.Double,
				&vector.Vector{Type: vector.Double, Floats: []float64{x}}, &vector.Vector{Type: vector.Long, Ints: []int64{int64(places)}})
			if want := plain(decimal.NewFromFloat(x), places).InexactFloat64(); got.Out.Floats[0] != want {
				t.Fatalf("%v to %d places, way %d: got %v, want %v", x, places, way, got.Out.Floats[0], want)
			}
		}
		if !sameStored(vector.NegateDecimal(nil, v.Bytes(0)), d.Neg()) || vector.DecimalSign(v.Bytes(0)) != d.Sign() {
			t.Fatalf("the opposite or the sign of %s is wrong", d)
		}
	}
}
