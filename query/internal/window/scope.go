package window

import (
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/memory"
	"github.com/gamay-db/gamay/query/internal/order"
)

// stepBytesPerRow estimates the spans, picks and results that a call holds for a step.
const stepBytesPerRow = 64

// A use is something that a call keeps memory for.
type use uint8

const (
	forSteps use = iota
	forCounted
	forGroups
	forArguments
	forFolding
	forTree
	forResults
	uses
)

// A scope is what one call's kernel works with.
type scope struct {
	call    Call
	orderBy []order.Key
	rows    *Rows
	counted selection
	out     vector.Vector

	charge memory.Charge
	held   [uses]int
}

// hold charges for memory that is about to be used. Buffers are kept, so the most for each use counts.
func (s *scope) hold(u use, bytes int) error {
	if bytes <= s.held[u] {
		return nil
	}
	growth := bytes - s.held[u]
	s.held[u] = bytes
	return s.charge.Add(growth)
}

// resizeOut gives a result of numbers so many rows, none of them null.
func (s *scope) resizeOut(rows int) {
	if s.out.Reset(s.call.Result); s.call.Result.Class() == vector.IntClass {
		s.out.Ints = vector.Resize(s.out.Ints, rows)
	} else {
		s.out.Floats = vector.Resize(s.out.Floats, rows)
	}
}

// count selects the rows that pass the call's filter and have no null in the required columns.
func (s *scope) count(required []int) error {
	if s.counted.all = takesAll(s.rows.Batch, s.call, required); s.counted.all {
		return nil
	}
	if err := s.hold(forCounted, 8*s.rows.Rows); err != nil {
		return err
	}
	s.counted.rows = passing(s.counted.rows, s.rows.Batch, s.call, required)
	s.counted.index(s.rows.Rows)
	return nil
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
