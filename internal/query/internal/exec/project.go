package exec

import (
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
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
	var passed vector.Picker
	var selected []uint32
	return func(in Piece) error {
		var faults []expr.Fault
		if selected, faults = condition.Select(in.Batch, selected[:0]); len(faults) > 0 || len(selected) == 0 {
			return firstFault(faults)
		}
		return to(Piece{passed.Take(in.Batch, selected), in.Order})
	}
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
