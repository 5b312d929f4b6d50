package server

import (
	"cmp"
	"context"

	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

// Status asks the table's source and its storage how they are.
func (t *Table) Status(ctx context.Context) (status service.Status) {
	err := t.useSource(ctx, func(ctx context.Context, now *incarnation) (err error) {
		status, err = service.StatusOf(ctx, now.store, now.feed)
		status.Paused = now.paused
		return cmp.Or(err, now.held)
	})
	if err != nil {
		status.Problem, status.Failed = err.Error(), status.Failed || t.current.Load().fault != nil
	}
	return status
}

func fromSnapshot[T any](ctx context.Context, t *Table, of func(*table.Snapshot) T) (description T, err error) {
	err = t.Read(ctx, func(_ context.Context, snapshot *table.Snapshot) error {
		description = of(snapshot)
		return nil
	})
	return description, err
}

// Segments lists the table's segments.
func (t *Table) Segments(ctx context.Context) ([]service.Segment, error) {
	return fromSnapshot(ctx, t, service.SegmentsOf)
}

// Indexes says how far each of the table's indexes is built.
func (t *Table) Indexes(ctx context.Context) ([]service.Index, error) {
	return fromSnapshot(ctx, t, service.IndexesOf)
}

// Rejections returns the latest messages that did not become rows.
func (t *Table) Rejections(ctx context.Context) (service.Rejections, error) {
	return fromSnapshot(ctx, t, service.RejectionsOf)
}

// History returns up to so many stored versions of a key, which has a text for each of its columns.
func (t *Table) History(ctx context.Context, key []string, most int) (history service.History, err error) {
	err = t.Read(ctx, func(ctx context.Context, snapshot *table.Snapshot) (err error) {
		history, err = service.HistoryOf(ctx, snapshot, key, most)
		return err
	})
	return history, err
}
