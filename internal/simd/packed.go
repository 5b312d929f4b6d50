package simd

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	wordBits = 64
	// Slack is how many elements past its result a kernel that selects by a mask may overwrite.
	Slack = wordBits
)

// Packed is unsigned integers of Width bits each, one after the other from the lowest bit of Data on.
// Width is one that WidthFor returns, and Data has PackedSize bytes.
type Packed struct {
	Data  []byte
	Width uint
}

// WidthFor returns the least width that holds numbers up to most. It passes over the few widths at which a value
// could straddle more bytes than a 32-bit or 64-bit lane has.
func WidthFor(most uint64) uint {
	switch width := uint(bits.Len64(most)); {
	case width == 27:
		return 28
	case width > 28 && width < 32:
		return 32
	case width > 56:
		return 64
	default:
		return width
	}
}

// PackedSize returns the bytes that n values take. It lets each be read with one 8-byte load.
func PackedSize(n int, width uint) int { return max(n-1, 0)*int(width)/8 + 8 }

// Pack fills dst, of PackedSize bytes, with each value's distance from base, which must fit the width.
func Pack[T uint16 | int64](dst []byte, values []T, base T, width uint) {
	switch width {
	case 8:
		narrow[uint8](dst, values, base)
	case 16:
		narrow[uint16](dst, values, base)
	case 32:
		narrow[uint32](dst, values, base)
	case 64:
		narrow[uint64](dst, values, base)
	default:
		packBits(dst, values, base, width)
	}
}

func narrow[N uint8 | uint16 | uint32 | uint64, T uint16 | int64](dst []byte, values []T, base T) {
	clear(dst[len(values)*int(unsafe.Sizeof(N(0))):])
	out := unsafe.Slice((*N)(unsafe.Pointer(&dst[0])), len(values))
	for i, x := range values {
		out[i] = N(x - base)
	}
}

// packBits stores eight bytes at each step and moves on by those that are full. A step takes two values if they fit.
func packBits[T uint16 | int64](dst []byte, values []T, base T, width uint) {
	clear(dst[len(dst)-8:])
	var word uint64
	var at, used uint
	put := func(x uint64, size uint) {
		word |= x << (used % wordBits)
		binary.LittleEndian.PutUint64(dst[at:], word)
		used += size
		at, word, used = at+used/8, word>>(used&56), used%8
	}
	for second := uint64(1) << width; width <= 28 && len(values) >= 2; values = values[2:] {
		put(uint64(values[0]-base)+uint64(values[1]-base)*second, 2*width)
	}
	for _, x := range values {
		put(uint64(x-base), width)
	}
}

// Max returns the greatest number that the width holds.
func (p Packed) Max() uint64 { return 1<<p.Width - 1 }

// At returns one value.
func (p Packed) At(i int) uint64 { return p.load(uint(i)*p.Width) & p.Max() }

// load returns the bits from a place on, with whatever follows the value above them.
func (p Packed) load(bit uint) uint64 { return binary.LittleEndian.Uint64(p.Data[bit/8:]) >> (bit % 8) }

// Gather sets dst to the values at some rows.
func Gather[T uint32 | uint64](dst []T, p Packed, rows []uint32) {
	keep := p.Max()
	for i, row := range rows[:len(dst)] {
		dst[i] = T(p.load(uint(row)*p.Width) & keep)
	}
}

// fullMask lets a run of rows go through the kernels for masks, which have a short way for a full word.
var fullMask = func() (mask [32]uint64) {
	for w := range mask {
		mask[w] = ^uint64(0)
	}
	return mask
}()

// Unpack sets dst to the values from a row on. T is uint32 for widths up to 32, and uint64 for the others.
func Unpack[T uint32 | uint64](dst []T, p Packed, from int) {
	for from%wordBits == 0 && len(dst) >= wordBits {
		_, n := selectFast(dst, p, from, fullMask[:min(len(fullMask), len(dst)/wordBits)])
		if n == 0 {
			break
		}
		dst, from = dst[n:], from+n
	}
	keep := p.Max()
	for i := range dst {
		dst[i] = T(p.load(uint(from+i)*p.Width) & keep)
	}
}

// Select writes the values of a mask's rows to dst, which has room for Slack more. The mask starts at row from,
// a multiple of 64. T is as for Unpack.
func Select[T uint32 | uint64](dst []T, p Packed, from int, mask []uint64) {
	_ = dst[Count(mask)+Slack-1]
	done, n := selectFast(dst, p, from, mask)
	for w := done; w < len(mask); w++ {
		for word := mask[w]; word != 0; word, n = word&(word-1), n+1 {
			dst[n] = T(p.At(from + w*wordBits + bits.TrailingZeros64(word)))
		}
	}
}
