package server

import (
	"cmp"
	"context"
	"io"

	"github.com/gamay-db/gamay/internal/table"
)

// Name returns the table's name, without a suffix.
func (t *Table) Name() string { return t.name }

// use runs work on the table as it is now, and cancels it when the table is deleted or the server closes.
func (t *Table) use(ctx context.Context, work func(context.Context, *incarnation) error) error {
	now := t.current.Load()
	if err := cmp.Or(context.Cause(t.life), now.fault); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	if err := work(ctx, now); err != nil {
		return cmp.Or(context.Cause(t.life), err)
	}
	return nil
}

// useSource is use for work that asks the table's source. If an update stops that source meanwhile, the work is
// done again with the next one.
func (t *Table) useSource(ctx context.Context, work func(context.Context, *incarnation) error) error {
	for {
		var interrupted bool
		err := t.use(ctx, func(ctx context.Context, now *incarnation) error {
			err := work(ctx, now)
			if !now.retiring.Load() {
				return err
			}
			select {
			case <-now.replaced:
				interrupted = true
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if !interrupted {
			return err
		}
	}
}

// read runs work on one snapshot.
func (now *incarnation) read(work func(*table.Snapshot) error) error {
	snapshot, err := now.store.Pin()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	return work(snapshot)
}

// Read lends work one snapshot of the table.
func (t *Table) Read(ctx context.Context, work func(context.Context, *table.Snapshot) error) error {
	return t.use(ctx, func(ctx context.Context, now *incarnation) error {
		return now.read(func(snapshot *table.Snapshot) error { return work(ctx, snapshot) })
	})
}

// Push ingests one JSON object, an array of them or JSON Lines, and returns once they are durable and visible.
func (t *Table) Push(ctx context.Context, body io.Reader) (accepted, rejected int64, err error) {
	err = t.use(ctx, func(ctx context.Context, now *incarnation) (err error) {
		accepted, rejected, err = now.feed.Push(ctx, body)
		return err
	})
	return accepted, rejected, err
}

// Seal seals the consuming segment, and returns once its file is durable.
func (t *Table) Seal(ctx context.Context) error {
	return t.use(ctx, func(ctx context.Context, now *incarnation) error { return now.store.Seal(ctx) })
}
