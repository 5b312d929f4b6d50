package join

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Prober joins the probe rows of one goroutine.
type Prober struct {
	*Table
	in   *vector.Batch // the batch in hand
	emit func(*vector.Batch) error

	probeOperands, probeBounds operands
	finder                     finder
	condition, test            *pairExpr // either may be nil
	unknown                    unknownFinders
	out                        gatherer

	cursors  []cursor
	pairs    pairs
	matches  []uint32 // for each row in hand, a build row or none
	selected []uint32
	marks    vector.Vector

	charge memory.Charge
}

// NewProber returns a prober that lends emit batches of at most vector.BatchRows rows, and never an empty one.
func (t *Table) NewProber(emit func(*vector.Batch) error) *Prober {
	p := &Prober{
		Table: t, emit: emit, probeOperands: t.newOperands(t.exprs[probeSide]), probeBounds: t.newOperands(t.boundExprs(probeSide)),
		finder: finder{index: t.index}, condition: t.newPairExpr(t.node.Condition), test: t.newPairExpr(t.pairTest),
		out: newGatherer(t.outputs, len(t.outputs)), charge: t.account.Charge(purpose),
	}
	if t.unknown != nil {
		p.unknown.all.index, p.unknown.nulls.index = t.unknown.all, t.unknown.nulls
	}
	return p
}

// Probe joins a batch of at most vector.BatchRows rows.
func (p *Prober) Probe(ctx context.Context, in *vector.Batch) error {
	p.in = in
	if p.rows == 1 && len(p.operands) == 0 && !p.Finishes() && (p.node.Kind == plan.Inner || p.condition == nil && !p.onlyAsks()) {
		return p.pairWithOnlyRow()
	}
	if p.rows == 0 {
		p.resetMatches()
		p.resetMarks()
		return p.emitMatches(p.matches)
	}
	operands, err := p.probeOperands.of(in)
	if err != nil {
		return err
	}
	numbers := p.finder.find(operands[:len(p.node.Keys)+p.equalities], in.Rows)
	var matches []uint32
	switch {
	case p.node.Test != nil:
		return p.markByTest(ctx, operands, numbers)
	case p.node.Nearest != nil:
		matches, err = p.matchNearest(ctx, operands[len(operands)-1], numbers)
	case p.index.starts == nil || p.onlyAsks() && !p.node.BuildLeft:
		matches, err = p.matchFirst(ctx, p.index, numbers)
	case p.onlyAsks():
		return p.noteMatched(ctx, numbers)
	case p.node.Kind == plan.Single:
		matches, err = p.matchSingle(ctx, numbers)
	default:
		return p.emitAllPairs(ctx, numbers)
	}
	if err != nil {
		return err
	}
	if p.node.Kind == plan.Mark {
		p.markMatches(matches)
	}
	return p.emitMatches(matches)
}

// pairWithOnlyRow is the join of a scalar subquery. Without a condition it touches no row.
func (p *Prober) pairWithOnlyRow() error {
	all := pairs{probe: counting[:p.in.Rows], build: zeros[:p.in.Rows], once: true}
	if p.condition != nil {
		selected, err := p.condition.selectPairs(p, all)
		if err != nil {
			return err
		}
		all.probe, all.build = selected, zeros[:len(selected)]
	}
	return p.emitPairs(all)
}

// matchFirst returns the first match of each row. If the join needs no rows, any number but none stands for one.
func (p *Prober) matchFirst(ctx context.Context, x *index, numbers []uint32) ([]uint32, error) {
	if p.condition == nil && (p.onlyAsks() && !p.node.BuildLeft || x.starts == nil && x.members == nil) {
		return numbers, nil
	}
	if x.starts == nil && x.members == nil && p.pairsAtOnce(false) >= len(numbers) {
		return numbers, p.testOnlyCandidates(numbers)
	}
	p.openCursors(x, numbers)
	return p.search(ctx, x, p.applyCondition)
}

// testOnlyCandidates puts none in place of each candidate that fails the condition.
func (p *Prober) testOnlyCandidates(candidates []uint32) error {
	all := pairs{probe: counting[:len(candidates)], once: true}
	if allMatch(candidates) {
		p.matches = append(p.matches[:0], candidates...)
	} else if all.probe = p.selectRows(candidates, true); len(all.probe) > 0 {
		p.matches = vector.Gather(p.matches[:0], candidates, all.probe)
	} else {
		return nil
	}
	all.build = p.matches
	passed, err := p.condition.selectPairs(p, all)
	fill(candidates, none)
	for _, i := range passed {
		candidates[all.probe[i]] = all.build[i]
	}
	return err
}

func (p *Prober) matchSingle(ctx context.Context, numbers []uint32) ([]uint32, error) {
	p.resetMatches()
	return p.matches, p.eachPairs(ctx, numbers, p.applyCondition, func() error {
		for i, row := range p.pairs.probe {
			if p.matches[row] != none {
				return sql.Errorf(sql.Runtime, p.node.Span, "a subquery that is used as a value gave more than one row")
			}
			p.matches[row] = p.pairs.build[i]
		}
		return nil
	})
}

// emitAllPairs gives the pairs in the order of the probe rows, and then the rows that have none.
func (p *Prober) emitAllPairs(ctx context.Context, numbers []uint32) error {
	pads := p.keepsUnmatched(probeSide)
	p.resetMatches()
	err := p.eachPairs(ctx, numbers, p.applyCondition, func() error {
		if p.matched != nil {
			p.setMatched(p.pairs.build)
		}
		if pads {
			scatter(p.matches, p.pairs.build, p.pairs.probe)
		}
		return p.emitPairs(p.pairs)
	})
	if err != nil || !pads {
		return err
	}
	p.selectRows(p.matches, false)
	p.pairs.build = vector.Resize(p.pairs.build, len(p.selected))
	fill(p.pairs.build, uint32(p.rows))
	return p.emitPairs(pairs{probe: p.selected, build: p.pairs.build, once: true})
}

// noteMatched serves a join that asks about its build rows. One that has a match is not tried again.
func (p *Prober) noteMatched(ctx context.Context, numbers []uint32) error {
	if p.condition == nil {
		for i, number := range numbers { // a key's rows are marked together, so its first speaks for all
			if number != none && p.isMatched(p.index.member(p.index.starts[number])) {
				numbers[i] = none
			} else if number != none {
				p.setMatched([]uint32{p.index.member(p.index.starts[number])})
			}
		}
	}
	narrow := func() error {
		p.selected = p.selected[:0]
		for i, row := range p.pairs.build {
			if !p.isMatched(row) {
				p.selected = append(p.selected, uint32(i))
			}
		}
		p.pairs.keep(p.selected)
		return p.applyCondition()
	}
	return p.eachPairs(ctx, numbers, narrow, func() error {
		p.setMatched(p.pairs.build)
		return nil
	})
}

// emitMatches gives what the kind makes of rows that have at most one match each. It may change matches.
func (p *Prober) emitMatches(matches []uint32) error {
	if p.matched != nil {
		p.setMatched(matches)
	}
	out := pairs{probe: counting[:len(matches)], build: matches, once: true}
	switch kind := p.node.Kind; {
	case p.onlyAsks() && p.node.BuildLeft:
		return nil
	case kind == plan.Mark:
	case kind == plan.Semi || kind == plan.Anti:
		out.probe = p.selectRows(matches, kind == plan.Semi)
	case p.keepsUnmatched(probeSide):
		for i, row := range matches {
			matches[i] = min(row, uint32(p.rows))
		}
	case !allMatch(matches):
		out.probe = p.selectRows(matches, true)
		out.build = vector.Gather(matches[:0], matches, out.probe)
	}
	return p.emitPairs(out)
}

// allMatch relies on none being the only row with the highest bit.
func allMatch(matches []uint32) bool {
	var all uint32
	for ; len(matches) >= 4; matches = matches[4:] {
		all |= matches[0] | matches[1] | matches[2] | matches[3]
	}
	for _, row := range matches {
		all |= row
	}
	return all != none
}

// selectRows returns the rows that have a match, or else those that have none.
func (p *Prober) selectRows(matches []uint32, matched bool) []uint32 {
	selected, count, flip := vector.Resize(p.selected, len(matches)), uint32(0), uint32(bit(matched))
	for i, row := range matches {
		selected[count] = uint32(i)
		count += row>>31 ^ flip
	}
	p.selected = selected[:count]
	return p.selected
}

func (p *Prober) resetMatches() {
	p.matches = vector.Resize(p.matches, p.in.Rows)
	fill(p.matches, none)
}
