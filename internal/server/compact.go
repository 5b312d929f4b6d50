package server

import "context"

// Compact merges the dead rows out of the table's files, and returns once their space is free.
func (t *Table) Compact(ctx context.Context) error {
	return t.use(ctx, func(ctx context.Context, now *incarnation) error { return now.store.Compact(ctx) })
}
