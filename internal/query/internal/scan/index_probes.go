package scan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/index"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// mostProbed bounds the values that are looked up. With more, nearly every block has a hit, or seems to.
const mostProbed = 1024

// A probe asks a block's indexes for the rows that a predicate or a join wants.
type probe struct {
	column    int
	intervals []index.Interval
	hashes    []uint64 // of the intervals, if they are all single values
	answers   int      // the predicate that is true for just these rows, or -1
}

// indexUse is a scanner's state for using indexes.
type indexUse struct {
	probes []probe
	finder index.Finder
	// answered marks the predicates that an index has applied to the current block.
	answered []bool
}

func (s *Scanner) prepareProbes(filters []JoinFilter) {
	s.indexes.answered = make([]bool, len(s.plan.Predicates))
	for i, p := range s.plan.Predicates {
		if len(p.Inputs) != 1 || !s.isIndexed(p.Inputs[0]) {
			continue
		}
		condition := p.Condition
		if list, test := expr.AnyElement(condition); list != nil && isColumn(list) {
			condition = test
		}
		s.addProbe(probe{column: p.Inputs[0], intervals: intervalsOf(condition), answers: i})
	}
	for _, f := range filters {
		if f.Values == nil || f.Values.Len() > mostProbed || !s.isIndexed(f.Column) || f.Values.Type.Class() != s.plan.Columns[f.Column].Type.Class() ||
			f.Values.Type.IsList() {
			continue
		}
		p := probe{column: f.Column, answers: -1}
		for row := range f.Values.Len() {
			if !f.Values.IsNull(row) {
				p.intervals = append(p.intervals, index.Point(f.Values.Value(row)))
			}
		}
		s.addProbe(p)
	}
	// Single values come first, since they are the likeliest to leave nothing.
	slices.SortStableFunc(s.indexes.probes, func(a, b probe) int { return min(len(b.hashes), 1) - min(len(a.hashes), 1) })
}

func (s *Scanner) isIndexed(at int) bool {
	c := s.plan.Columns[at]
	return s.plan.Extracted[c] == nil && slices.ContainsFunc(s.plan.Table.Indexes, func(x schema.Index) bool { return x.Column == c.Name })
}

func (s *Scanner) addProbe(p probe) {
	if len(p.intervals) == 0 || len(p.intervals) > mostProbed {
		return
	}
	if !slices.ContainsFunc(p.intervals, func(in index.Interval) bool { return !in.IsPoint() }) {
		for i := range p.intervals {
			p.hashes = append(p.hashes, index.Hash(p.intervals[i].Least))
		}
	}
	s.indexes.probes = append(s.indexes.probes, p)
}

// intervalsOf returns the values of its one column for which a condition is true, or nil if it cannot tell.
func intervalsOf(condition expr.Expr) (intervals []index.Interval) {
	switch c := condition.(type) {
	case *expr.Compare:
		constant, ok := c.Right.(*expr.Const)
		if !ok || !isColumn(c.Left) || c.Op == expr.Ne || constant.Type().IsList() {
			return nil
		}
		in := index.Interval{Least: constant.Value, Most: constant.Value, ExcludesLeast: c.Op == expr.Gt, ExcludesMost: c.Op == expr.Lt}
		if c.Op == expr.Lt || c.Op == expr.Le {
			in.Least = vector.NullValue(constant.Type())
		} else if c.Op != expr.Eq {
			in.Most = vector.NullValue(constant.Type())
		}
		return []index.Interval{in}
	case *expr.In:
		for i := 0; !c.Not && isColumn(c.Arg) && !c.Arg.Type().IsList() && len(c.Values) <= mostProbed && i < len(c.Values); i++ {
			intervals = append(intervals, index.Point(c.Values[i]))
		}
	case *expr.Or:
		for _, arg := range c.Args {
			more := intervalsOf(arg)
			if more == nil {
				return nil
			}
			intervals = append(intervals, more...)
		}
	case *expr.And:
		var all index.Interval
		all.Least.Null, all.Most.Null = true, true
		for _, arg := range c.Args {
			one := intervalsOf(arg)
			if len(one) != 1 {
				return nil
			}
			all = all.Intersect(&one[0])
		}
		return []index.Interval{all}
	}
	return intervals
}

// applyProbe reports whether any rows are left.
func (s *Scanner) applyProbe(p *probe) (left bool, err error) {
	c := s.plan.Columns[p.column]
	if p.answers >= 0 {
		if r := s.plan.Predicates[p.answers].Range; r != nil && r.Exact && covers(r, s.block.stats(s.plan, p.column)) {
			return true, nil
		}
	}
	if p.hashes != nil {
		opened, err := s.block.view.Index(c, index.BloomForm)
		if err != nil || opened.Bloom != nil && !slices.ContainsFunc(p.hashes, opened.Bloom.MayHave) {
			clear(s.mask)
			return false, err
		}
	}
	opened, err := s.block.view.Index(c, index.RunsForm)
	if opened.Runs == nil {
		return true, err
	}
	finder := &s.indexes.finder
	kept, err := finder.Keep(s.mask, opened.Runs, p.intervals, func() (*column.Chunk, error) { return s.chunk(p.column) })
	s.ValuesInFilter, finder.Checked = s.ValuesInFilter+finder.Checked, 0
	if kept && p.answers >= 0 {
		s.indexes.answered[p.answers] = true
	}
	return !kept || slices.ContainsFunc(s.mask, func(word uint64) bool { return word != 0 }), err
}
