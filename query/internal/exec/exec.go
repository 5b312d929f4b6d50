// Package exec runs a plan by pushing batches through its operators, on every core.
//
// A source, such as a scan, starts a goroutine for each core and opens a sink for each. Filters and projections
// are sinks that pass on what they compute, so a chain of them runs within one goroutine, on rows that are still in
// its cache. Aggregates and sorts keep state in each sink, join those states when their input ends, and are then
// sources themselves. Every operator that keeps rows charges them to the query's memory account.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/memory"
	"github.com/gamay-db/gamay/query/internal/plan"
	"github.com/gamay-db/gamay/query/internal/scan"
)

// A Piece is some of an operator's rows. Order places it among the others: it is the block that scanned rows
// came from, or the partition of a partial aggregate's groups.
type Piece struct {
	*vector.Batch
	Order int
}

// A sink takes the pieces of one goroutine, in rising order. It borrows each for the call.
type sink func(Piece) error

// An opener returns the sink for one more goroutine. A source calls it before it starts any of them.
type opener func() sink

// errEnough is how a sink says that it needs no more rows. It ends that goroutine's work and is no failure.
var errEnough = errors.New("enough rows")

// A Run is one execution of a plan, or of the part of it below a Gather.
type Run struct {
	Account *memory.Account
	// Snapshot is what a Scan reads.
	Snapshot *table.Snapshot
	// Gather returns what a Gather's input produces on all its servers.
	Gather func(context.Context, *plan.Gather) ([]Piece, error)

	// Stats is filled in by the scan.
	Stats Stats

	cutoff scan.Cutoff
}

// Collect returns all of a node's rows, in order, in pieces that own their memory.
func (r *Run) Collect(ctx context.Context, n plan.Node) (pieces []Piece, err error) {
	defer bug.Contain(&err)
	return r.collect(ctx, n, plan.Unlimited)
}

// collect is Collect for a caller that needs only the first rows. It may return more.
func (r *Run) collect(ctx context.Context, n plan.Node, first int64) ([]Piece, error) {
	var pieces []Piece
	var err error
	switch n := n.(type) {
	case *plan.Gather:
		pieces, err = r.Gather(ctx, n)
	case *plan.Limit:
		pieces, err = r.limit(ctx, n)
	case *plan.Sort:
		pieces, err = r.sort(ctx, n)
	case *plan.Aggregate:
		if n.Stage == plan.Partial {
			pieces, err = r.partialAggregate(ctx, n)
			break
		}
		pieces, err = r.copyRows(ctx, n, first)
	default:
		pieces, err = r.copyRows(ctx, n, first)
	}
	slices.SortStableFunc(pieces, func(a, b Piece) int { return cmp.Compare(a.Order, b.Order) })
	return pieces, err
}

// produce pushes all of a node's rows into sinks.
func (r *Run) produce(ctx context.Context, n plan.Node, open opener) error {
	switch n := n.(type) {
	case *plan.Scan:
		return r.scan(ctx, n, open)
	case *plan.OneRow:
		return emit(ctx, open(), Piece{Batch: &vector.Batch{Rows: 1}})
	case *plan.Filter:
		return r.produce(ctx, n.Input, func() sink { return filter(n, open()) })
	case *plan.Project:
		return r.produce(ctx, n.Input, func() sink { return r.project(n, open()) })
	case *plan.Aggregate:
		if n.Stage != plan.Partial {
			return r.finalAggregate(ctx, n, open)
		}
	case *plan.Gather, *plan.Limit, *plan.Sort:
	default:
		panic(fmt.Sprintf("no operator for %T", n))
	}
	pieces, err := r.collect(ctx, n, plan.Unlimited)
	if err != nil {
		return err
	}
	return emit(ctx, open(), pieces...)
}

// emit pushes pieces of any size into a sink, a batch at a time.
func emit(ctx context.Context, to sink, pieces ...Piece) error {
	for _, piece := range pieces {
		for from := 0; from < piece.Rows; from += vector.BatchRows {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if err := to(Piece{piece.Slice(from, min(from+vector.BatchRows, piece.Rows)), piece.Order}); err != nil {
				return err
			}
		}
	}
	return nil
}
