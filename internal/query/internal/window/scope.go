package window

import (
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/vector"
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
