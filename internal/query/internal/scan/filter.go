package scan

import (
	"context"
	"errors"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

type predicate struct {
	*test
	yield
	place   int  // in the plan
	tier    int  // 1 if it reads an extracted column
	pending bool // not yet applied to the current block
}

// A fault is a row on which a predicate could not be computed. The row stays in the mask, and fails the query
// only if no other predicate removes it, so the order in which predicates run never decides.
type fault struct {
	row int
	err error
}

func newPredicates(scan *plan.Scan) []*predicate {
	predicates := make([]*predicate, len(scan.Predicates))
	for i, p := range scan.Predicates {
		predicates[i] = &predicate{test: newTest(p), place: i}
		if slices.ContainsFunc(p.Inputs, func(at int) bool { return scan.Extracted[scan.Columns[at]] != nil }) {
			predicates[i].tier = 1
		}
	}
	return predicates
}

// narrow reduces the mask to the rows that pass, through indexes where they beat a scan.
func (s *Scanner) narrow(ctx context.Context) error {
	clear(s.indexes.answered)
	for i := 0; i < len(s.indexes.probes) && s.block.only == nil; i++ {
		if left, err := s.applyProbe(&s.indexes.probes[i]); err != nil || !left {
			return err
		}
	}
	if len(s.plan.Extracted) == 0 {
		return s.filter(ctx)
	}
	s.json.ctx, s.json.filtering = ctx, true
	err := s.applyMatches()
	if err == nil {
		err = s.filter(ctx)
	}
	if s.json.filtering = false; errors.Is(err, errRowsFail) {
		return s.filterCarefully(ctx)
	}
	return err
}

// filter narrows the mask to the rows that pass every predicate: first in place, then through the evaluator.
func (s *Scanner) filter(ctx context.Context) error {
	if err := s.applyCutoff(); err != nil {
		return err
	}
	s.orderPredicates()
	for _, p := range s.predicates {
		rows := s.mask.Count()
		if err := context.Cause(ctx); err != nil || rows == 0 {
			return err
		}
		if p.pending = false; s.indexes.answered[p.place] {
			continue
		}
		if err := s.measure(p, rows, func() error {
			exact, err := s.apply(ctx, p.test, s.mask, rows)
			p.pending = !exact
			return err
		}); err != nil {
			return err
		}
	}
	if err := s.applyJoinFilters(ctx); err != nil {
		return err
	}
	s.faults, s.faulted = s.faults[:0], vector.Resize(s.faulted, len(s.mask))
	clear(s.faulted)
	for _, p := range s.predicates {
		if p.pending {
			if err := s.measure(p, s.mask.Count(), func() error { return s.evaluate(ctx, p) }); err != nil {
				return err
			}
		}
	}
	for _, f := range s.faults {
		if s.mask.Has(f.row) {
			return f.err
		}
	}
	return nil
}

// evaluate applies a predicate through the evaluator.
func (s *Scanner) evaluate(ctx context.Context, p *predicate) error {
	return s.keepSelected(ctx, p.Inputs, func(rows column.Rows) {
		var faults []expr.Fault
		s.selected, faults = p.evaluator.Within(s.Meter).Select(&s.batch, s.selected[:0])
		s.ValuesInFilter += int64(rows.Len() * len(p.Inputs))
		for _, f := range faults {
			s.selected = append(s.selected, uint32(f.Row))
			if row := rows.At(f.Row); !s.faulted.Has(row) {
				s.faulted.Add(row)
				s.faults = append(s.faults, fault{row, f.Err})
			}
		}
	})
}

// keepSelected reads some columns a batch at a time, and keeps the rows of each that choose leaves in s.selected.
func (s *Scanner) keepSelected(ctx context.Context, columns []int, choose func(column.Rows)) error {
	for first, span := range s.mask.Spans() {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		// Where most rows are wanted, testing them all in place costs less than copying those out.
		rows := column.Run(first, min(first+span.Width(), s.block.view.Rows()))
		if 2*span.Count() < rows.Len() {
			rows = span.Rows(&s.picks, first)
		}
		if err := s.read(columns, rows); err != nil {
			return err
		}
		choose(rows)
		s.spare = vector.Resize(s.spare, len(span))
		clear(s.spare)
		for _, i := range s.selected {
			s.spare.Add(rows.At(int(i)) - first)
		}
		span.Keep(s.spare)
	}
	return nil
}
