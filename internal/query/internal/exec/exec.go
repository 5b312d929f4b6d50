package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/scan"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// stretchRows is how many kept rows are worth a task of their own.
const stretchRows = 16 * vector.BatchRows

// A Piece is some of an operator's rows. Order places it among the others: it is the block that scanned rows
// came from, or the partition of a partial aggregate's groups.
type Piece struct {
	*vector.Batch
	Order int
}

// A sink takes the pieces of one goroutine, in rising order. It borrows each for the call.
type sink func(Piece) error

// An opener returns the sink for one more goroutine. A source never calls it while any of its goroutines runs,
// and does not call it at all if it has no work.
type opener func() sink

// errEnough is how a sink says that it needs no more rows. It ends that goroutine's work and is no failure.
var errEnough = errors.New("enough rows")

// A Run is one execution of a plan, or of the part of it below a Gather.
type Run struct {
	Account *memory.Account
	// Snapshots are what scans read, by the table's name.
	Snapshots map[string]*table.Snapshot
	// Gather returns what a Gather's input produces on all its servers. It is told what the joins so far want of any scans.
	Gather func(context.Context, *plan.Gather, []plan.Wanted) ([]Piece, error)
	// Wanted is that, on a server.
	Wanted []plan.Wanted
	// Handover is shared by the runs of one query in one process. It may be nil.
	Handover *Handover

	// Stats is filled in by Collect.
	Stats Stats
	// Profile, if set, is filled in by every operator.
	Profile Profile

	*progress
}

// progress is what all operators of a run share. An operator starts its inputs one after another, so it needs no lock.
type progress struct {
	whole   *memory.Account // for what is held until the query ends
	cutoffs map[*plan.Scan]*scan.Cutoff
	filters map[*plan.Scan][]scan.JoinFilter
	shared  map[*plan.Shared][]Piece
	toSend  []plan.Wanted
	read    reading
}

// chargedTo returns the run as an operator sees it whose charges go to another account.
func (r *Run) chargedTo(account *memory.Account) *Run {
	inner := *r
	inner.Account = account
	return &inner
}

// Collect returns all of a node's rows, in order, in pieces that own their memory.
// A run may collect several trees, one after another, and its Stats are then those of all.
func (r *Run) Collect(ctx context.Context, n plan.Node) (pieces []Piece, err error) {
	defer bug.Contain(&err)
	if r.progress == nil {
		r.progress = &progress{
			whole: r.Account, filters: map[*plan.Scan][]scan.JoinFilter{}, shared: map[*plan.Shared][]Piece{}, read: newReading(r.Snapshots),
		}
		if err := r.applyWanted(ctx); err != nil {
			return nil, err
		}
	}
	pieces, err = r.collect(ctx, n, plan.Unlimited)
	r.Stats = r.read.stats()
	return pieces, err
}

// collect is Collect for a caller that needs only the first rows. It may return more.
func (r *Run) collect(ctx context.Context, n plan.Node, first int64) (pieces []Piece, err error) {
	if whole := r.wholeResult(ctx, n); whole == nil {
		pieces, err = r.copyRows(ctx, n, first)
	} else {
		pieces, err = r.Profile.collected(n, whole)
	}
	slices.SortStableFunc(pieces, func(a, b Piece) int { return cmp.Compare(a.Order, b.Order) })
	return pieces, err
}

// wholeResult returns what computes a node, if it is one that has all its rows before it gives any.
func (r *Run) wholeResult(ctx context.Context, n plan.Node) func() ([]Piece, error) {
	switch n := n.(type) {
	case *plan.Values:
		return func() ([]Piece, error) { return []Piece{{Batch: n.Rows}}, nil }
	case *plan.Reread:
		return func() ([]Piece, error) { return r.reread(ctx, n) }
	case *plan.Gather:
		return func() ([]Piece, error) { return r.gather(ctx, n) }
	case *plan.Broadcast:
		return func() ([]Piece, error) { return r.broadcast(n) }
	case *plan.Limit:
		return func() ([]Piece, error) { return r.limit(ctx, n) }
	case *plan.Sort:
		return func() ([]Piece, error) { return r.sort(ctx, n) }
	case *plan.Aggregate:
		if n.Stage == plan.Partial {
			return func() ([]Piece, error) { return r.partialAggregate(ctx, n) }
		}
	}
	return nil
}

// produce pushes all of a node's rows into sinks, and then gives back all that the node and its inputs have charged.
func (r *Run) produce(ctx context.Context, n plan.Node, open opener) error {
	r = r.chargedTo(r.Account.Part())
	defer r.Account.Close()
	if r.wholeResult(ctx, n) != nil {
		pieces, err := r.collect(ctx, n, plan.Unlimited)
		if err != nil {
			return err
		}
		return emitInParallel(ctx, open, pieces)
	}
	open, done := r.Profile.pushed(n, open)
	defer done()
	switch n := n.(type) {
	case *plan.Scan:
		return r.scan(ctx, n, open)
	case *plan.Filter:
		return r.produce(ctx, n.Input, func() sink { return r.filter(n, open()) })
	case *plan.Project:
		return r.produce(ctx, n.Input, func() sink { return r.project(n, open()) })
	case *plan.Aggregate:
		return r.finalAggregate(ctx, n, open)
	case *plan.Union:
		return r.union(ctx, n, open)
	case *plan.Join:
		return r.join(ctx, n, open)
	case *plan.Window:
		return r.window(ctx, n, open)
	case *plan.Unnest:
		return r.unnest(ctx, n, open)
	}
	panic(fmt.Sprintf("no operator for %T", n))
}

// emitInParallel shares out pieces of any size among the cores, in stretches that it numbers anew.
func emitInParallel(ctx context.Context, open opener, pieces []Piece) error {
	var stretches [][]Piece
	room := 0
	for _, piece := range pieces {
		for from := 0; from < piece.Rows; {
			if room == 0 {
				stretches, room = append(stretches, nil), stretchRows
			}
			last, rows := len(stretches)-1, min(room, piece.Rows-from)
			stretches[last] = append(stretches[last], Piece{piece.Slice(from, from+rows), last})
			from, room = from+rows, room-rows
		}
	}
	return inParallel(ctx, len(stretches), func() worker {
		to := open()
		return func(ctx context.Context, task int) error { return emit(ctx, to, stretches[task]...) }
	})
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
