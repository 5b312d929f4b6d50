package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// rebuildEvery keeps a rebuild that fails, or is cancelled, from starting again at once.
const rebuildEvery = time.Minute

var wider = map[vector.Type][]vector.Type{
	vector.Int:   {vector.Long, vector.Float, vector.Double, vector.Decimal},
	vector.Float: {vector.Double, vector.Decimal},
}

// A survey is the source at about one moment.
type survey struct {
	System      system
	End         uint64 // of the log
	slot        *slotState
	publication *pg.Publication
	tables      map[pg.Name]*pg.Table
}

func takeSurvey(ctx context.Context, conn *pg.Conn, source source, members []*Member) (s survey, err error) {
	rows, err := pg.Select[survey](ctx, conn, `
		SELECT json_build_object('id', system_identifier::text, 'timeline', left(pg_walfile_name(pg_current_wal_lsn()), 8)) AS system,
			pg_current_wal_flush_lsn() - '0/0' AS end
		FROM pg_control_system()`)
	if err != nil {
		return s, err
	}
	s = rows[0]
	var names []pg.Name
	for _, t := range members {
		names = append(names, t.source())
	}
	if s.tables, err = conn.Describe(ctx, names...); err != nil {
		return s, err
	}
	if s.publication, err = conn.Publication(ctx, source.publication); err != nil {
		return s, err
	}
	s.slot, err = describeSlot(ctx, conn, source.slot)
	return s, err
}

// look surveys the source, takes the members that have a gap off the roll, and answers those who wait for the log's end.
// That comes last, so that a wait never ends well for a table that has missed something.
func (k *keeper) look(ctx context.Context, source source, r *roll) (seen survey, err error) {
	k.mu.Lock()
	asked, end := k.asked, k.logEnd
	k.mu.Unlock()
	if asked > k.answered {
		if end, err = k.conn.LogEnd(ctx); err != nil {
			return seen, err
		}
	}
	before := map[*Member]uint64{}
	for _, t := range r.ready {
		before[t] = t.progress().through
	}
	if seen, err = takeSurvey(ctx, k.conn, source, k.members); err != nil {
		return seen, err
	}
	var sound []*Member
	for _, t := range r.ready {
		if cause := seen.gap(t, source, before[t]); cause != nil {
			gap := fmt.Errorf("table %s has stopped at a gap: %w. A rebuild takes a new snapshot", t.name(), cause)
			k.update(func() { t.gap = gap })
			k.log.Error("the source has stopped", "table", t.name(), "cause", cause)
			continue
		}
		if sound = append(sound, t); !r.paused {
			if err := k.review(ctx, t, seen.tables[t.source()]); err != nil {
				return seen, err
			}
		}
	}
	r.ready = sound
	k.update(func() { k.seen, k.answered, k.logEnd = seen, asked, end })
	return seen, nil
}

// gap returns why a table cannot be kept exact from where it is, which was through before the survey.
func (s *survey) gap(t *Member, source source, through uint64) error {
	from, now := t.origin(), s.tables[t.source()]
	switch {
	case s.System.ID != from.System.ID:
		return errors.New("this is another PostgreSQL cluster than the one that it has read")
	case s.System.Timeline != from.System.Timeline:
		return fmt.Errorf("PostgreSQL has gone from timeline %s to %s, as after a failover or a recovery",
			strings.TrimLeft(from.System.Timeline, "0"), strings.TrimLeft(s.System.Timeline, "0"))
	case s.End < through:
		return fmt.Errorf("it has read to %s, and PostgreSQL's log now ends at %s", pglogrepl.LSN(through), pglogrepl.LSN(s.End))
	case now == nil || now.OID != from.Table:
		return fmt.Errorf("%s was dropped, renamed or replaced", t.source())
	case s.slot == nil:
		return fmt.Errorf("the slot %s does not exist", source.slot)
	case s.slot.Lost:
		return fmt.Errorf("PostgreSQL has invalidated the slot %s, as it does one that falls behind by max_slot_wal_keep_size", source.slot)
	case s.slot.Confirmed > t.progress().through:
		return fmt.Errorf("it has read to %s, and the slot %s is at %s", pglogrepl.LSN(through), source.slot, pglogrepl.LSN(s.slot.Confirmed))
	case now.CheckChanges() != nil:
		return now.CheckChanges()
	case s.publication.Find(now.OID).Entry != from.Entry:
		return fmt.Errorf("%s was taken out of publication %s", t.source(), source.publication)
	}
	return cmp.Or(checkKey(t.Store.Definition(), now), s.publication.Check(now))
}

func checkKey(def *schema.Definition, source *pg.Table) error {
	if ours, theirs := keyOf(def), source.KeyFields(); !slices.Equal(slices.Sorted(slices.Values(ours)), slices.Sorted(slices.Values(theirs))) {
		return fmt.Errorf("its key is %q, and that of %s is %q; if that is to stay, delete the table and mirror it again", ours, source.Name, theirs)
	}
	return nil
}

// outgrown names a column whose source has become wider. Other differences of type are most likely chosen.
func (s *survey) outgrown(t *Member) string {
	source, def := s.tables[t.source()], t.Store.Definition()
	if source == nil {
		return ""
	}
	for _, ours := range def.Columns {
		at := slices.IndexFunc(source.Columns, func(c pg.Column) bool { return c.Field == ours.Name })
		if at < 0 {
			continue
		}
		if needed := source.Columns[at].ColumnType(); slices.Contains(wider[ours.Type.Elem()], needed.Elem()) {
			return fmt.Sprintf("column %q is %s, and its source now needs %s, so values may be rejected or rounded; "+
				"delete the table and its schema, and mirror it again", ours.Name, ours.Type, needed)
		}
	}
	return ""
}

// review follows a harmless change of the source table's shape, and asks for a rebuild after any other.
func (k *keeper) review(ctx context.Context, t *Member, now *pg.Table) error {
	from := t.origin()
	shape := now.Shape(from.Shape)
	if t.Rebuild == nil || shape.Equal(from.Shape) { // a successor is reviewed once it has taken its place
		k.update(func() { t.drift = "" })
		return nil
	}
	drift, err := k.driftOf(ctx, t.Store.Definition(), now, from.Shape)
	if err != nil {
		return err
	}
	if drift == "" {
		added := slices.DeleteFunc(slices.Clone(now.Columns), func(c pg.Column) bool { return from.Shape.Columns[c.Number].Field != "" })
		if err := t.widen(ctx, added); err != nil {
			return err
		}
		from.Shape = shape
		err = record(ctx, t.Store, from.cursor())
	}
	k.update(func() {
		if t.drift = drift; drift == "" || !t.config.AutoRebuild || time.Since(t.rebuildAt) < rebuildEvery {
			return
		}
		t.rebuildAt = time.Now()
		t.asking.Go(func() { // not here, since the successor halts the mirror as it joins
			if err := t.Rebuild(t.life, drift); err != nil && t.life.Err() == nil {
				k.log.Warn("cannot start a rebuild", "table", t.name(), "cause", err)
			}
		})
	})
	return err
}

func (k *keeper) driftOf(ctx context.Context, def *schema.Definition, now *pg.Table, since pg.Shape) (string, error) {
	drift, attached := now.Drift(since, func(field string) bool {
		return hasColumn(def, field) || wants(def, field) && (def.Debezium.AutoAddColumns || len(def.Transforms) > 0)
	})
	for _, leaf := range attached {
		rows, err := pg.Select[struct{ Used bool }](ctx, k.conn, "SELECT pg_relation_size($1::oid) > 0 AS used", strconv.FormatUint(uint64(leaf.OID), 10))
		if err != nil || rows[0].Used {
			return fmt.Sprintf("the partition %s was attached", leaf.Name), err
		}
	}
	return drift, nil
}

// unpublishOthers takes all but the ready members' tables out of the mirror's own publication. PostgreSQL refuses to
// update a published table that has lost its key.
func (k *keeper) unpublishOthers(ctx context.Context, source source, seen *survey, ready []*Member) {
	if !source.ownsPublication() || seen.publication == nil {
		return
	}
	for _, published := range seen.publication.Tables {
		if !slices.ContainsFunc(ready, func(t *Member) bool { return t.source() == published.Name }) {
			err := k.conn.Run(ctx, "SET LOCAL lock_timeout = '100ms'; ALTER PUBLICATION "+pg.Quote(source.publication)+" DROP TABLE ONLY "+published.SQL())
			if err != nil && ctx.Err() == nil {
				k.log.Debug("cannot take a table out of the publication yet", "table", published.Name, "cause", err)
			}
		}
	}
}
