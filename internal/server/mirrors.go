package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

const (
	ownerLength = 8
	// wholePatience is how long a query waits for its tables to stand at one commit, as they do soon after a restart.
	wholePatience = 3 * time.Second
)

// postgres returns nil unless the table is known to read PostgreSQL.
func (t *Table) postgres() *schema.Postgres {
	if def := t.Definition(); def != nil {
		return def.Postgres
	}
	return nil
}

// settleMirrors lets the mirrors go on that a change has halted.
func (s *Server) settleMirrors() {
	unavailable := map[string]string{}
	for _, t := range s.hosted() {
		if config := t.postgres(); config != nil && t.current.Load().fault != nil {
			unavailable[config.Mirror] = t.name
		}
	}
	if s.lacksSlotOwner() {
		err := s.catalog.Update(func(state *catalog.State) { state.SlotOwner = strings.ToLower(rand.Text()[:ownerLength]) })
		if err != nil {
			s.log.Error("cannot name the slots, so PostgreSQL is not read until that works", "error", err)
			return
		}
	}
	s.mirrors.Settle(s.catalog.State().SlotOwner, unavailable)
}

func (s *Server) lacksSlotOwner() bool {
	for _, t := range s.hosted() {
		if t.postgres() != nil {
			return s.catalog.State().SlotOwner == ""
		}
	}
	return false
}

// checkMirror keeps a new table out of a mirror that reads something else, which it would hold up.
func (s *Server) checkMirror(def *schema.Definition) error {
	if def.Postgres == nil || s.hosted()[def.Name] != nil {
		return nil
	}
	for _, t := range s.hosted() {
		if other := t.postgres(); other != nil && other.Mirror == def.Postgres.Mirror && !ingest.SameSource(other, def.Postgres) {
			return refusal.New(refusal.ErrConflict, "Table %s of mirror %s has another url, password or publication; give the same, or name another mirror",
				t.name, other.Mirror)
		}
	}
	return nil
}

// dissolveMirrors drops the slots that only some tables read. It comes before their deletion, since after a crash
// between the two a table without its slot says so, and a slot without its table would fill PostgreSQL's disk.
func (s *Server) dissolveMirrors(doomed []*Table) (err error) {
	kept := map[string]bool{}
	for _, t := range s.hosted() {
		if config := t.postgres(); config != nil && !slices.Contains(doomed, t) {
			kept[config.Mirror] = true
		}
	}
	for _, t := range doomed {
		if config := t.postgres(); config != nil && !kept[config.Mirror] {
			err = errors.Join(err, s.mirrors.Dissolve(context.Background(), s.catalog.State().SlotOwner, config))
		} else if config == nil && t.current.Load().fault != nil && bytes.Contains(s.catalog.State().Tables[t.name].Config, []byte(`"postgresConfig"`)) {
			err = errors.Join(err, fmt.Errorf("its config could not be read, so its slot stays; if no other table reads that, drop it in PostgreSQL. "+
				"Its name ends in _%s", s.catalog.State().SlotOwner))
		}
	}
	if err != nil {
		s.log.Error("cannot drop a slot", "error", err)
		return refusal.New(refusal.ErrUnavailable, "The table is deleted, but %w", err)
	}
	return nil
}

// rebuildFor starts the rebuild that a table's source calls for, unless one is running.
func (t *Table) rebuildFor(ctx context.Context, cause string) error {
	if err := t.server.beginChangeWithin(ctx); err != nil {
		return err
	}
	defer t.server.endChange()
	if t.runningRebuild() != nil {
		return nil
	}
	t.log.Info("the source has changed rows without logging them", "table", t.name, "cause", cause)
	return t.startRebuild(true)
}

// whenWhole repeats a reading of some tables for as long as it finds them at different commits, but not for long.
func (s *Server) whenWhole(ctx context.Context, names []string, read func() error) error {
	err := read()
	if !errors.Is(err, table.ErrNotWhole) {
		return err
	}
	patience := wholePatience
	if deadline, bounded := ctx.Deadline(); bounded {
		patience = min(patience, time.Until(deadline)/2) // so that the cause is told, and not a timeout
	}
	for began, wait := time.Now(), 50*time.Microsecond; time.Since(began) < patience && ctx.Err() == nil; wait = min(2*wait, 20*time.Millisecond) {
		time.Sleep(wait)
		if err = read(); !errors.Is(err, table.ErrNotWhole) {
			return err
		}
	}
	return refusal.New(refusal.ErrUnavailable, "%w%s", err, s.whyBehind(names))
}

// whyBehind explains the mirrored table that is furthest behind.
func (s *Server) whyBehind(names []string) (why string) {
	var least uint64
	for _, name := range names {
		if t := s.hosted()[name]; t != nil && t.postgres() != nil {
			if now := t.current.Load(); now.fault == nil && (why == "" || now.store.Cut().At < least) {
				why, least = "; "+name+": "+now.feed.WhyBehind(), now.store.Cut().At
			}
		}
	}
	return why
}
