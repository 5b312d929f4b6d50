package column

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// shapeSize is the length of the buffer that holds a slope and a step.
const shapeSize = 12

// A packing is integers on their way into a chunk. Each method narrows them further, if it can.
// Throughout, a row's value is base + step × (its number - least + its point on the slope).
type packing struct {
	numbers     []int64 // the caller's, or in scratch
	least, most int64   // of numbers
	base, slope int64
	step        uint32
	roomy       bool // take a width of 8, 16, 32 or 64, which is quicker to write

	scratch, spare []int64
	floats         []float64
}

var packings = sync.Pool{New: func() any { return new(packing) }}

func newPacking() *packing { return packings.Get().(*packing) }

func (p *packing) release() {
	p.numbers, p.roomy = nil, false
	packings.Put(p)
}

func encodeInts(dst []byte, h header, v *vector.Vector, effort Effort) []byte {
	p := newPacking()
	defer p.release()
	values, nulls := v.Ints, v.NullCount()
	if nulls > 0 {
		p.scratch = withoutNulls(p.scratch, values, v.Nulls)
		values = p.scratch
	}
	p.start(values)
	if h.rows > 1 && (nulls == h.rows || nulls == 0 && p.least == p.most) {
		return encodeConstant(dst, h, v)
	}
	if p.roomy = effort == Quick; !p.roomy {
		p.divide()
		p.tilt()
	}
	return p.append(dst, h.typ, v)
}

// withoutNulls returns a copy of values in which the first that is present, or else 0, stands in for each null.
func withoutNulls[T int64 | float64](scratch, values []T, nulls []bool) []T {
	var filler [1]T
	if first := slices.Index(nulls, false); first >= 0 {
		filler[0] = values[first]
	}
	out := vector.Resize(scratch, len(values))
	from, to, fill := asWords(values), asWords(out), asWords(filler[:])[0]
	for i, null := range nulls {
		to[i] = from[i] ^ (from[i]^fill)&-bit(null)
	}
	return out
}

func (p *packing) start(values []int64) {
	p.numbers, p.least, p.most, p.step, p.slope = values, 0, 0, 1, 0
	if len(values) > 0 {
		p.least, p.most = simd.MinMax(values)
	}
	p.base = p.least
}

func (p *packing) width() uint {
	width := simd.WidthFor(uint64(p.most - p.least))
	if p.roomy {
		return 1 << bits.Len(max(width, 8)-1)
	}
	return width
}

// divide takes out what all distances have in common, such as the 1,000 of milliseconds kept as microseconds.
func (p *packing) divide() {
	step := uint64(p.most - p.least)
	if step <= 1 || p.width() == 64 {
		return
	}
	by := newDivisor(step)
	for _, x := range p.numbers {
		if distance := uint64(x - p.least); by.quotient(distance) > by.limit {
			for distance != 0 {
				step, distance = distance, step%distance
			}
			if step == 1 {
				return
			}
			by = newDivisor(step)
		}
	}
	for step > math.MaxUint32 && step%2 == 0 {
		step /= 2
	}
	if step > math.MaxUint32 {
		return
	}
	by, p.scratch = newDivisor(step), vector.Resize(p.scratch, len(p.numbers))
	quotients, least := p.scratch, p.least
	for i, x := range p.numbers {
		quotients[i] = int64(by.quotient(uint64(x - least)))
	}
	p.numbers, p.least, p.most, p.step = quotients, 0, (p.most-p.least)/int64(step), uint32(step)
}

// A divisor divides its multiples by multiplying with its inverse modulo 2^64. Other numbers come out above limit.
type divisor struct {
	inverse, limit uint64
	twos           int
}

func newDivisor(d uint64) divisor {
	twos := bits.TrailingZeros64(d)
	odd := d >> twos
	inverse := odd
	for range 5 { // Newton's step doubles the correct bits, of which there are three at first
		inverse *= 2 - odd*inverse
	}
	return divisor{inverse, math.MaxUint64 / d, twos}
}

func (d divisor) quotient(x uint64) uint64 { return bits.RotateLeft64(x*d.inverse, -d.twos) }

// tilt takes out the line from the first number to the last, if the others lie near it, as ids and times do.
func (p *packing) tilt() {
	const (
		samples    = 32
		widest     = 62 - slopeBits
		worthwhile = 3 // bits a row; a slope makes reading slower, and filters decode
	)
	rows, width := len(p.numbers), p.width()
	if rows < 2*samples || width > widest {
		return
	}
	slope, origin := (p.numbers[rows-1]-p.numbers[0])<<slopeBits/int64(rows-1), p.least
	saves := func(residuals []int64) (least, most int64, ok bool) {
		least, most = simd.MinMax(residuals)
		return least, most, simd.WidthFor(uint64(most-least))+worthwhile <= width
	}
	p.spare = vector.Resize(p.spare, rows)
	residuals := p.spare
	for i := range samples {
		row := i * rows / samples
		residuals[i] = p.numbers[row] - origin - int64(row)*slope>>slopeBits
	}
	if _, _, ok := saves(residuals[:samples]); !ok {
		return
	}
	for row, x := range p.numbers {
		residuals[row] = x - origin - int64(row)*slope>>slopeBits
	}
	if least, most, ok := saves(residuals); ok {
		p.numbers, p.least, p.most, p.slope = residuals, least, most, slope
		p.base += int64(p.step) * least
	}
}

// append writes a packed chunk with the nulls of v.
func (p *packing) append(dst []byte, t vector.Type, v *vector.Vector) []byte {
	h, least := header{typ: t, encoding: packedEncoding, width: int(p.width()), rows: len(p.numbers), base: p.base}, p.least
	if h.width == 64 {
		h.base, least = 0, 0
	}
	w := beginChunk(dst, h)
	w.buffer(appendValidity(w.out, v))
	w.buffer(appendPacked(w.out, p.numbers, least, uint(h.width)))
	shape := w.out
	if p.slope != 0 || p.step != 1 {
		shape = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(shape, uint64(p.slope)), p.step)
	}
	w.buffer(shape)
	return w.out
}

func appendPacked[T uint16 | int64](dst []byte, values []T, base T, width uint) []byte {
	dst, packed := extend[uint8](dst, simd.PackedSize(len(values), width))
	simd.Pack(packed, values, base, width)
	return dst
}
