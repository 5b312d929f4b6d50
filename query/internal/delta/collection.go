package delta

import (
	"context"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/aggregate"
)

// A collection is an array, text or JSON aggregate. Its result is as large as its group, so it keeps the members, and
// gives them all to a query's own accumulator whenever one has changed.
type collection struct {
	call    aggregate.Call
	members bag
	// bytes counts every copy of a member. A join can give one a billion, which must be paid for before Results.
	bytes int64
}

func (*collection) Grow(int) {}

func (c *collection) Change(groups []uint32, weights []int64, args []*vector.Vector) {
	for row, group := range groups {
		c.members.change(group, args, row, weights[row])
		c.bytes += weights[row] * int64(len(c.members.key))
	}
}

func (c *collection) Results(groups []uint32, out *vector.Vector) (faults []expr.Fault) {
	accumulator, batch := c.call.New(), vector.NewBatch(c.call.ArgTypes)
	accumulator.Grow(len(groups))
	var owners []uint32
	flush := func() {
		if len(owners) > 0 {
			accumulator.Update(aggregate.Rows{Count: len(owners), Groups: owners}, batch.Columns)
			owners = owners[:0]
			reset(batch)
		}
	}
	for i, group := range groups {
		for id := range c.members.rows(group) {
			copies := c.members.counts[id]
			if c.call.Spec.Distinct {
				copies = 1
			}
			for range copies {
				c.members.decode(batch.Columns, id)
				if owners = append(owners, uint32(i)); len(owners) == vector.BatchRows {
					flush()
				}
			}
		}
	}
	flush()
	results, err := accumulator.Finish(context.Background())
	if err == nil {
		out.AppendAll(results)
		return nil
	}
	for i := range groups {
		out.AppendNull()
		faults = append(faults, expr.Fault{Row: i, Err: err})
	}
	return faults
}

func (c *collection) Size() int {
	if c.call.Spec.Distinct {
		return c.members.Size()
	}
	return max(c.members.Size(), int(c.bytes))
}
