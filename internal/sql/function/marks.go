package function

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/gamay-db/gamay/internal/vector"
)

// Marks are a bool for each row. These functions take eight at a time, as the bytes of a word.

const allMarked = 0x0101010101010101

func bytesOf(marks []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(marks))), len(marks)) //nolint:gosec // a bool is a byte
}

// AllMarked reports whether every row has a mark.
func AllMarked(marks []bool) bool { return bytes.IndexByte(bytesOf(marks), 0) < 0 }

// AnyMarked reports whether some row has a mark.
func AnyMarked(marks []bool) bool { return bytes.IndexByte(bytesOf(marks), 1) >= 0 }

// AddMarks marks the rows that more does.
func AddMarks(marks, more []bool) { mergeMarks(marks, more, 0) }

// AddUnmarked marks the rows that more does not.
func AddUnmarked(marks, more []bool) { mergeMarks(marks, more, allMarked) }

func mergeMarks(marks, more []bool, flip uint64) {
	to, from := bytesOf(marks), bytesOf(more[:len(marks)])
	for ; len(to) >= 8 && len(from) >= 8; to, from = to[8:], from[8:] {
		binary.LittleEndian.PutUint64(to, binary.LittleEndian.Uint64(to)|(binary.LittleEndian.Uint64(from)^flip))
	}
	for i := range to {
		to[i] |= from[i] ^ byte(flip)
	}
}

type eightPlaces struct {
	pairs [4]uint64 // two places in each
	count int
}

// unmarkedOfEight has, for each eight marks as bits, the places of those that are not set, and how many they are.
var unmarkedOfEight = func() (table [256]eightPlaces) {
	for marks := range table {
		for place := range 8 {
			if entry := &table[marks]; marks>>place&1 == 0 {
				entry.pairs[entry.count/2] |= uint64(place) << (entry.count % 2 * 32)
				entry.count++
			}
		}
	}
	return table
}()

// UnmarkedRows lists the rows without a mark, in buffer's memory.
func UnmarkedRows(buffer []uint32, marks []bool) []uint32 {
	rows, from, n, row := vector.Resize(buffer, len(marks)), bytesOf(marks), 0, 0
	for ; row+8 <= len(from); row += 8 {
		entry := &unmarkedOfEight[binary.LittleEndian.Uint64(from[row:])*0x0102040810204080>>56]
		out, first := (*[8]uint32)(rows[n:]), uint64(row)*(1<<32+1)
		a, b, c, d := entry.pairs[0]+first, entry.pairs[1]+first, entry.pairs[2]+first, entry.pairs[3]+first
		out[0], out[1], out[2], out[3] = uint32(a), uint32(a>>32), uint32(b), uint32(b>>32)
		out[4], out[5], out[6], out[7] = uint32(c), uint32(c>>32), uint32(d), uint32(d>>32)
		n += entry.count
	}
	for ; row < len(from); row++ {
		rows[n] = uint32(row)
		n += int(from[row] ^ 1)
	}
	return rows[:n]
}
