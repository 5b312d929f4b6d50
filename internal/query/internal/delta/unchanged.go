package delta

import (
	"errors"

	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// mostCompared bounds the bytes of the removed rows that are looked for among the added ones.
const mostCompared = 16 << 20

var errEnough = errors.New("enough rows are noted")

// sendChanged sends a delta without the pairs of an added and a removed row that are alike in the scan's columns.
// Those are updates of other columns, each of which would cost a join all its matches, or a collection its whole group.
func (s *scan) sendChanged(c *Circuit, d *table.Delta) error {
	var removed interner
	var unpaired, paired []int64 // by id
	var key []byte
	read := c.read
	if err := s.send(c, d.Removed, -1, func(in changes) error {
		for row := range in.Rows {
			key = identical.appendRow(key[:0], in.Columns, row)
			id := removed.intern(key)
			unpaired = grown(unpaired, removed.end())
			if unpaired[id]++; removed.Size() > mostCompared {
				return errEnough
			}
		}
		return nil
	}); err != nil && !errors.Is(err, errEnough) {
		return err
	}
	c.read, paired = read, make([]int64, len(unpaired))

	var rest vector.Picker
	var rows []uint32
	// without leaves out the rows that it can move from one count to the other.
	without := func(from, to []int64) sink {
		return func(in changes) error {
			rows = rows[:0]
			for row := range in.Rows {
				key = identical.appendRow(key[:0], in.Columns, row)
				if id := removed.find(key); from[id] > 0 {
					from[id], to[id] = from[id]-1, to[id]+1
				} else {
					rows = append(rows, uint32(row))
				}
			}
			if len(rows) == 0 {
				return nil
			}
			return s.to(changes{rest.Keep(in.Batch, rows), in.weights[:len(rows)]}) // a scan's weights are all the same
		}
	}
	if err := s.send(c, d.Added, 1, without(unpaired, paired)); err != nil {
		return err
	}
	return s.send(c, d.Removed, -1, without(paired, unpaired))
}
