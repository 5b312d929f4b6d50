package exec

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/vector"
)

// A runWriter turns the rows of one goroutine into runs. None spans two orders, so that the order of the input can be
// restored.
type runWriter struct {
	router *order.Router // nil without partitions
	// weeder, if set, drops the rows that are past the top even among those of their own run.
	weeder *order.Sorter

	staged, weeded *vector.Batch
	order, bytes   int
	runs           []*order.Run
	rows           int
	working, kept  *memory.Charge
}

func (a *arrangement) newRunWriter() *runWriter {
	w := &runWriter{working: a.newCharge(), kept: a.newCharge()}
	if len(a.partitionBy) > 0 {
		w.router = order.ByHash(a.partitionBy)
	}
	if a.top > 0 {
		w.weeder = a.newSorter()
	}
	return w
}

func (w *runWriter) add(ctx context.Context, in Piece) error {
	if in.Order != w.order || w.staged.Rows >= order.RunRows || w.bytes >= order.RunBytes {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	w.order, w.bytes = in.Order, w.bytes+in.Size()
	// The rows, their copy in the run, and what it takes to arrange them.
	if err := w.working.Set(2*w.bytes + order.SortBytesPerRow*(w.staged.Rows+in.Rows)); err != nil {
		return err
	}
	w.staged.AppendAll(in.Batch)
	return nil
}

func (w *runWriter) flush(ctx context.Context) error {
	rows := w.staged
	if rows == nil || rows.Rows == 0 {
		return nil
	}
	if w.weeder != nil {
		kept, _, err := w.weeder.Sort(ctx, rows)
		if err != nil {
			return err
		}
		if len(kept) <= rows.Rows/2 {
			order.Empty(w.weeded, len(kept))
			w.weeded.AppendRows(rows, kept)
			rows = w.weeded
		} else if rows.Rows >= order.BucketRows {
			w.weeder = nil // the partitions are too many for it to pay
		}
	}
	run := &order.Run{Order: w.order}
	run.Fill(rows, w.router)
	w.runs, w.rows, w.bytes = append(w.runs, run), w.rows+rows.Rows, 0
	w.staged.Reset()
	return w.kept.Add(run.Size())
}
