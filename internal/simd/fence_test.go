//go:build linux || darwin

package simd

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A fence is memory that an unreadable page follows, as one may follow a mapped file.
type fence []byte

func newFence(t *testing.T) fence {
	const room = 1 << 16
	memory, err := unix.Mmap(-1, 0, room+os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[room:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return memory[:room]
}

// last returns n zeros that end at the fence.
func last[T byte | bool | uint32 | uint64 | int64 | float64](f fence, n int) []T {
	tail := f[len(f)-n*int(unsafe.Sizeof(*new(T))):]
	clear(tail)
	return unsafe.Slice((*T)(unsafe.Pointer(&tail[0])), n)
}

// A kernel that reads or writes past a buffer ends this test with a fault.
func TestKernelsStayInsideTheirBuffers(t *testing.T) {
	in, out, bits := newFence(t), newFence(t), newFence(t)
	for rows := 1; rows <= 330; rows++ {
		for _, gap := range []int{rows + 1, 64, 2} {
			fresh := func() []uint64 {
				mask := last[uint64](bits, (rows+63)/64)
				copy(mask, maskOf(rows, func(row int) bool { return row%gap < gap-1 }))
				return mask
			}
			room := Count(fresh()) + Slack
			for length := range 65 {
				width := WidthFor(1<<length - 1)
				p := Packed{last[byte](in, PackedSize(rows, width)), width}
				if width <= 32 {
					Select(last[uint32](out, room), p, 0, fresh())
					Unpack(last[uint32](out, rows), p, 0)
				} else {
					Select(last[uint64](out, room), p, 0, fresh())
					Unpack(last[uint64](out, rows), p, 0)
				}
				p.KeepRange(fresh(), 0, 0)
				p.KeepMembers(fresh(), 1000, last[uint64](out, 2))
			}
			Positions(last[uint32](out, room), fresh(), 0)
			SelectClear(last[bool](out, room), last[byte](in, (rows+7)/8), fresh())
			KeepFloats(fresh(), last[float64](in, rows), 0, 1)
			MarkEnds(fresh(), last[byte](in, rows), make([]byte, gap))
			new(PairFilter).Mark(fresh(), last[byte](in, rows))
		}
		Widen(last[int64](out, rows), last[uint32](in, rows), 1, 2)
		Stretch(last[int64](out, rows), 1, 2)
		Tilt(last[uint32](out, rows), 1, 0, 3)
		Divide(last[float64](out, rows), last[uint32](in, rows), 1, 2, 100)
		MinMax(last[int64](in, rows))
		SumSmall(last[int64](in, rows))
		Apply(Over, last[float64](out, rows), last[float64](in, rows), last[float64](bits, 1))
		Round(last[float64](out, rows), last[float64](in, rows), true)
		Translate(last[uint32](out, rows), last[uint32](in, rows), (*[32]uint8)(last[byte](bits, 32)))
		TallySums(make([][Lanes]int64, 1), last[uint32](in, rows), last[int64](out, rows), 1)
		Tally(make([][Lanes]int64, 1), last[uint32](in, rows))
	}
}
