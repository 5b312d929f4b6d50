package join

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// equalitiesOf returns a Test as keys, if it is made only of equalities between the sides, as that of IN is.
func equalitiesOf(test expr.Expr, leftWidth int) (keys []plan.JoinKey) {
	for _, term := range expr.Conjuncts(test) {
		compare, ok := term.(*expr.Compare)
		if !ok || compare.Op != expr.Eq {
			return nil
		}
		key, ok := sidesOf(compare, leftWidth)
		if !ok {
			return nil
		}
		keys = append(keys, key)
	}
	return keys
}

// sidesOf returns the operands of a comparison over pairs as one over each input, if they are that.
func sidesOf(compare *expr.Compare, leftWidth int) (plan.JoinKey, bool) {
	isRight := func(place int) bool { return place >= leftWidth }
	left, right := compare.Left, compare.Right
	if slices.ContainsFunc(expr.Refs(left), isRight) {
		left, right = right, left
	}
	if refs := expr.Refs(right); slices.ContainsFunc(expr.Refs(left), isRight) || len(refs) > 0 && !isRight(refs[0]) {
		return plan.JoinKey{}, false
	}
	return plan.JoinKey{Left: left, Right: expr.MoveRefs(right, func(place int) int { return place - leftWidth })}, true
}

// unknowns find the pairs for which a Test of equalities can be null, by the join's keys alone. A probe row with a null
// operand may meet any build row; one without, only those that have one.
type unknowns struct{ all, nulls *index }

type unknownFinders struct {
	all, nulls finder
	hasNull    []bool
}

func (t *Table) indexUnknowns(ctx context.Context) (err error) {
	keys := len(t.node.Keys)
	t.unknown = &unknowns{nulls: &index{}}
	skip := t.nullRows(0, keys)
	if t.unknown.all, _, err = t.newIndex(ctx, t.operands[:keys], skip); err != nil {
		return err
	}
	others := t.nullRows(keys, len(t.operands))
	if others == nil {
		return nil
	}
	for row, null := range others {
		others[row] = !null || skip != nil && skip[row]
	}
	t.unknown.nulls, _, err = t.newIndex(ctx, t.operands[:keys], others)
	return err
}

// markByTest gives every row with the three-valued OR of the Test over its matches.
func (p *Prober) markByTest(ctx context.Context, operands []*vector.Vector, numbers []uint32) error {
	if p.equalities == 0 {
		p.resetMarks()
		p.openCursors(p.index, numbers)
		if _, err := p.search(ctx, p.index, p.applyTest); err != nil {
			return err
		}
		return p.emitMatches(numbers)
	}
	matches, err := p.matchFirst(ctx, p.index, numbers)
	if err != nil {
		return err
	}
	p.markMatches(matches)

	u, keys := &p.unknown, operands[:len(p.node.Keys)]
	u.hasNull = vector.Resize(u.hasNull, p.in.Rows)
	clear(u.hasNull)
	for _, operand := range operands[len(keys):] {
		for row, null := range u.all.scratch.nullsOf(operand) {
			u.hasNull[row] = bit(u.hasNull[row])|bit(null) != 0
		}
	}
	if slices.Contains(u.hasNull, true) {
		err = p.markUnknown(ctx, &u.all, keys, true)
	}
	if err == nil && u.nulls.keys > 0 {
		err = p.markUnknown(ctx, &u.nulls, keys, false)
	}
	if err != nil {
		return err
	}
	return p.emitMatches(numbers)
}

// markUnknown looks for a null Test for the rows whose mark is false, and that have a null operand or else have none.
func (p *Prober) markUnknown(ctx context.Context, f *finder, keys []*vector.Vector, hasNull bool) error {
	numbers := f.find(keys, p.in.Rows)
	for row, mark := range p.marks.Ints {
		numbers[row] |= -uint32(uint64(mark) | bit(p.unknown.hasNull[row] != hasNull))
	}
	if p.test != nil {
		p.openCursors(f.index, numbers)
		_, err := p.search(ctx, f.index, p.applyTest)
		return err
	}
	matches, err := p.matchFirst(ctx, f.index, numbers)
	if len(p.marks.Nulls) == 0 {
		p.marks.Nulls = append(p.marks.Nulls, make([]bool, p.in.Rows)...)
	}
	for row, match := range matches {
		p.marks.Nulls[row] = bit(p.marks.Nulls[row])|bit(match != none) != 0
	}
	return err
}

// applyTest marks the rows of p.pairs, and narrows those to the ones that settle a mark.
func (p *Prober) applyTest() error {
	if err := p.applyCondition(); err != nil || len(p.pairs.probe) == 0 {
		return err
	}
	batch, err := p.test.columns.gather(p, p.pairs)
	if err != nil {
		return err
	}
	results, faults := p.test.evaluator.Eval(batch)
	if len(faults) > 0 {
		return faults[0].Err
	}
	settled := p.selected[:0]
	for i, row := range p.pairs.probe {
		switch flat, at := results.At(i); {
		case p.marks.Ints[row] == 1:
		case flat.IsNull(at):
			if p.marks.SetNull(int(row)); p.equalities > 0 { // the index has ruled true out
				settled = append(settled, uint32(i))
			}
		case flat.Ints[at] == 1:
			if p.marks.Ints[row], settled = 1, append(settled, uint32(i)); len(p.marks.Nulls) > 0 {
				p.marks.Nulls[row] = false
			}
		}
	}
	p.selected = settled
	p.pairs.keep(settled)
	return nil
}

func (p *Prober) resetMarks() { clear(p.newMarks(p.in.Rows)) }

func (p *Prober) newMarks(rows int) []int64 {
	p.marks.Reset(vector.Bool)
	p.marks.Ints = vector.Resize(p.marks.Ints, rows)
	return p.marks.Ints
}

// markMatches marks the probe rows that have a match.
func (p *Prober) markMatches(matches []uint32) {
	marks := p.newMarks(len(matches))
	for i, match := range matches {
		marks[i] = int64(bit(match != none))
	}
}

// markMatched marks those of some build rows that had a match.
func (p *Prober) markMatched(rows []uint32) {
	marks := p.newMarks(len(rows))
	for i, row := range rows {
		marks[i] = int64(bit(p.isMatched(row)))
	}
}
