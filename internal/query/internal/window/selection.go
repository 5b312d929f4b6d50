package window

import (
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// A selection numbers the rows that count for a call, from 0.
type selection struct {
	all    bool
	rows   []uint32
	counts []uint32 // of selected rows before each row, and before the end
}

func (s *selection) index(rows int) {
	s.counts = vector.Resize(s.counts, rows+1)
	clear(s.counts)
	for _, row := range s.rows {
		s.counts[row+1] = 1
	}
	for row := range rows {
		s.counts[row+1] += s.counts[row]
	}
}

// before returns how many selected rows come before a row.
func (s *selection) before(row uint32) uint32 {
	if s.all {
		return row
	}
	return s.counts[row]
}

// row returns the selected row that has a number.
func (s *selection) row(number uint32) uint32 {
	if s.all {
		return number
	}
	return s.rows[number]
}

func takesAll(b *vector.Batch, call Call, required []int) bool {
	return !call.Filtered && !slices.ContainsFunc(required, func(column int) bool { return b.Columns[column].MayHaveNulls() })
}

// passing lists in rows those of b that pass a call's filter and have no null in the required columns.
func passing(rows []uint32, b *vector.Batch, call Call, required []int) []uint32 {
	rows = everyRow(rows, b.Rows)
	if call.Filtered {
		filter := b.Columns[call.Args[len(call.Args)-1]]
		rows = withoutNulls(slices.DeleteFunc(rows, func(row uint32) bool { return filter.Ints[row] == 0 }), filter)
	}
	for _, column := range required {
		rows = withoutNulls(rows, b.Columns[column])
	}
	return rows
}

func everyRow(rows []uint32, n int) []uint32 {
	rows = vector.Resize(rows, n)
	for row := range rows {
		rows[row] = uint32(row)
	}
	return rows
}

func withoutNulls(rows []uint32, v *vector.Vector) []uint32 {
	if len(v.Nulls) == 0 {
		return rows
	}
	kept := 0
	for _, row := range rows {
		if rows[kept] = row; !v.Nulls[row] {
			kept++
		}
	}
	return rows[:kept]
}
