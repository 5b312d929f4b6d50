package server

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

// Definition returns the definition of the table of exactly this name.
func (s *Server) Definition(name string) (*schema.Definition, bool) {
	if t := s.hosted()[name]; t != nil {
		return t.Definition(), true
	}
	return nil, false
}

// AwaitSource returns once a table holds all that its source holds now.
func (s *Server) AwaitSource(ctx context.Context, name string) (err error) {
	defer service.ExplainDeletion(&err)
	if v := s.views.View(name); v != nil {
		return s.awaitView(ctx, v)
	}
	t, err := s.table(name)
	if err != nil {
		return err
	}
	return t.useSource(ctx, func(ctx context.Context, now *incarnation) error {
		if now.paused {
			return service.ErrPaused(name)
		}
		if now.held != nil {
			return now.held
		}
		err := now.feed.AwaitSource(ctx)
		if err != nil && ctx.Err() != nil {
			if full := now.store.Full(); full != nil {
				return fmt.Errorf("%w (%w)", full, ctx.Err())
			}
		}
		return err
	})
}

// Execute runs a fragment of a query on one snapshot of each of its tables, with those of a mirror at one commit.
// Taking a snapshot never waits, and no change waits for one, so holding several cannot deadlock.
func (s *Server) Execute(ctx context.Context, fragment *query.Fragment) (part *query.Part, err error) {
	defer service.ExplainDeletion(&err)
	snapshots := map[string]*table.Snapshot{}
	names, err := s.readViews(ctx, fragment.Tables(), snapshots) // first, since that may wait
	if err != nil {
		return nil, err
	}
	var pinFrom func(context.Context, int) error
	pinFrom = func(ctx context.Context, next int) (err error) {
		if next == len(names) {
			if err = table.CheckWhole(slices.Collect(maps.Values(snapshots))...); err == nil {
				part, err = fragment.Run(ctx, snapshots)
			}
			return err
		}
		t, err := s.table(names[next])
		if err != nil {
			return err
		}
		return t.Read(ctx, func(ctx context.Context, snapshot *table.Snapshot) error {
			snapshots[names[next]] = snapshot
			return pinFrom(ctx, next+1)
		})
	}
	err = s.whenWhole(ctx, names, func() error { return pinFrom(ctx, 0) })
	return part, err
}

// Statistics describes a table for the planner, or returns nil if the table cannot be read.
func (s *Server) Statistics(ctx context.Context, name string) (statistics *query.Statistics) {
	if v := s.views.View(name); v != nil {
		return s.viewStatistics(name, v)
	}
	t := s.hosted()[name]
	if t == nil {
		return nil
	}
	// If this fails, so does the query's own reading, with the cause.
	_ = t.Read(ctx, func(_ context.Context, snapshot *table.Snapshot) error {
		statistics = t.measured.Statistics(snapshot)
		return nil
	})
	return statistics
}
