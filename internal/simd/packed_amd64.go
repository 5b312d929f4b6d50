package simd

import "math/bits"

// Eight packed values fill Width whole bytes. An unpacker says how to spread such a group over the lanes of one
// register, or of two if the values are wider than 32 bits. Each half of a register is a 16-byte load of its own.
type unpacker struct {
	shuffle [2][32]byte // the source of each byte
	shift   [2][32]byte // for each lane, the bits below its value
	keep    uint64      // a value's bits, in every lane
	width   uint64
	starts  [4]uint64 // of each load in the group
}

var unpackers = func() (all [wordBits + 1]unpacker) {
	for width := range all {
		u, laneBytes := &all[width], 8
		u.width, u.keep = uint64(width), 1<<width-1
		if width <= 32 {
			laneBytes, u.keep = 4, u.keep<<32|u.keep
		}
		perLoad := 16 / laneBytes
		for value := range 8 {
			load, place := value/perLoad, value*laneBytes
			start := load * perLoad * width / 8
			u.starts[load], u.shift[place/32][place%32] = uint64(start), byte(value*width%8)
			for i := range laneBytes {
				u.shuffle[place/32][place%32+i] = byte(value*width/8 - start + i)
			}
		}
	}
	return all
}()

// narrowPlaces lists the set bits of each byte. widePlaces does so for four bits, as pairs of 32-bit lanes.
var narrowPlaces, widePlaces = func() (narrow [256][8]uint32, wide [16][8]uint32) {
	for b := range narrow {
		for n, rest := 0, uint(b); rest != 0; n, rest = n+1, rest&(rest-1) {
			place := uint32(bits.TrailingZeros(rest))
			if narrow[b][n] = place; b < len(wide) {
				wide[b][2*n], wide[b][2*n+1] = 2*place, 2*place+1
			}
		}
	}
	return narrow, wide
}()

// wholeWords returns how many of a mask's words, from a row on, have all their loads inside the data.
func (p Packed) wholeWords(from int, mask []uint64) int {
	const loadBytes = 16
	room := len(p.Data) - from/8*int(p.Width) - loadBytes
	if !useAVX2 || p.Width == 0 || room <= 0 {
		return 0
	}
	return min(len(mask), room/(8*int(p.Width)))
}

func selectFast[T uint32 | uint64](dst []T, p Packed, from int, mask []uint64) (words, n int) {
	if words = p.wholeWords(from, mask); words == 0 {
		return 0, 0
	}
	data, u := &p.Data[from/8*int(p.Width)], &unpackers[p.Width]
	if p.Width <= 32 {
		return words, selectNarrowAVX2(&mask[0], words, data, u, any(&dst[0]).(*uint32), &narrowPlaces)
	}
	return words, selectWideAVX2(&mask[0], words, data, u, any(&dst[0]).(*uint64), &widePlaces)
}

func keepRangeFast(p Packed, mask []uint64, least, span uint64) int {
	words := p.wholeWords(0, mask)
	switch {
	case words == 0:
	case p.Width <= 32: // flipping the top bits lets a signed comparison do for an unsigned one
		keepNarrowAVX2(&mask[0], words, &p.Data[0], &unpackers[p.Width], uint32(least)^1<<31, uint32(span)^1<<31)
	default:
		keepWideAVX2(&mask[0], words, &p.Data[0], &unpackers[p.Width], least^1<<63, span^1<<63)
	}
	return words
}

func keepMembersFast(p Packed, mask []uint64, shift uint64, members []uint64) int {
	const (
		laneRoom    = 1 << 30 // sums of numbers below it do not wrap around in a lane
		rowsPerWord = 16      // with fewer, testing only the wanted rows beats gathering for all
	)
	words, places := p.wholeWords(0, mask), uint64(len(members))*wordBits
	switch {
	case words == 0:
	case p.Width <= 8:
		var set [4]uint64
		for x := range p.Max() + 1 {
			at := min(x+shift, places-1)
			set[x/wordBits] |= members[at/wordBits] >> (at % wordBits) & 1 << (x % wordBits)
		}
		keepSmallSetAVX2(&mask[0], words, &p.Data[0], &unpackers[p.Width], &set)
	case p.Max() < laneRoom && shift+laneRoom < 2*laneRoom && places < laneRoom && Count(mask) >= rowsPerWord*len(mask):
		keepMembersAVX2(&mask[0], words, &p.Data[0], &unpackers[p.Width], &members[0], uint32(shift), uint32(places-1))
	default:
		return 0
	}
	return words
}

//go:noescape
func selectNarrowAVX2(mask *uint64, words int, data *byte, u *unpacker, dst *uint32, places *[256][8]uint32) int

//go:noescape
func selectWideAVX2(mask *uint64, words int, data *byte, u *unpacker, dst *uint64, places *[16][8]uint32) int

//go:noescape
func keepNarrowAVX2(mask *uint64, words int, data *byte, u *unpacker, least, span uint32)

//go:noescape
func keepWideAVX2(mask *uint64, words int, data *byte, u *unpacker, least, span uint64)

//go:noescape
func keepSmallSetAVX2(mask *uint64, words int, data *byte, u *unpacker, set *[4]uint64)

//go:noescape
func keepMembersAVX2(mask *uint64, words int, data *byte, u *unpacker, members *uint64, shift, last uint32)
