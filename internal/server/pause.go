package server

import (
	"context"
	"errors"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
)

// repositionPatience bounds a resume's wait for Kafka to say where the topic starts or ends, and its wait for the disk.
const repositionPatience = 10 * time.Second

// Pause stops a table's stream until Resume, across restarts. Queries and pushes go on.
func (s *Server) Pause(_ context.Context, name, comment string) error {
	return s.changeTable(name, func(t *Table) error {
		now := t.current.Load()
		if now.fault == nil && !now.definition().HasSource() {
			return define.ErrNoStream(name)
		}
		if err := t.setPause(&catalog.Pause{Since: time.Now().UTC(), Comment: comment}); err != nil || now.fault != nil || now.paused {
			return err
		}
		s.log.Info("paused table", "table", name)
		return t.restart()
	})
}

// Resume lets a paused or stopped table read on. If from is not nil, the table first moves there over any gap.
// Kafka is asked where that is before the change begins, so no other change waits for it.
func (s *Server) Resume(ctx context.Context, name string, from *ingest.From) error {
	if from == nil {
		return s.changeTable(name, func(t *Table) error { return t.resume(ctx, nil) })
	}
	asking, cancel := context.WithTimeout(ctx, repositionPatience)
	defer cancel()
	for {
		move, err := s.planMove(asking, name, *from)
		if err == nil {
			err = s.changeTable(name, func(t *Table) error { return t.resume(ctx, move) })
		}
		if !errors.Is(err, ingest.ErrOutdated) {
			return err
		}
	}
}

func (s *Server) planMove(ctx context.Context, name string, from ingest.From) (move *ingest.Move, err error) {
	t, err := s.table(name)
	if err != nil {
		return nil, err
	}
	err = t.use(ctx, func(ctx context.Context, now *incarnation) (err error) {
		switch def := now.definition(); {
		case def.Postgres != nil:
			return refusal.New(refusal.ErrInvalid, "Table %s reads PostgreSQL, where consumeFrom would leave rows wrong; rebuild it", catalog.NameWithType(name))
		case def.Stream == nil:
			return define.ErrNoStream(name)
		}
		if move, err = ingest.PlanMove(ctx, now.store, s.options, from); err != nil {
			return errNotMoved(name, err)
		}
		return nil
	})
	return move, err
}

func errNotMoved(name string, cause error) error {
	return refusal.New(refusal.ErrUnavailable, "table %q stays where it was: %w", name, cause)
}

// resume first makes the move, unless that is nil.
func (t *Table) resume(ctx context.Context, move *ingest.Move) (err error) {
	now := t.current.Load()
	if now.fault != nil {
		return now.fault
	}
	if !now.definition().HasSource() && !t.paused { // a pause outlasts the removal of a stream
		return define.ErrNoStream(t.name)
	}
	now.retire()
	if move != nil {
		ctx, cancel := context.WithTimeout(ctx, repositionPatience)
		defer cancel()
		if err = move.Make(ctx, now.store); err != nil {
			err = errNotMoved(t.name, err)
		}
	}
	if err == nil && t.paused {
		err = t.setPause(nil)
	}
	if err == nil {
		t.log.Info("resumed table", "table", t.name, "repositioned", move != nil)
	}
	return errors.Join(err, t.restart())
}

func (t *Table) setPause(pause *catalog.Pause) error {
	err := t.server.catalog.Update(func(state *catalog.State) {
		editEntry(state, t.name, func(entry *catalog.Table) { entry.Pause = pause })
	})
	if err == nil {
		t.paused = pause != nil
	}
	return err
}
