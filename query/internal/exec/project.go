package exec

import (
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/plan"
)

func (r *Run) project(n *plan.Project, to sink) sink {
	p := r.newProjection(n.Exprs)
	return func(in Piece) error {
		out, err := p.apply(in.Batch)
		if err != nil {
			return err
		}
		return to(Piece{out, in.Order})
	}
}

func (r *Run) filter(n *plan.Filter, to sink) sink {
	condition := expr.NewEvaluator(n.Condition).Within(r.Account.Meter())
	var passed picker
	var selected []uint32
	return func(in Piece) error {
		var faults []expr.Fault
		if selected, faults = condition.Select(in.Batch, selected[:0]); len(faults) > 0 || len(selected) == 0 {
			return firstFault(faults)
		}
		return to(Piece{passed.pick(in.Batch, selected), in.Order})
	}
}

// A picker takes rows out of batches, reusing its buffers.
type picker struct {
	out     vector.Batch
	scratch []vector.Vector
}

// pick returns the listed rows, lent until the next call. Dictionary-coded columns stay so.
func (p *picker) pick(in *vector.Batch, rows []uint32) *vector.Batch {
	if p.scratch == nil {
		p.scratch, p.out.Columns = make([]vector.Vector, len(in.Columns)), make([]*vector.Vector, len(in.Columns))
	}
	p.out.Rows = len(rows)
	for i, column := range in.Columns {
		p.out.Columns[i] = column.Take(rows, &p.scratch[i])
	}
	return &p.out
}

// A projection evaluates several expressions for one goroutine.
type projection struct {
	evaluators []*expr.Evaluator
	out        vector.Batch
	buffers    *buffers
}

func (r *Run) newProjection(exprs []expr.Expr) *projection {
	p := &projection{out: vector.Batch{Columns: make([]*vector.Vector, len(exprs))}, buffers: r.newBuffers()}
	for _, e := range exprs {
		p.evaluators = append(p.evaluators, p.buffers.newEvaluator(e))
	}
	return p
}

// apply returns a column for each expression, lent until the next call.
func (p *projection) apply(in *vector.Batch) (*vector.Batch, error) {
	p.out.Rows = in.Rows
	p.buffers.restart()
	for i, evaluator := range p.evaluators {
		var faults []expr.Fault
		if p.out.Columns[i], faults = evaluator.Eval(in); len(faults) > 0 {
			return nil, firstFault(faults)
		}
		if err := p.buffers.add(1, in.Rows, p.out.Columns[i]); err != nil {
			return nil, err
		}
	}
	return &p.out, nil
}

func firstFault(faults []expr.Fault) error {
	if len(faults) == 0 {
		return nil
	}
	return faults[0].Err
}
