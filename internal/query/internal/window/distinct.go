package window

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/group"
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/vector"
)

// A numbering gives equal values equal numbers.
type numbering struct {
	*scope
	ids   []uint32 // of each row
	marks []uint32 // for each number, 0 at first
}

func (n *numbering) number(ctx context.Context, v *vector.Vector) error {
	rows, values := v.Len(), group.NewValues(v.Type)
	if err := n.hold(forFolding, 8*rows); err != nil {
		return err
	}
	n.ids = vector.Resize(n.ids, rows)
	for from := 0; from < rows; from += vector.BatchRows {
		to := min(from+vector.BatchRows, rows)
		values.Number(v.Slice(from, to), n.ids[from:to])
		if err := n.hold(forFolding, 8*rows+values.Size()); err != nil {
			return err
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
	n.marks = vector.Resize(n.marks, values.Len())
	clear(n.marks)
	return nil
}

// countOnlyFirsts narrows the counted rows to those whose argument is new to their partition.
func (n *numbering) countOnlyFirsts(ctx context.Context) error {
	if err := n.number(ctx, n.rows.Columns[n.call.Args[0]]); err != nil {
		return err
	}
	if err := n.hold(forCounted, 8*n.rows.Rows); err != nil {
		return err
	}
	if n.counted.all {
		n.counted.all, n.counted.rows = false, everyRow(n.counted.rows, n.rows.Rows)
	}
	var passed, partition uint32
	firsts := n.counted.rows[:0]
	for _, row := range n.counted.rows {
		for ; passed <= row; passed++ {
			if n.rows.Breaks[passed] == order.NewPartition {
				partition++
			}
		}
		if seenIn := &n.marks[n.ids[row]]; *seenIn != partition {
			*seenIn, firsts = partition, append(firsts, row)
		}
	}
	n.counted.rows = firsts
	n.counted.index(n.rows.Rows)
	return nil
}

// A distinctCounter slides along frames of one part. Its marks say how often rows from:to hold each value.
type distinctCounter struct {
	numbering
	from, to uint32
	distinct int64
}

func (d *distinctCounter) prepare(ctx context.Context, args []*vector.Vector) (bool, error) {
	d.from, d.to, d.distinct = 0, 0, 0
	return true, d.number(ctx, args[0])
}

func (d *distinctCounter) fold(_ context.Context, frames []spans) error {
	d.resizeOut(len(frames[0].from))
	for i, from := range frames[0].from {
		to := frames[0].to[i]
		for ; d.to < to; d.to++ {
			d.enter(d.to)
		}
		for ; d.from < from; d.from++ {
			d.leave(d.from)
		}
		d.out.Ints[i] = d.distinct
	}
	return nil
}

func (d *distinctCounter) enter(row uint32) {
	if d.marks[d.ids[row]]++; d.marks[d.ids[row]] == 1 {
		d.distinct++
	}
}

func (d *distinctCounter) leave(row uint32) {
	if d.marks[d.ids[row]]--; d.marks[d.ids[row]] == 0 {
		d.distinct--
	}
}
