package join

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// A ranked row carries a number's rank, so that sorting does not have to fetch it.
type ranked struct {
	rank int64
	row  uint32
}

// sortMembers orders each key's rows by some values, rising for direction 1 and falling for -1. Equal ones stay as they
// came, and nulls go among the last. For numbers it also sets t.ranks, which rise along each key's members.
func (t *Table) sortMembers(ctx context.Context, values *vector.Vector, direction int) error {
	x, isNumber := t.index, values.Type.Class() < vector.TextClass
	if x.starts == nil {
		return nil
	}
	working, err := t.borrow(24 * t.rows)
	defer working.Release()
	if err := cmp.Or(err, t.hold(8*t.rows)); err != nil {
		return err
	}
	var ints []int64
	if isNumber {
		ints, t.ranks = new(scratch).intsOf(values), make([]int64, len(x.members))
	}
	numbers := len(x.starts) - 1
	tasks := min(numbers, t.Stretches())
	return t.parallel(ctx, tasks, func(ctx context.Context, task int) error {
		first, end := task*numbers/tasks, (task+1)*numbers/tasks
		base, members := x.starts[first], x.members[x.starts[first]:x.starts[end]]
		rows := make([]ranked, len(members))
		for i, row := range members {
			if rows[i].row = row; len(values.Nulls) > 0 && values.Nulls[row] {
				rows[i].rank = math.MaxInt64
			} else if isNumber {
				rows[i].rank = ints[row] ^ int64(direction>>1)
			}
		}
		calls, late := 0, false
		compare := func(a, b ranked) int {
			if calls++; calls%taskRows == 0 {
				late = ctx.Err() != nil
			}
			switch {
			case late: // all rows are equal now, which ends the sort
				return 0
			case a.rank != b.rank:
				return cmp.Compare(a.rank, b.rank)
			case !isNumber && a.rank == 0:
				return cmp.Or(direction*vector.Compare(values, int(a.row), values, int(b.row)), cmp.Compare(a.row, b.row))
			}
			return cmp.Compare(a.row, b.row)
		}
		for number := first; number < end; number++ {
			slices.SortFunc(rows[x.starts[number]-base:x.starts[number+1]-base], compare)
		}
		for i, r := range rows {
			if members[i] = r.row; isNumber {
				t.ranks[int(base)+i] = r.rank
			}
		}
		return context.Cause(ctx)
	})
}
