package join

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// A gatherer fetches some columns of pairs, reusing its buffers.
type gatherer struct {
	sources []source
	places  []int // where each goes in the batch; nil for side by side
	batch   vector.Batch
	scratch []vector.Vector
	bytes   int // the most that it has held
}

func newGatherer(sources []source, width int) gatherer {
	return gatherer{sources: sources, batch: vector.Batch{Columns: make([]*vector.Vector, width)}, scratch: make([]vector.Vector, len(sources))}
}

// gather returns a batch that is lent until the next call. If every probe row is there once, its columns are not copied.
func (g *gatherer) gather(p *Prober, of pairs) (*vector.Batch, error) {
	g.batch.Rows = len(of.probe)
	whole, bytes := of.once && len(of.probe) == p.in.Rows, 0
	for i, s := range g.sources {
		var v *vector.Vector
		switch scratch := &g.scratch[i]; {
		case s.side == markSide:
			v = &p.marks
		case s.side == buildSide:
			v = p.columns[s.column].take(of.build, scratch)
		case whole:
			v = p.in.Columns[s.column]
		default:
			v = p.in.Columns[s.column].Take(of.probe, scratch)
		}
		if v == &g.scratch[i] {
			bytes += v.Size()
		}
		if g.places != nil {
			i = g.places[i]
		}
		g.batch.Columns[i] = v
	}
	growth := max(0, bytes-g.bytes)
	g.bytes += growth
	return &g.batch, p.charge.Add(growth)
}

// emitPairs needs no build rows if the join gives no build column.
func (p *Prober) emitPairs(all pairs) error {
	most := p.pairsAtOnce(false)
	if p.onlyAsks() && !p.node.BuildLeft {
		most, all.build = vector.BatchRows, zeros
	}
	for from := 0; from < len(all.probe); from += most {
		to := min(from+most, len(all.probe))
		if p.node.Kind == plan.Mark && p.node.BuildLeft {
			p.markMatched(all.build[from:to])
		}
		out, err := p.out.gather(p, pairs{probe: all.probe[from:to], build: all.build[from:to], once: all.once})
		if err != nil {
			return err
		}
		if err := p.emit(out); err != nil {
			return err
		}
	}
	return nil
}

// Finish gives the build rows of one stretch that come out once all probing is done: those that had a match, for a
// semi join; all, for a mark; and otherwise those that had none, beside nulls.
func (p *Prober) Finish(ctx context.Context, stretch int) error {
	p.in = &vector.Batch{Rows: 1}
	for _, typ := range p.types[probeSide] {
		p.in.Columns = append(p.in.Columns, vector.Of(typ, vector.NullValue(typ)))
	}
	kind, end := p.node.Kind, min(p.rows, (stretch+1)*taskRows)
	for row := stretch * taskRows; row < end; {
		rows := p.matches[:0]
		for ; row < end && len(rows) < vector.BatchRows; row++ {
			if kind == plan.Mark || p.isMatched(uint32(row)) == (kind == plan.Semi) {
				rows = append(rows, uint32(row))
			}
		}
		p.matches = rows
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := p.emitPairs(pairs{probe: zeros[:len(rows)], build: rows}); err != nil {
			return err
		}
	}
	return nil
}
