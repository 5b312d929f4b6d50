package window

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/vector"
)

// Totals computes calls that are each an aggregate of the whole partition, without sorting. The rows of some whole
// partitions go through Add, and after Finish through Extend in the same order. It serves one goroutine.
type Totals struct {
	partitionBy  []int
	calls        []Call
	partitions   *group.Table // nil without PARTITION BY
	accumulators []aggregate.Accumulator
	results      []*vector.Vector
	charge       memory.Charge

	owners   []uint32 // the partition of each row
	extended int

	picks, groups []uint32
	taken, out    []vector.Vector
}

// NewTotals returns Totals for calls that are all IsTotal.
func NewTotals(calls []Call, partitionBy []int, account *memory.Account) *Totals {
	return &Totals{partitionBy: partitionBy, calls: calls, charge: account.Charge(Purpose), out: make([]vector.Vector, len(calls))}
}

// Start prepares for so many new rows.
func (t *Totals) Start(rows int) error {
	t.partitions, t.accumulators, t.results, t.extended = nil, t.accumulators[:0], t.results[:0], 0
	for _, call := range t.calls {
		t.accumulators = append(t.accumulators, call.Aggregate.New())
	}
	if len(t.partitionBy) == 0 {
		rows = vector.BatchRows // all in partition 0
	}
	if err := t.charge.Set(4 * max(rows, cap(t.owners))); err != nil {
		return err
	}
	t.owners = vector.Resize(t.owners, rows)[:0]
	return nil
}

// Add takes up to a batch of flat rows.
func (t *Totals) Add(b *vector.Batch) error {
	rows, partitions, size := aggregate.Rows{Count: b.Rows}, 1, 4*cap(t.owners)
	if len(t.partitionBy) > 0 {
		rows.Groups = t.number(b)
		t.owners, partitions, size = append(t.owners, rows.Groups...), t.partitions.Len(), size+t.partitions.Size()
	}
	for i, accumulator := range t.accumulators {
		accumulator.Grow(partitions)
		if counted, args := t.arguments(t.calls[i], b, rows); counted.Count > 0 {
			accumulator.Update(counted, args)
		}
		size += accumulator.Size()
	}
	return t.charge.Set(size)
}

func (t *Totals) number(b *vector.Batch) []uint32 {
	keys, types := make([]*vector.Vector, len(t.partitionBy)), make([]vector.Type, len(t.partitionBy))
	for i, column := range t.partitionBy {
		keys[i], types[i] = b.Columns[column], b.Columns[column].Type
	}
	if t.partitions == nil {
		t.partitions = group.NewTable(types)
	}
	return t.partitions.Number(keys)
}

// arguments returns what a call's Update takes, lent until the next call.
func (t *Totals) arguments(call Call, b *vector.Batch, rows aggregate.Rows) (aggregate.Rows, []*vector.Vector) {
	args := make([]*vector.Vector, len(call.arguments()))
	for i := range args {
		args[i] = b.Columns[call.Args[i]]
	}
	required := call.Args[:call.Aggregate.Required]
	if takesAll(b, call, required) {
		return rows, args
	}
	t.picks = passing(t.picks, b, call, required)
	if rows.Count = len(t.picks); rows.Groups != nil {
		t.groups = vector.Gather(t.groups[:0], rows.Groups, t.picks)
		rows.Groups = t.groups
	}
	t.taken = vector.Resize(t.taken, len(args))
	for i, arg := range args {
		args[i] = arg.Take(t.picks, &t.taken[i])
	}
	return rows, args
}

// Finish computes each partition's results.
func (t *Totals) Finish(ctx context.Context) error {
	for i, accumulator := range t.accumulators {
		results, err := accumulator.Finish(ctx)
		if err != nil {
			return blame(ctx, t.calls[i], err)
		}
		t.results = append(t.results, results.Flat(new(vector.Vector)))
	}
	return nil
}

// Extend adds a column for each call to the next rows. The columns are lent until the next call.
func (t *Totals) Extend(b *vector.Batch) {
	var owners []uint32
	if len(t.partitionBy) > 0 {
		owners = t.owners[t.extended:][:b.Rows]
	} else {
		owners = t.owners[:b.Rows]
	}
	t.extended += b.Rows
	for i, results := range t.results {
		if results.Type.Class() < vector.TextClass {
			results = results.Take(owners, &t.out[i])
		} else { // one long list can belong to every row
			results = &vector.Vector{Type: results.Type, Codes: owners, Dict: results}
		}
		b.Columns = append(b.Columns, results)
	}
}

// Release gives back the memory. The Totals must not be used again.
func (t *Totals) Release() { t.charge.Release() }
