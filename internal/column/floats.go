package column

import (
	"math"
	"sort"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// floats are the forms that a column of the float class takes.
type floats interface {
	at(row int) float64
	// read returns rows in place if it can, else in the reader's memory.
	read(r *Reader, rows Rows) []float64
	keepRange(mask Mask, least, most float64)
}

type doubles []float64

func (f doubles) at(row int) float64 { return f[row] }

func (f doubles) read(r *Reader, rows Rows) []float64 {
	if rows.picks == nil {
		return f[rows.from : rows.from+rows.count : rows.from+rows.count]
	}
	r.owned.Floats = vector.Resize(r.owned.Floats, rows.count+simd.Slack)
	unpack(asWords(r.owned.Floats), simd.Packed{Data: arrow.GetBytes(f), Width: 64}, rows)
	return r.owned.Floats[:rows.count]
}

func (f doubles) keepRange(mask Mask, least, most float64) { simd.KeepFloats(mask, f, least, most) }

type singles []float32

func (f singles) at(row int) float64 { return float64(f[row]) }

func (f singles) read(r *Reader, rows Rows) []float64 {
	r.owned.Floats = vector.Resize(r.owned.Floats, rows.count)
	values := r.owned.Floats
	if rows.picks == nil {
		for i, x := range f[rows.from:][:len(values)] {
			values[i] = float64(x)
		}
		return values
	}
	for i, row := range rows.picks[:len(values)] {
		values[i] = float64(f[row])
	}
	return values
}

func (f singles) keepRange(mask Mask, least, most float64) { simd.KeepFloats(mask, f, least, most) }

// scaled are doubles that are short decimals, such as prices: each is an integer divided by a power of ten.
// The integers have no slope and are at most 32 bits wide.
type scaled struct {
	units   *integers
	divisor float64
}

func (f scaled) at(row int) float64 { return float64(f.units.at(row)) / f.divisor }

func (f scaled) read(r *Reader, rows Rows) []float64 {
	r.narrow, r.owned.Floats = unpack(r.narrow, f.units.Packed, rows), vector.Resize(r.owned.Floats, rows.count)
	simd.Divide(r.owned.Floats, r.narrow, f.units.base, f.units.step, f.divisor)
	return r.owned.Floats
}

// keepRange searches for the packed numbers at which the range starts and ends, so no rounding needs thought.
func (f scaled) keepRange(mask Mask, least, most float64) {
	first := func(test func(float64) bool) uint64 {
		return uint64(sort.Search(int(f.units.Max()+1), func(packed int) bool {
			return test(float64(f.units.base+int64(f.units.step)*int64(packed)) / f.divisor)
		}))
	}
	from, end := first(func(x float64) bool { return x >= least }), first(func(x float64) bool { return x > most })
	if end == 0 {
		clear(mask)
		return
	}
	f.units.keepPacked(mask, from, end-1)
}

const (
	mostPlaces = 15
	mostUnits  = 1 << 51
)

func encodeFloats(dst []byte, h header, v *vector.Vector, effort Effort) []byte {
	if h.rows > 1 && v.NullCount() == h.rows {
		return encodeConstant(dst, h, v)
	}
	if effort != Quick && v.Type == vector.Double && h.rows > 1 {
		if out, ok := encodeScaled(dst, h, v); ok {
			return out
		}
	}
	h.encoding, h.width = floatEncoding, 64
	appendValues := appendFloats[float64]
	if v.Type == vector.Float {
		h.width, appendValues = 32, appendFloats[float32]
	}
	w := beginChunk(dst, h)
	w.buffer(appendValidity(w.out, v))
	w.buffer(appendValues(w.out, v))
	return w.out
}

func appendFloats[T float32 | float64](dst []byte, v *vector.Vector) []byte {
	dst, values := extend[T](dst, len(v.Floats))
	for i, x := range v.Floats {
		values[i] = T(x)
	}
	for i, null := range v.Nulls {
		if null { // a chunk's bytes depend on its values alone
			values[i] = 0
		}
	}
	return dst
}

func encodeScaled(dst []byte, h header, v *vector.Vector) ([]byte, bool) {
	p := newPacking()
	defer p.release()
	p.scratch = vector.Resize(p.scratch, h.rows)
	values := v.Floats
	if len(v.Nulls) > 0 {
		p.floats = withoutNulls(p.floats, values, v.Nulls)
		values = p.floats
	}
	for !toUnits(p.scratch, values, math.Pow10(h.width)) {
		if h.width++; h.width > mostPlaces {
			return nil, false
		}
	}
	p.start(p.scratch)
	if p.divide(); p.width() > 32 {
		return nil, false
	}
	h.encoding = scaledEncoding
	w := beginChunk(dst, h)
	w.buffer(p.append(w.out, vector.Long, v))
	return w.out, true
}

// toUnits multiplies values by scale, and reports whether dividing gives each back bit for bit.
func toUnits(units []int64, values []float64, scale float64) bool {
	for i, x := range values[:len(units)] {
		rounded := math.RoundToEven(x * scale)
		if !(math.Abs(rounded) < mostUnits) || rounded/scale != x || math.Float64bits(x) == 1<<63 {
			return false
		}
		units[i] = int64(rounded)
	}
	return true
}
