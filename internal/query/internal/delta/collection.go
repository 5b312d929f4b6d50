package delta

import (
	"cmp"
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A collection is an array, text or JSON aggregate. Its result is as large as its group, so it keeps the members, and
// gives them all to a query's own accumulator whenever one has changed.
type collection struct {
	circuit *Circuit
	call    aggregate.Call
	members bag
	working int // the bytes of the accumulator at work, which has every copy of a member: a join can make a billion
}

func (*collection) Grow(int) {}

func (c *collection) Change(groups []uint32, weights []int64, args []*vector.Vector) {
	for row, group := range groups {
		c.members.change(group, args, row, weights[row])
	}
}

func (c *collection) Results(groups []uint32, out *vector.Vector) []expr.Fault {
	return c.appendResults(nil, groups, out)
}

// appendResults halves the groups until it knows which fail, since an accumulator fails for all of them at once.
func (c *collection) appendResults(faults []expr.Fault, groups []uint32, out *vector.Vector) []expr.Fault {
	switch results, err := c.compute(groups); {
	case err == nil:
		out.AppendAll(results)
	case len(groups) > 1 && c.circuit.faults.fatal == nil:
		half := len(groups) / 2
		faults = c.appendResults(c.appendResults(faults, groups[:half], out), groups[half:], out)
	default:
		for range groups {
			faults = append(faults, expr.Fault{Row: out.Len(), Err: err})
			out.AppendNull()
		}
	}
	return faults
}

func (c *collection) compute(groups []uint32) (*vector.Vector, error) {
	defer func() { c.working = 0 }()
	accumulator, failed := c.call.New(), &c.circuit.faults
	if failed.fatal = c.feed(accumulator, groups); failed.fatal != nil {
		return nil, failed.fatal
	}
	results, err := accumulator.Finish(c.circuit.round)
	failed.fatal = context.Cause(c.circuit.round)
	return results, cmp.Or(failed.fatal, err)
}

// feed gives an accumulator the members of some groups, which it numbers from 0. Its error ends the round.
func (c *collection) feed(accumulator aggregate.Accumulator, groups []uint32) error {
	accumulator.Grow(len(groups))
	batch := vector.NewBatch(c.call.ArgTypes)
	var owners []uint32
	flush := func() error {
		if len(owners) > 0 {
			accumulator.Update(aggregate.Rows{Count: len(owners), Groups: owners}, batch.Columns)
		}
		owners, c.working = owners[:0], accumulator.Size()
		batch.Reset()
		return c.circuit.pace()
	}
	for i, group := range groups {
		for id := range c.members.rows(group) {
			copies := c.members.counts[id]
			if c.call.Spec.Distinct {
				copies = 1
			}
			for range copies {
				c.members.decode(batch.Columns, id)
				if owners = append(owners, uint32(i)); len(owners) < vector.BatchRows {
					continue
				} else if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

func (c *collection) Size() int { return c.members.Size() + c.working }
