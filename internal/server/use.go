package server

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

// Name returns the table's name. Only an offline table's has a suffix.
func (t *Table) Name() string { return t.name }

// Definition returns the table's present definition.
func (t *Table) Definition() *schema.Definition { return t.current.Load().definition() }

// use runs work on the table as it is now, and cancels it when the table is deleted or the server closes.
func (t *Table) use(ctx context.Context, work func(context.Context, *incarnation) error) error {
	now := t.current.Load()
	if err := cmp.Or(context.Cause(t.life), now.fault); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	switch err := work(ctx, now); {
	case err == nil:
		return nil
	case errors.Is(err, table.ErrClosed) && t.current.Load() != now:
		return cmp.Or(context.Cause(t.life), errReplaced)
	default:
		return cmp.Or(context.Cause(t.life), err)
	}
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
	return service.Read(now.store, work)
}

// usePinning is use for work that begins by pinning a snapshot. One that is pinned outlives its store, so work has
// done nothing yet if a rebuild got in the way, and is done again.
func (t *Table) usePinning(ctx context.Context, work func(context.Context, *incarnation) error) error {
	for {
		if err := t.use(ctx, work); !errors.Is(err, errReplaced) {
			return err
		}
	}
}

// Read lends work one snapshot of the table.
func (t *Table) Read(ctx context.Context, work func(context.Context, *table.Snapshot) error) error {
	return t.usePinning(ctx, func(ctx context.Context, now *incarnation) error {
		return now.read(func(snapshot *table.Snapshot) error { return work(ctx, snapshot) })
	})
}

// Push ingests one JSON object, an array of them or JSON Lines, and returns once they are durable and visible.
func (t *Table) Push(ctx context.Context, body io.Reader, options ingest.PushOptions) (accepted, rejected int64, err error) {
	err = t.use(ctx, func(ctx context.Context, now *incarnation) (err error) {
		if err := cmp.Or(service.CheckPush(now.definition(), options), now.held, now.store.Err(), now.store.Full()); err != nil {
			return err
		}
		accepted, rejected, err = now.feed.Push(ctx, body, options)
		return err
	})
	return accepted, rejected, err
}

// Seal seals the consuming segment, and returns once its file is durable.
func (t *Table) Seal(ctx context.Context) error {
	return t.use(ctx, func(ctx context.Context, now *incarnation) error { return now.store.Seal(ctx) })
}

// Compact merges the dead rows out of the table's files, and returns once their space is free.
func (t *Table) Compact(ctx context.Context) error {
	return t.use(ctx, func(ctx context.Context, now *incarnation) error { return now.store.Compact(ctx) })
}
