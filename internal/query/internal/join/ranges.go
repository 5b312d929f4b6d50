package join

import (
	"context"
	"slices"
	"sort"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A condition such as t BETWEEN starts AND ends narrows a probe row's candidates by binary search, if a key has
// rangeRows rows on average. The rows of each key are sorted by the first inequality's operand. An envelope then makes
// every operand monotonic in that order, and is tight if the operands rise together, as those of periods do.
// The condition is still tested on the candidates that are left.
const (
	rangeRows    = 16
	mostBounding = 2
)

// A bound says that in a match the build side's operand is at least the probe side's, or else at most.
type bound struct {
	exprs   [2]expr.Expr // by side
	atLeast bool
}

// findBounds returns the first inequalities between the sides that the condition requires.
func (j *Join) findBounds(left, right side) (bounds []bound) {
	if j.node.Nearest != nil || j.node.Test != nil || j.inequality {
		return nil
	}
	for _, term := range expr.Conjuncts(j.node.Condition) {
		compare, ok := term.(*expr.Compare)
		if !ok || compare.Op == expr.Eq || compare.Op == expr.Ne || len(bounds) == mostBounding {
			continue
		}
		sides, ok := sidesOf(compare, len(j.types[left]))
		if !ok || len(expr.Refs(sides.Left)) == 0 || len(expr.Refs(sides.Right)) == 0 || expr.IsVolatile(compare) {
			continue
		}
		leftIsLess := (compare.Op == expr.Lt || compare.Op == expr.Le) == (sides.Left == compare.Left)
		b := bound{atLeast: leftIsLess == (right == buildSide)}
		b.exprs[left], b.exprs[right] = sides.Left, sides.Right
		bounds = append(bounds, b)
	}
	return bounds
}

func (j *Join) boundExprs(s side) (exprs []expr.Expr) {
	for _, b := range j.bounds {
		exprs = append(exprs, b.exprs[s])
	}
	return exprs
}

// An envelope has, for each member of an index, the row with the greatest operand among its key's up to it, or for a
// bound of the other kind the least from it on. That is none while all are null.
type envelope struct {
	values *vector.Vector
	rows   []uint32
}

// indexRanges does nothing if an operand failed on some row: whether that counts is for the condition to say.
func (t *Table) indexRanges(ctx context.Context, pieces []piece) error {
	x := t.index
	if len(t.bounds) == 0 || x.starts == nil || t.rows < rangeRows*x.keys || slices.ContainsFunc(pieces, func(p piece) bool { return p.bounds == nil }) {
		return nil
	}
	values, err := t.joinPieces(ctx, t.boundExprs(buildSide), pieces, func(p piece) []*vector.Vector { return p.bounds })
	if err != nil {
		return err
	}
	if err := t.hold(4 * t.rows * (1 + len(values))); err != nil {
		return err
	}
	if x.members == nil {
		x.members = make([]uint32, t.rows)
		for row := range x.members {
			x.members[row] = uint32(row)
		}
	}
	if err := t.sortMembers(ctx, values[0], 1); err != nil {
		return err
	}
	t.envelopes = make([]envelope, len(values))
	return t.parallel(ctx, len(values), func(_ context.Context, i int) error {
		e := envelope{values[i], make([]uint32, len(x.members))}
		for number := range len(x.starts) - 1 {
			from, to := x.span(uint32(number))
			e.trace(x.members[from:to], e.rows[from:to], t.bounds[i].atLeast)
		}
		t.envelopes[i] = e
		return nil
	})
}

func (e envelope) trace(members, rows []uint32, greatest bool) {
	best, inOrder, better := uint32(none), slices.All(members), 1
	if !greatest {
		inOrder, better = slices.Backward(members), -1
	}
	for at, row := range inOrder {
		if !e.values.IsNull(int(row)) && (best == none || better*vector.Compare(e.values, int(row), e.values, int(best)) > 0) {
			best = row
		}
		rows[at] = best
	}
}

// narrowCursors drops candidates that the bounds rule out.
func (p *Prober) narrowCursors() {
	operands, err := p.probeBounds.of(p.in)
	if err != nil {
		return // the condition fails in the same way if the row counts
	}
	for i, e := range p.envelopes {
		values, atLeast, left := operands[i], p.bounds[i].atLeast, p.cursors[:0]
		for _, c := range p.cursors {
			if values.IsNull(int(c.row)) {
				continue
			}
			rows := e.rows[c.from:c.to]
			order := func(at int) int { return vector.Compare(e.values, int(rows[at]), values, int(c.row)) }
			if atLeast {
				c.from += uint32(sort.Search(len(rows), func(at int) bool { return rows[at] != none && order(at) >= 0 }))
			} else {
				c.to = c.from + uint32(sort.Search(len(rows), func(at int) bool { return rows[at] == none || order(at) > 0 }))
			}
			if c.from < c.to {
				left = append(left, c)
			}
		}
		p.cursors = left
	}
}
