package delta

import (
	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/vector"
)

// firstCopies makes a total DISTINCT: it passes on only the first copy of a value to come, and the last to go.
type firstCopies struct {
	aggregate.Retractor
	values tally

	turned       vector.Picker
	rows, groups []uint32
	weights      []int64
}

func (d *firstCopies) Change(groups []uint32, weights []int64, args []*vector.Vector) {
	d.rows, d.groups, d.weights = d.rows[:0], d.groups[:0], d.weights[:0]
	for row, group := range groups {
		if _, turn := d.values.change(group, equal, args, row, weights[row]); turn != stayed {
			d.rows, d.groups, d.weights = append(d.rows, uint32(row)), append(d.groups, group), append(d.weights, int64(turn))
		}
	}
	d.Retractor.Change(d.groups, d.weights, d.turned.Keep(&vector.Batch{Rows: len(groups), Columns: args}, d.rows).Columns)
}

func (d *firstCopies) Size() int { return d.Retractor.Size() + d.values.Size() }
