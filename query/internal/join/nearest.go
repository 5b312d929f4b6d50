package join

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// direction is 1 if an ASOF join looks for greater values on the right, and -1 if for lesser ones.
func (j *Join) direction() int {
	if op := j.node.Nearest.Op; op == expr.Lt || op == expr.Le {
		return 1
	}
	return -1
}

// sortMembers orders each key's rows by some values, nulls last, and equal ones as they came. In an ASOF join's
// direction, the rows that a probe row may match then come last, the closest first.
func (t *Table) sortMembers(ctx context.Context, values *vector.Vector, direction int) error {
	x := t.index
	if x.starts == nil {
		return nil
	}
	compare := func(a, b uint32) int { return vector.Compare(values, int(a), values, int(b)) }
	if values.Type.Class() == vector.IntClass {
		compare = func(a, b uint32) int { return cmp.Compare(values.Ints[a], values.Ints[b]) }
	}
	numbers := len(x.starts) - 1
	tasks := min(numbers, t.Stretches())
	return t.parallel(ctx, tasks, func(ctx context.Context, task int) error {
		calls, late := 0, false
		for number := task * numbers / tasks; number < (task+1)*numbers/tasks && !late; number++ {
			slices.SortFunc(x.members[x.starts[number]:x.starts[number+1]], func(a, b uint32) int {
				if calls++; calls%taskRows == 0 {
					late = ctx.Err() != nil
				}
				if late { // all rows are equal now, which ends the sort
					return 0
				}
				if nulls := values.Nulls; len(nulls) > 0 && (nulls[a] || nulls[b]) {
					return cmp.Or(cmp.Compare(bit(nulls[a]), bit(nulls[b])), cmp.Compare(a, b))
				}
				return cmp.Or(direction*compare(a, b), cmp.Compare(a, b))
			})
		}
		return context.Cause(ctx)
	})
}

// matchNearest returns the closest match of each row.
func (p *Prober) matchNearest(ctx context.Context, values *vector.Vector, numbers []uint32) ([]uint32, error) {
	x, build, direction := p.index, p.operands[len(p.operands)-1], p.direction()
	least := 0 // of direction times how a build value compares with the row's
	if op := p.node.Nearest.Op; op == expr.Lt || op == expr.Gt {
		least = 1
	}
	p.openCursors(x, numbers)
	cursors := p.cursors[:0]
	for _, c := range p.cursors {
		if values.IsNull(int(c.row)) {
			continue
		}
		c.from += uint32(sort.Search(int(c.to-c.from), func(i int) bool {
			return direction*vector.Compare(build, int(x.member(c.from+uint32(i))), values, int(c.row)) >= least
		}))
		if c.from < c.to {
			if p.condition == nil {
				c.to = c.from + 1
			}
			cursors = append(cursors, c)
		}
	}
	p.cursors = cursors
	return p.search(ctx, x, p.applyCondition)
}
