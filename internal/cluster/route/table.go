package route

import (
	"context"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/service"
)

// A Table has those calls of a service.Table that are about its rows. Each goes to the table that has the name then.
type Table struct {
	router *Router
	name   string
}

// Table returns the calls for the table of exactly this name.
func (r *Router) Table(name string) Table { return Table{r, name} }

func (t Table) use(work func(*state.Generation) error) error {
	return t.router.onCurrent([]string{t.name}, func(generations []*state.Generation, _ []lens) error { return work(generations[0]) })
}

// describe asks one replica of each shard, and merges a field of their replies.
func describe[T any](ctx context.Context, t Table, request peer.Request, field func(peer.Reply) T, merge func([]T) T) (whole T, err error) {
	err = t.use(func(g *state.Generation) error {
		replies, err := t.router.askAll(ctx, g, request)
		if err != nil {
			return err
		}
		shards := make([]T, len(replies))
		for i, reply := range replies {
			shards[i] = field(reply)
		}
		whole = merge(shards)
		return nil
	})
	return whole, err
}

// Status adds up one replica of each shard. No later answer has less than it shows.
func (t Table) Status(ctx context.Context) (status service.Status) {
	err := t.use(func(g *state.Generation) (err error) {
		status, err = t.router.status(ctx, g, peer.Status)
		return err
	})
	if err != nil {
		status.Problem = err.Error()
	}
	return status
}

// Segments lists those of one replica of each shard. Replicas hold the same rows, but cut them differently.
func (t Table) Segments(ctx context.Context) ([]service.Segment, error) {
	return describe(ctx, t, peer.Request{Action: peer.Segments}, func(r peer.Reply) []service.Segment { return r.Segments }, service.MergeSegments)
}

// Indexes says how far each index is built.
func (t Table) Indexes(ctx context.Context) ([]service.Index, error) {
	return describe(ctx, t, peer.Request{Action: peer.Indexes}, func(r peer.Reply) []service.Index { return r.Indexes }, service.MergeIndexes)
}

// Rejections returns the latest messages that did not become rows.
func (t Table) Rejections(ctx context.Context) (service.Rejections, error) {
	return describe(ctx, t, peer.Request{Action: peer.Rejections}, func(r peer.Reply) service.Rejections { return r.Rejections }, service.MergeRejections)
}

// History returns up to so many stored versions of a key.
func (t Table) History(ctx context.Context, key []string, most int) (service.History, error) {
	request := peer.Request{Action: peer.History, Key: key, Most: most}
	return describe(ctx, t, request, func(r peer.Reply) service.History { return r.History }, service.MergeHistories)
}

// CheckNothingPushed fails if the table has rows that a rebuild would lose.
func (t Table) CheckNothingPushed(ctx context.Context) error {
	return t.use(func(g *state.Generation) error {
		_, err := t.router.askAll(ctx, g, peer.Request{Action: peer.CheckNothingPushed})
		return err
	})
}

// Seal seals the consuming segment of every ready replica. A checkpoint follows in the background.
func (t Table) Seal(ctx context.Context) error {
	return t.use(func(g *state.Generation) error { return t.router.tellAll(ctx, g, peer.Seal) })
}

// Compact merges the dead rows out of every ready replica's files.
func (t Table) Compact(ctx context.Context) error {
	return t.use(func(g *state.Generation) error { return t.router.tellAll(ctx, g, peer.Compact) })
}
