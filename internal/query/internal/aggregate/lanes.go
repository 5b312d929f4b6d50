package aggregate

import (
	"math/bits"
	"unsafe"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	laneCount = simd.Lanes
	// With more groups than this, neighbouring rows seldom share one, and the lanes would leave the cache.
	mostLaneGroups = 1024
	// laneRows is the most rows that a lane takes before it is drained. Sums count on it not to overflow or round.
	laneRows = 1 << 13
)

// lanes hold recent rows of a few groups in a cheaper form than the accumulator's own state. Each group has a cell in
// each lane, and rows take the lanes in turn, so that a row need not wait for the one before it to be stored.
// With simd.Translate for the keys, a count and two sums in six groups went from 7.7 ns a row to 4.7.
type lanes[Cell comparable] struct {
	cells [][laneCount]Cell // by group; their number is a power of two
	rows  int               // at least as many as any lane holds
	seen  int
}

// admit reports whether the rows should go into the lanes, and if so makes room. settle must drain them.
func (l *lanes[Cell]) admit(rows Rows, groups int, settle func()) bool {
	if l.seen += rows.Count; groups > mostLaneGroups || rows.Count > vector.BatchRows || l.seen < 8*laneCount*groups {
		return false
	}
	share := (rows.Count + laneCount - 1) / laneCount
	if l.rows+share > laneRows {
		settle()
	}
	l.rows, l.cells = l.rows+share, grow(l.cells, 1<<bits.Len(uint(groups-1)))
	return true
}

// drain empties the cells.
func (l *lanes[Cell]) drain(take func(group int, cell Cell)) {
	var empty Cell
	for group := 0; group < len(l.cells) && l.rows > 0; group++ {
		for lane, cell := range &l.cells[group] {
			if cell != empty {
				take(group, cell)
				l.cells[group][lane] = empty
			}
		}
	}
	l.rows = 0
}

func (l *lanes[Cell]) size() int { return cap(l.cells) * int(unsafe.Sizeof(l.cells[0])) }

// soleGroup returns the group that all rows are in, if there is one, as there often is when keys are sorted.
func (r Rows) soleGroup() (uint32, bool) {
	groups := r.Groups
	if len(groups) == 0 {
		return 0, true
	}
	if groups[0] != groups[len(groups)-1] {
		return 0, false
	}
	// All are equal if the list equals itself moved by one, and strings are compared many bytes at a time.
	all := unsafe.String((*byte)(unsafe.Pointer(&groups[0])), 4*len(groups)) //nolint:gosec // within the slice
	return groups[0], all[4:] == all[:len(all)-4]
}
