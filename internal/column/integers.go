package column

import (
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

// slopeBits is how many bits of a slope are its fraction.
const slopeBits = 16

// integers are packed values or codes. A row's value is base + step × (its packed number + its point on the slope),
// so any row can be read on its own.
type integers struct {
	simd.Packed
	base  int64
	step  uint32
	slope int64
	plain []int64 // the values themselves, if they are 64 bits wide
}

func plainIntegers(values []int64) *integers {
	return &integers{Packed: simd.Packed{Data: arrow.GetBytes(values), Width: 64}, step: 1, plain: values}
}

func (n *integers) at(row int) int64 {
	return n.base + int64(n.step)*(int64(n.At(row))+int64(row)*n.slope>>slopeBits)
}

// unpack returns the packed numbers of some rows, in scratch's memory if that is enough.
func unpack[T uint32 | uint64](scratch []T, p simd.Packed, rows Rows) []T {
	dst := vector.Resize(scratch, rows.count+simd.Slack)
	switch {
	case p.Width == 0:
		clear(dst)
	case rows.mask != nil:
		simd.Select(dst, p, rows.from, rows.mask)
	case rows.picks != nil:
		simd.Gather(dst[:rows.count], p, rows.picks)
	default:
		simd.Unpack(dst[:rows.count], p, rows.from)
	}
	return dst[:rows.count]
}

// readInts returns rows in place if they are a plain run, else in the reader's memory.
func (r *Reader) readInts(n *integers, rows Rows) []int64 {
	if n.Width == 64 && rows.picks == nil {
		return n.plain[rows.from : rows.from+rows.count : rows.from+rows.count]
	}
	r.owned.Ints = vector.Resize(r.owned.Ints, rows.count+simd.Slack)
	values := r.owned.Ints[:rows.count]
	if n.Width <= 32 {
		r.narrow = unpack(r.narrow, n.Packed, rows)
		simd.Widen(values, r.narrow, n.base, n.step)
	} else if unpack(asWords(r.owned.Ints), n.Packed, rows); n.Width < 64 {
		simd.Stretch(values, n.base, n.step)
	}
	switch slope, step := n.slope, int64(n.step); {
	case slope == 0:
	case rows.picks == nil:
		point := int64(rows.from) * slope
		for i := range values {
			values[i] += step * (point >> slopeBits)
			point += slope
		}
	default:
		for i, row := range rows.picks[:len(values)] {
			values[i] += step * (int64(row) * slope >> slopeBits)
		}
	}
	return values
}

func asWords[T int64 | float64](values []T) []uint64 {
	return arrow.GetData[uint64](arrow.GetBytes(values))
}

func (n *integers) keepRange(mask Mask, least, most int64) {
	switch {
	case n.Width == 64:
		n.KeepRange(mask, uint64(least), uint64(most-least))
	case n.slope != 0:
		n.keepDecoded(mask, func(decoded *integers, strip Mask) { decoded.keepRange(strip, least, most) })
	case most < n.base:
		clear(mask)
	default: // move the range to where the packed numbers are
		from, to := uint64(0), min(uint64(most-n.base)/uint64(n.step), n.Max())
		if least > n.base {
			from = (uint64(least-n.base)-1)/uint64(n.step) + 1
		}
		n.keepPacked(mask, from, to)
	}
}

// keepPacked keeps the rows whose packed number is from one to another, which fits the width.
func (n *integers) keepPacked(mask Mask, from, to uint64) {
	if from > to {
		clear(mask)
	} else if to-from < n.Max() {
		n.KeepRange(mask, from, to-from)
	}
}

func (n *integers) keepMembers(mask Mask, least int64, members []uint64) {
	if n.slope != 0 || n.step != 1 {
		n.keepDecoded(mask, func(decoded *integers, strip Mask) { decoded.keepMembers(strip, least, members) })
		return
	}
	n.KeepMembers(mask, uint64(n.base-least), members)
}

var decoders = sync.Pool{New: func() any { return new(Reader) }}

// keepDecoded serves the tests that cannot be put in terms of the packed numbers.
func (n *integers) keepDecoded(mask Mask, keep func(decoded *integers, strip Mask)) {
	r := decoders.Get().(*Reader)
	defer decoders.Put(r)
	var decoded integers
	for first, strip := range mask.strips() {
		decoded = *plainIntegers(r.readInts(n, Run(first, first+strip.end())))
		keep(&decoded, strip)
	}
}
