package scan

import (
	"context"
	"math"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/plan"
)

type predicate struct {
	plan.Predicate
	evaluator *expr.Evaluator
	pending   bool // not yet applied to the current block
}

// A fault is a row on which a predicate could not be computed. The row stays in the mask, and fails the query
// only if no other predicate removes it, so the order in which predicates run never decides.
type fault struct {
	row int
	err error
}

func newPredicates(planned []plan.Predicate) []predicate {
	predicates := make([]predicate, len(planned))
	for i, p := range planned {
		predicates[i] = predicate{Predicate: p, evaluator: expr.NewEvaluator(p.Condition)}
	}
	return predicates
}

// filter narrows the mask to the rows that pass every predicate, the cheap ones first.
func (s *Scanner) filter(ctx context.Context) error {
	if err := s.applyCutoff(); err != nil {
		return err
	}
	for i := range s.predicates {
		if err := context.Cause(ctx); err != nil || s.mask.Count() == 0 {
			return err
		}
		if s.indexes.answered[i] {
			s.predicates[i].pending = false
			continue
		}
		applied, err := s.applyInPlace(&s.predicates[i])
		if err != nil {
			return err
		}
		s.predicates[i].pending = !applied
	}
	if err := s.applyJoinFilters(ctx); err != nil {
		return err
	}
	s.faults, s.faulted = s.faults[:0], vector.Resize(s.faulted, len(s.mask))
	clear(s.faulted)
	for i := range s.predicates {
		if p := &s.predicates[i]; p.pending {
			if err := s.evaluate(ctx, p); err != nil {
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

// applyInPlace applies a predicate without reading its column into vectors, and reports whether it could.
func (s *Scanner) applyInPlace(p *predicate) (bool, error) {
	if len(p.Inputs) != 1 {
		return false, nil
	}
	exact := p.Range != nil && p.Range.Exact
	if exact && covers(p.Range, s.block.stats(s.plan, p.Inputs[0])) {
		return true, nil
	}
	chunk, err := s.chunk(p.Inputs[0])
	if err != nil {
		return false, err
	}
	rows := s.mask.Count()
	switch null, isNullTest := p.Condition.(*expr.IsNull); {
	case chunk.Dictionary() != nil:
		if chunk.Dictionary().Len() > rows || !s.keepEntries(p, chunk) {
			return false, nil
		}
	case exact:
		keepRange(chunk, s.mask, p.Range)
	case isNullTest && isColumn(null.Arg):
		chunk.KeepNulls(s.mask, !null.Not)
	default:
		return false, nil
	}
	s.ValuesInFilter += int64(rows)
	return true, nil
}

func isColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Ref)
	return ok
}

// keepEntries evaluates a predicate once for each entry of a dictionary. It gives up if an entry faults.
func (s *Scanner) keepEntries(p *predicate, chunk *column.Chunk) bool {
	dict := chunk.Dictionary()
	s.batch.Rows, s.batch.Columns[p.Inputs[0]] = dict.Len(), dict
	var faults []expr.Fault
	if s.selected, faults = p.evaluator.Select(&s.batch, s.selected[:0]); len(faults) > 0 {
		return false
	}
	s.accepted = vector.Resize(s.accepted, dict.Len())
	clear(s.accepted)
	for _, entry := range s.selected {
		s.accepted[entry] = true
	}
	chunk.KeepEntries(s.mask, s.accepted)
	return true
}

func keepRange(chunk *column.Chunk, mask column.Mask, r *plan.Range) {
	least, most := r.Least, r.Most
	if least.Null {
		least.Int, least.Float = math.MinInt64, math.Inf(-1)
	}
	if most.Null {
		most.Int, most.Float = math.MaxInt64, math.NaN()
	}
	if chunk.Type().Class() == vector.IntClass {
		chunk.KeepInts(mask, least.Int, most.Int)
	} else {
		chunk.KeepFloats(mask, least.Float, most.Float)
	}
}

// evaluate applies a predicate through the evaluator.
func (s *Scanner) evaluate(ctx context.Context, p *predicate) error {
	return s.keepSelected(ctx, p.Inputs, func(rows column.Rows) {
		var faults []expr.Fault
		s.selected, faults = p.evaluator.Select(&s.batch, s.selected[:0])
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
			s.picks = span.Picks(s.picks, first)
			rows = column.Pick(s.picks)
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

// applyCutoff drops the rows that can no longer be among the first of the sort above.
func (s *Scanner) applyCutoff() error {
	top := s.plan.Top
	if top == nil || s.cutoff == nil {
		return nil
	}
	wanted := s.cutoff.wanted(top)
	if wanted == nil {
		return nil
	}
	if stats := s.block.stats(s.plan, top.Column); disjoint(stats, wanted) && (stats.Nulls == 0 || !top.NullsFirst) {
		clear(s.mask)
		return nil
	}
	chunk, err := s.chunk(top.Column)
	if err != nil || chunk.Dictionary() != nil {
		return err
	}
	s.spare = append(s.spare[:0], s.mask...)
	keepRange(chunk, s.mask, wanted)
	if top.NullsFirst {
		chunk.KeepNulls(s.spare, true)
		s.mask.Include(s.spare)
	}
	return nil
}
