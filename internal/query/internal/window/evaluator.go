package window

import (
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// Purpose is what a window's memory is charged for.
const Purpose = "computing a window"

// Rows are whole partitions, sorted, in flat columns.
type Rows struct {
	*vector.Batch
	Breaks []order.Break

	// If every call OnlyCounts, the rows may instead be a part of one partition that holds whole groups of peers.
	// These count the rows and the groups of the other parts.
	Before, After, GroupsBefore int
}

// A kernel computes one call into its scope's out.
type kernel interface {
	// start prepares for the scope's rows, which are new.
	start(ctx context.Context) error
	// next is called for each step through them, in order.
	next(ctx context.Context, s *step) error
}

// An Evaluator computes the calls of a window. It serves one goroutine, and keeps its buffers from one Run to the next.
type Evaluator struct {
	rows    Rows
	scopes  []*scope
	kernels []kernel
	step    step
}

// NewEvaluator returns an evaluator for rows that are sorted by orderBy within their partitions.
func NewEvaluator(calls []Call, orderBy []order.Key, account *memory.Account) *Evaluator {
	e := &Evaluator{}
	for _, call := range calls {
		s := &scope{call: call, orderBy: orderBy, rows: &e.rows, charge: account.Charge(Purpose)}
		newKernel := newAggregator
		if call.Aggregate == nil {
			newKernel = Lookup(call.Name).newKernel
		}
		e.scopes, e.kernels = append(e.scopes, s), append(e.kernels, newKernel(s))
	}
	return e
}

// Run lends the rows to emit, a batch at a time and with a further column for each call.
func (e *Evaluator) Run(ctx context.Context, rows Rows, emit func(*vector.Batch) error) error {
	e.rows = rows
	for i, k := range e.kernels {
		if err := e.scopes[i].hold(forSteps, stepBytesPerRow*min(rows.Rows, vector.BatchRows)); err != nil {
			return err
		}
		if err := k.start(ctx); err != nil {
			return blame(ctx, e.scopes[i].call, err)
		}
	}
	e.step.start(rows.Breaks)
	for from := 0; from < rows.Rows; from += vector.BatchRows {
		to := min(from+vector.BatchRows, rows.Rows)
		e.step.moveTo(from, to)
		out := rows.Slice(from, to)
		for i, k := range e.kernels {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if err := k.next(ctx, &e.step); err != nil {
				return blame(ctx, e.scopes[i].call, err)
			}
			out.Columns = append(out.Columns, &e.scopes[i].out)
		}
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}

// Release gives back the evaluator's memory. It must not run again.
func (e *Evaluator) Release() {
	for _, s := range e.scopes {
		s.charge.Release()
	}
}

// blame gives an aggregate's failure the place of its call.
func blame(ctx context.Context, call Call, err error) error {
	if stopped := context.Cause(ctx); stopped != nil {
		return stopped
	}
	if _, placed := errors.AsType[*sql.Error](err); placed {
		return err
	}
	return sql.Errorf(sql.Runtime, call.Span, "%v", err)
}
