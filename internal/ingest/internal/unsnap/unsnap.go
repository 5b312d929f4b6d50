package unsnap

import (
	"bytes"
	"encoding/binary"
)

const (
	stride = 16
	slack  = 4 * stride

	// Java's producer writes a magic number and two versions, and then blocks that each follow their length.
	javaMagic       = "\x82SNAPPY\x00"
	javaHeaderBytes = 16
)

// Decode writes to the start of room, and may overwrite all of it. It reports false if src is malformed, or if room
// is not somewhat longer than the result.
func Decode(room, src []byte) (n int, ok bool) {
	if len(src) <= javaHeaderBytes || !bytes.HasPrefix(src, []byte(javaMagic)) {
		return decodeBlock(room, src)
	}
	for src = src[javaHeaderBytes:]; len(src) > 0; {
		if len(src) < 4 || int64(binary.BigEndian.Uint32(src)) > int64(len(src)-4) {
			return 0, false
		}
		end := 4 + int(binary.BigEndian.Uint32(src))
		size, ok := decodeBlock(room[n:], src[4:end])
		if !ok {
			return 0, false
		}
		n, src = n+size, src[end:]
	}
	return n, true
}

func decodeBlock(dst, src []byte) (d int, ok bool) {
	declared, s := binary.Uvarint(src)
	if s <= 0 || s > binary.MaxVarintLen32 || len(dst) < slack || declared > uint64(len(dst)-slack) {
		return 0, false
	}
	for size := int(declared); ; {
		if d, s = decodeShort(dst[:size+slack], src, d, s); s == len(src) || d > size {
			return d, d == size
		}
		if d, s = decodeElement(dst[:size], src, d, s); s < 0 {
			return 0, false
		}
	}
}

// The low bits of an element's first byte say what it is.
const (
	literal = iota
	nearCopy
	farCopy
	farthestCopy
)

// longestShort is the longest literal whose length is in its first byte. Some encoders cut copies at that length too.
const longestShort = 60

// An element is what a first byte says. A literal has the offset 0.
type element struct {
	operandMask  uint32 // of the bytes that follow, those of the offset
	highOffset   uint16
	length, size uint8 // of the output, and of a copy itself
}

var elements = func() (all [256]element) {
	for tag := range all {
		size := [...]uint8{literal: 1, nearCopy: 2, farCopy: 3, farthestCopy: 5}[tag&3]
		all[tag] = element{operandMask: 1<<(8*(size-1)) - 1, length: uint8(1 + tag>>2), size: size}
		if tag&3 == nearCopy {
			all[tag].highOffset, all[tag].length = uint16(tag>>5<<8), uint8(4+tag>>2&7)
		}
	}
	return all
}()

// decodeShort decodes from src[s:] to dst[d:] for as long as elements are of the common kinds, and not near an end.
func decodeShort(dst, src []byte, d, s int) (int, int) {
	for s+1+slack <= len(src) && d+slack <= len(dst) {
		word := binary.LittleEndian.Uint64(src[s : s+8])
		e := &elements[byte(word)]
		from, length := d-int(word>>8&uint64(e.operandMask)|uint64(e.highOffset)), int(e.length)
		switch {
		case word&3 == literal && length <= longestShort:
			move((*[slack]byte)(dst[d:d+slack]), (*[slack]byte)(src[s+1:s+1+slack]))
			d, s = d+length, s+1+length
		case from < 0 || from > d-stride:
			return d, s
		case length < longestShort || from > d-2*slack:
			move((*[slack]byte)(dst[d:d+slack]), (*[slack]byte)(dst[from:from+slack]))
			d, s = d+length, s+int(e.size)
		default: // a long match is a run of equal elements, and one copy does for as many as do not overlap
			size, most := int(e.size), min(d-from, len(dst)-d)
			mask, total := uint64(1)<<(8*size&63)-1, length
			for s += size; s+8 <= len(src) && total+length <= most && (binary.LittleEndian.Uint64(src[s:s+8])^word)&mask == 0; s += size {
				total += length
			}
			d += copy(dst[d:d+total], dst[from:])
		}
	}
	return d, s
}

// move goes forward, so that a source which is at least a stride behind repeats as Snappy wants.
func move(to, from *[slack]byte) {
	type part = [stride]byte
	*(*part)(to[:]) = part(from[:])
	*(*part)(to[stride:]) = part(from[stride:])
	*(*part)(to[2*stride:]) = part(from[2*stride:])
	*(*part)(to[3*stride:]) = part(from[3*stride:])
}

// decodeElement decodes one element of any kind. It returns a negative s for one that is malformed.
func decodeElement(dst, src []byte, d, s int) (int, int) {
	tag := uint64(src[s])
	length, operandBytes := 1+tag>>2, [...]int{nearCopy: 1, farCopy: 2, farthestCopy: 4}[tag&3]
	if tag&3 == literal && length > longestShort {
		operandBytes = int(length - longestShort)
	}
	if s += 1 + operandBytes; s > len(src) {
		return d, -1
	}
	var operand uint64
	for i, b := range src[s-operandBytes : s] {
		operand |= uint64(b) << (8 * i)
	}
	switch tag & 3 {
	case literal:
		if operandBytes > 0 {
			length = 1 + operand
		}
		if length > uint64(min(len(src)-s, len(dst)-d)) {
			return d, -1
		}
		return d + copy(dst[d:], src[s:s+int(length)]), s + int(length)
	case nearCopy:
		length, operand = 4+tag>>2&7, tag>>5<<8|operand
	}
	if operand == 0 || operand > uint64(d) || length > uint64(len(dst)-d) {
		return d, -1
	}
	for from, end := d-int(operand), d+int(length); d < end; {
		d += copy(dst[d:end], dst[from:d])
	}
	return d, s
}
