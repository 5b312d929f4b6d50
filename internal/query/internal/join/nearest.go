package join

import (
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

// matchNearest returns the closest match of each row. The members are sorted in the join's direction, so those that
// a row may match come last, the closest first.
func (p *Prober) matchNearest(ctx context.Context, values *vector.Vector, numbers []uint32) ([]uint32, error) {
	op := p.node.Nearest.Op
	strict, s := op == expr.Lt || op == expr.Gt, &p.finder.scratch
	dropNulls(numbers, s.nullsOf(values))
	p.openCursors(p.index, numbers)
	if p.ranks != nil {
		p.skipByRank(s.intsOf(values.Flat(&s.flat)), strict)
	} else {
		p.skipByValue(values, strict)
	}
	p.cursors = slices.DeleteFunc(p.cursors, func(c cursor) bool { return c.from == c.to })
	for i := 0; i < len(p.cursors) && p.condition == nil; i++ {
		p.cursors[i].to = p.cursors[i].from + 1
	}
	return p.search(ctx, p.index, p.applyCondition)
}

// skipByRank does the binary searches of all cursors in step, so that their cache misses overlap.
func (p *Prober) skipByRank(values []int64, strict bool) {
	ranks, flip, orEqual := p.ranks, int64(p.direction()>>1), bit(strict)
	left := vector.Resize(p.selected, len(p.cursors)) // how many members each search has to choose among
	for i, c := range p.cursors {
		left[i] = c.to - c.from
	}
	for more := uint32(1); more != 0; {
		more = 0
		for i, count := range left {
			if count == 0 {
				continue
			}
			c, half := &p.cursors[i], count/2
			rank, value := ranks[c.from+half], values[c.row]^flip
			skip := -uint32(bit(rank < value) | bit(rank == value)&orEqual)
			c.from += (half + 1) & skip
			left[i] = half - ^count&1&skip
			more |= left[i]
		}
	}
	p.selected = left
}

func (p *Prober) skipByValue(values *vector.Vector, strict bool) {
	x, build, direction := p.index, p.operands[len(p.operands)-1], p.direction()
	for i, c := range p.cursors {
		p.cursors[i].from += uint32(sort.Search(int(c.to-c.from), func(i int) bool {
			return direction*vector.Compare(build, int(x.member(c.from+uint32(i))), values, int(c.row)) >= int(bit(strict))
		}))
	}
}
