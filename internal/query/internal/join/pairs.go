package join

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// mostBatchBytes bounds the text that is copied for one batch of pairs, in which a long value may be repeated.
const mostBatchBytes = 16 << 20

// counting is 0, 1, 2 and so on. Nothing writes to it.
var counting = func() []uint32 {
	rows := make([]uint32, vector.BatchRows)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}()

// pairs are rows of the batch in hand, which never fall, each with a build row.
type pairs struct {
	probe, build []uint32
	once         bool // no probe row repeats
}

func (s *pairs) reset() {
	s.probe, s.build, s.once = slices.Grow(s.probe[:0], vector.BatchRows), slices.Grow(s.build[:0], vector.BatchRows), true
}

// keep narrows the pairs to some, which are listed in rising order.
func (s *pairs) keep(selected []uint32) {
	if len(selected) < len(s.probe) {
		s.probe, s.build = vector.Gather(s.probe[:0], s.probe, selected), vector.Gather(s.build[:0], s.build, selected)
	}
}

// add moves up to most of a cursor's candidates to the pairs, as places among the members.
func (s *pairs) add(c *cursor, most int) {
	count := min(c.to-c.from, uint32(most))
	first, end := len(s.probe), len(s.probe)+int(count)
	s.probe, s.build = s.probe[:end], s.build[:end]
	for i, probe, build := uint32(0), s.probe[first:], s.build[first:]; i < count; i++ {
		probe[i], build[i] = c.row, c.from+i
	}
	c.from, s.once = c.from+count, s.once && count == 1
}

// findRows turns the places that add gave into rows. Doing so for all at once overlaps the cache misses.
func (s *pairs) findRows(x *index) {
	if x.members != nil {
		s.build = vector.Gather(s.build[:0], x.members, s.build)
	}
}

// A cursor is the candidates that a probe row has left, as a span of an index's members.
type cursor struct{ row, from, to uint32 }

func (p *Prober) openCursors(x *index, numbers []uint32) {
	rows := p.selectRows(numbers, true)
	p.cursors = vector.Resize(p.cursors, len(rows))
	for i, cursors := 0, p.cursors; i < len(cursors); i++ {
		from, to := x.span(numbers[rows[i]])
		cursors[i] = cursor{rows[i], from, to}
	}
	if p.envelopes != nil {
		p.narrowCursors()
	}
}

// pairsAtOnce returns how many pairs make a batch.
func (p *Prober) pairsAtOnce(repeatsProbeRows bool) int {
	widest := p.widest
	if repeatsProbeRows {
		for _, v := range p.in.Columns {
			widest += widestOf(v)
		}
	}
	return max(1, min(vector.BatchRows, mostBatchBytes/max(1, widest)))
}

// eachPairs goes through all candidates in order, a batch at a time. It calls visit with p.pairs as narrow left them.
func (p *Prober) eachPairs(ctx context.Context, numbers []uint32, narrow, visit func() error) error {
	p.openCursors(p.index, numbers)
	for cursors, most := p.cursors, p.pairsAtOnce(true); len(cursors) > 0; {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		for p.pairs.reset(); len(cursors) > 0 && len(p.pairs.probe) < most; {
			if p.pairs.add(&cursors[0], most-len(p.pairs.probe)); cursors[0].from == cursors[0].to {
				cursors = cursors[1:]
			}
		}
		p.pairs.findRows(p.index)
		if err := narrow(); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

// search returns, for each row in hand, the first of its cursor's candidates that narrow leaves in p.pairs.
// Each round tries a few candidates of every row that is still without a match.
func (p *Prober) search(ctx context.Context, x *index, narrow func() error) ([]uint32, error) {
	p.resetMatches()
	for cursors, most := p.cursors, p.pairsAtOnce(x.starts != nil); len(cursors) > 0; {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		p.pairs.reset()
		for i, share := 0, max(1, most/len(cursors)); i < min(most, len(cursors)); i++ {
			p.pairs.add(&cursors[i], share)
		}
		p.pairs.findRows(x)
		if err := narrow(); err != nil {
			return nil, err
		}
		for i, row := range slices.Backward(p.pairs.probe) {
			p.matches[row] = p.pairs.build[i]
		}
		left := 0
		for _, c := range cursors {
			cursors[left] = c
			left += int(bit(c.from < c.to) & bit(p.matches[c.row] == none))
		}
		cursors = cursors[:left]
	}
	return p.matches, nil
}

// applyCondition narrows p.pairs to those that meet the join's condition.
func (p *Prober) applyCondition() error {
	if p.condition == nil || len(p.pairs.probe) == 0 {
		return nil
	}
	selected, err := p.condition.selectPairs(p, p.pairs)
	p.pairs.keep(selected)
	return err
}

// A pairExpr computes an expression over pairs, and fetches only the columns that it reads.
type pairExpr struct {
	evaluator *expr.Evaluator
	columns   gatherer
	selected  []uint32
}

func (t *Table) newPairExpr(e expr.Expr) *pairExpr {
	if e == nil {
		return nil
	}
	columns := newGatherer(t.sourcesOf(e), len(t.pair))
	columns.places = expr.Refs(e)
	return &pairExpr{evaluator: expr.NewEvaluator(e).Within(t.account.Meter()), columns: columns}
}

// selectPairs returns the places of the pairs for which the expression is true, lent until the next call.
func (e *pairExpr) selectPairs(p *Prober, of pairs) ([]uint32, error) {
	batch, err := e.columns.gather(p, of)
	if err != nil {
		return nil, err
	}
	var faults []expr.Fault
	if e.selected, faults = e.evaluator.Select(batch, e.selected[:0]); len(faults) > 0 {
		return nil, faults[0].Err
	}
	return e.selected, nil
}
