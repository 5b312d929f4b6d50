// Package vectortest makes seeded random vectors for property tests.
package vectortest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// Types lists every scalar type that a table can store, and some lists.
var Types = []vector.Type{
	vector.Bool, vector.Int, vector.Long, vector.Timestamp, vector.Float, vector.Double, vector.Decimal,
	vector.String, vector.JSON, vector.Bytes, vector.UUID, vector.ListOf(vector.Int), vector.ListOf(vector.String),
}

// Random returns a flat vector whose number of distinct values, spread and share of nulls are random too,
// so that a few dozen calls reach every encoding and fast path.
func Random(r *rand.Rand, t vector.Type, rows int) *vector.Vector {
	distinct := Pick(r, 1, 2, 7, 300, 70_000, math.MaxInt32)
	shape := shape{
		step:    Pick[int64](r, 1, 1, 1000, 1<<40),
		origin:  Pick[int64](r, 0, -3, 1_700_000_000_000, math.MinInt64, math.MaxInt64-5),
		padding: strings.Repeat("é ", Pick(r, 0, 0, 0, 70)),
	}
	nulls := Pick(r, 0, 0, 0.1, 0.9, 1)
	v := vector.New(t)
	for range rows {
		v.AppendValue(shape.value(t, r.IntN(distinct)))
		if r.Float64() < nulls {
			v.SetNull(v.Len() - 1) // the value stays underneath, where nothing may depend on it
		}
	}
	return v
}

// Coded returns the rows of a flat vector in dictionary form, with repeated and unused entries.
func Coded(r *rand.Rand, v *vector.Vector) *vector.Vector {
	coded := &vector.Vector{Type: v.Type, Dict: Random(r, v.Type, 3)}
	known := map[string]uint32{}
	for i := range v.Len() {
		text := v.Value(i).String()
		if _, ok := known[text]; !ok || r.IntN(50) == 0 {
			known[text] = uint32(coded.Dict.Len())
			coded.Dict.AppendRow(v, i)
		}
		coded.Codes = append(coded.Codes, known[text])
	}
	return coded
}

// Texts returns every row as text, for comparing vectors of any form.
func Texts(v *vector.Vector) []string {
	texts := make([]string, v.Len())
	for i := range texts {
		texts[i] = string(v.FormatJSON(nil, i))
	}
	return texts
}

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

type shape struct {
	origin, step int64
	padding      string
}

// value returns the n'th value of the type.
func (s shape) value(t vector.Type, n int) vector.Value {
	x := vector.Value{Type: t}
	spread := s.origin + int64(n)*s.step
	switch t {
	case vector.Bool:
		x.Int = int64(n % 2)
	case vector.Int:
		x.Int = int64(int32(spread))
	case vector.Long, vector.Timestamp:
		x.Int = spread
	case vector.Float:
		x.Float = float64(float32(n-3) / 4)
	case vector.Double:
		x.Float = float64(n-3) / 8
	case vector.Decimal:
		stored, _ := vector.ParseDecimal(nil, fmt.Sprintf("%de-2", spread)) // always a number
		x.Text = string(stored)
	case vector.UUID:
		x.Text = fmt.Sprintf("%016x", n)
	case vector.JSON:
		x.Text = fmt.Sprintf(`{"n":%d,"pad":%q}`, n, s.padding)
	case vector.String, vector.Bytes:
		if n != 1 {
			x.Text = fmt.Sprint(n, s.padding)
		}
	default:
		for i := range n % 4 {
			x.Elems = append(x.Elems, s.value(t.Elem(), n+i))
		}
	}
	return x
}
