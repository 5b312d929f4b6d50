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

// repositionPatience bounds how long other changes wait for Kafka to say where a topic starts or ends.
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
func (s *Server) Resume(ctx context.Context, name string, from *ingest.From) error {
	return s.changeTable(name, func(t *Table) error {
		now := t.current.Load()
		if now.fault != nil {
			return now.fault
		}
		if now.definition().Postgres != nil && from != nil {
			return refusal.New(refusal.ErrInvalid, "Table %s reads PostgreSQL, where consumeFrom would leave rows wrong; rebuild it", catalog.NameWithType(name))
		}
		if !now.definition().HasSource() && (from != nil || !t.paused) { // a pause outlasts the removal of a stream
			return define.ErrNoStream(name)
		}
		now.retire()
		var err error
		if from != nil {
			ctx, cancel := context.WithTimeout(ctx, repositionPatience)
			defer cancel()
			if err = ingest.Reposition(ctx, now.store, s.options, *from); err != nil {
				err = refusal.New(refusal.ErrUnavailable, "table %q stays where it was: %w", name, err)
			}
		}
		if err == nil && t.paused {
			err = t.setPause(nil)
		}
		if err == nil {
			s.log.Info("resumed table", "table", name, "repositioned", from != nil)
		}
		return errors.Join(err, t.restart())
	})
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
