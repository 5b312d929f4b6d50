package server

import (
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/query"
	"github.com/gamay-db/gamay/schema"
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
	defer explainDeletion(&err)
	t, err := s.Table(name)
	if err != nil {
		return err
	}
	return t.useSource(ctx, func(ctx context.Context, now *incarnation) error {
		if now.paused {
			return refuse(ErrUnavailable, "table %q is paused and cannot catch up with its source; POST /tables/%s/resumeConsumption", name, name)
		}
		return now.feed.AwaitSource(ctx)
	})
}

// explainDeletion gives a query that lost a table on its way the error of one that never found it.
func explainDeletion(err *error) {
	if errors.Is(*err, ErrNotFound) {
		*err = &sql.Error{Code: sql.UnknownTable, Msg: (*err).Error()}
	}
}

// Execute runs a fragment of a query on one snapshot of each of its tables. Taking a snapshot never waits, and no
// change waits for one, so holding several cannot deadlock.
func (s *Server) Execute(ctx context.Context, fragment *query.Fragment) (part *query.Part, err error) {
	defer explainDeletion(&err)
	names, snapshots := fragment.Tables(), map[string]*table.Snapshot{}
	var pinFrom func(context.Context, int) error
	pinFrom = func(ctx context.Context, next int) (err error) {
		if next == len(names) {
			part, err = fragment.Run(ctx, snapshots)
			return err
		}
		t, err := s.Table(names[next])
		if err != nil {
			return err
		}
		return t.Read(ctx, func(ctx context.Context, snapshot *table.Snapshot) error {
			snapshots[names[next]] = snapshot
			return pinFrom(ctx, next+1)
		})
	}
	err = pinFrom(ctx, 0)
	return part, err
}
