package server

import (
	"context"
	"errors"
	"time"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/catalog"
)

// repositionPatience bounds how long other changes wait for Kafka to say where a topic starts or ends.
const repositionPatience = 10 * time.Second

// PauseOf returns why a table is paused, or nil if it is not.
func (s *Server) PauseOf(name string) *catalog.Pause { return s.catalog.State().Tables[name].Pause }

// Pause stops a table's stream until Resume, across restarts. Queries and pushes go on.
func (s *Server) Pause(name, comment string) error {
	return s.changeTable(name, func(t *Table) error {
		now := t.current.Load()
		if now.fault == nil && now.definition().Stream == nil {
			return errNoStream(name)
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
		if now.definition().Stream == nil && (from != nil || !t.paused) { // a pause outlasts the removal of a stream
			return errNoStream(name)
		}
		now.retire()
		var err error
		if from != nil {
			ctx, cancel := context.WithTimeout(ctx, repositionPatience)
			defer cancel()
			if err = ingest.Reposition(ctx, now.store, s.options, *from); err != nil {
				err = refuse(ErrUnavailable, "table %q stays where it was: %w", name, err)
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

func errNoStream(name string) error {
	return refuse(ErrInvalid, "Table %s reads no stream", NameWithType(name))
}
