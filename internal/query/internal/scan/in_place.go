package scan

import (
	"context"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A test applies a condition to a mask without reading columns into vectors. A condition on one column is evaluated
// once for each entry where a block has a dictionary. Otherwise it goes to a kernel, or is put together from its parts.
type test struct {
	plan.Predicate
	evaluator *expr.Evaluator

	compiled bool
	kernel   kernel
	rough    bool      // the kernel keeps more than the condition does
	arms     [][]*test // the condition is true where all tests of some arm are

	rest, arm column.Mask
}

func newTest(p plan.Predicate) *test {
	return &test{Predicate: p, evaluator: expr.NewEvaluator(p.Condition)}
}

// compile waits for first use, since a lookup's few rows are quicker to evaluate.
func (t *test) compile() {
	t.compiled = true
	if t.kernel, t.rough = kernelOf(t.Predicate); t.kernel != nil {
		return
	}
	for _, condition := range armsOf(t.Condition) {
		var arm []*test
		for _, p := range plan.PredicatesOf(condition) {
			arm = append(arm, newTest(p))
		}
		t.arms = append(t.arms, arm)
	}
}

// armsOf returns the conditions, if there are any simple ones, of which one is true just where e is.
func armsOf(e expr.Expr) (arms []expr.Expr) {
	switch e := e.(type) {
	case *expr.Or:
		return e.Args
	case *expr.In:
		if e.Not || len(e.Values) > shortList || !isColumn(e.Arg) {
			return nil
		}
		for _, x := range e.Values {
			arms = append(arms, &expr.Compare{Op: expr.Eq, Left: e.Arg, Right: &expr.Const{Value: x}})
		}
	}
	return arms
}

// apply narrows a mask and reports whether just the rows that pass are left. If not, it has removed only rows that
// fail without a fault. rows is how many the evaluator would be given instead.
func (s *Scanner) apply(ctx context.Context, t *test, mask column.Mask, rows int) (exact bool, err error) {
	var chunk *column.Chunk
	if len(t.Inputs) == 1 {
		if t.Range != nil && t.Range.Exact && covers(t.Range, s.block.stats(s.plan, t.Inputs[0])) {
			return true, nil
		}
		if chunk, err = s.chunk(t.Inputs[0]); err != nil {
			return false, err
		}
		if dict := chunk.Dictionary(); dict != nil {
			return dict.Len() <= rows && s.keepEntries(t, chunk, mask, rows), nil
		}
	}
	if !t.compiled && (s.block.only == nil || t.Range != nil && t.Range.Exact) {
		t.compile()
	}
	if t.kernel == nil {
		return s.applyArms(ctx, t, mask, rows)
	}
	applied, err := t.kernel(ctx, s, chunk, mask, rows)
	return applied && !t.rough, err
}

// applyArms tries each arm on the rows that no earlier one passed. It leaves the mask alone unless all are exact.
func (s *Scanner) applyArms(ctx context.Context, t *test, mask column.Mask, rows int) (bool, error) {
	if t.arms == nil {
		return false, nil
	}
	t.rest = append(t.rest[:0], mask...)
	for _, arm := range t.arms {
		if err := context.Cause(ctx); err != nil {
			return false, err
		}
		t.arm = append(t.arm[:0], t.rest...)
		for _, part := range arm {
			if exact, err := s.apply(ctx, part, t.arm, rows); !exact || err != nil {
				return false, err
			}
		}
		t.rest.Remove(t.arm)
	}
	mask.Remove(t.rest)
	return true, nil
}

func isColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Ref)
	return ok
}

// keepEntries evaluates a condition once for each entry of a dictionary. It gives up if an entry faults.
func (s *Scanner) keepEntries(t *test, chunk *column.Chunk, mask column.Mask, rows int) bool {
	dict := chunk.Dictionary()
	s.batch.Rows, s.batch.Columns[t.Inputs[0]] = dict.Len(), dict
	var faults []expr.Fault
	if s.selected, faults = t.evaluator.Within(s.Meter).Select(&s.batch, s.selected[:0]); len(faults) > 0 {
		return false
	}
	s.accepted = vector.Resize(s.accepted, dict.Len())
	clear(s.accepted)
	for _, entry := range s.selected {
		s.accepted[entry] = true
	}
	chunk.KeepEntries(mask, s.accepted)
	s.ValuesInFilter += int64(rows)
	return true
}
