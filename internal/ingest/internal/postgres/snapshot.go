package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

const (
	snapshotWorkers = 4
	// A piece is so many pages of a table, or its share of them from each partition.
	piecePages, fewestPages = 1024, 64
	// lockPatience ends a wait behind a migration, which may itself be waiting for another of the snapshot's connections.
	lockPatience = "'10s'"
)

// A snapshot copies tables as they were at one place in the log, over several connections.
type snapshot struct {
	*job
	name  string // under which a slot has exported it
	at    uint64
	began time.Time
}

// A copying is one table of a snapshot.
type copying struct {
	*Member
	origin origin
	query  string
	layout *layout
	inlet  *inlet
}

// A piece is the rows of a table that meet a condition.
type piece struct {
	*copying
	condition string
}

// take calls imported once the slot need not export the snapshot any longer.
func (s *snapshot) take(ctx context.Context, members []*Member, conn *pg.Conn, imported func()) error {
	if err := s.enter(ctx, conn, members); err != nil {
		return err
	}
	seen, err := takeSurvey(ctx, conn, s.source, members)
	if err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	var pieces []piece
	for _, t := range members {
		c, conditions, err := s.begin(ctx, conn, t, &seen)
		if err != nil {
			return fmt.Errorf("%s: %w", t.source(), err)
		}
		defer c.inlet.close()
		for _, condition := range conditions {
			pieces = append(pieces, piece{c, condition})
		}
	}
	conns := []*pg.Conn{conn}
	for len(conns) < min(snapshotWorkers, len(pieces)) {
		next, err := s.source.address.Connect(ctx)
		if err != nil {
			break // fewer will do, as under a limit on the role's connections
		}
		defer next.Close()
		if err := s.enter(ctx, next, members); err != nil {
			return err
		}
		conns = append(conns, next)
	}
	imported()
	queue := make(chan piece, len(pieces))
	for _, p := range pieces {
		queue <- p
	}
	close(queue)
	for _, conn := range conns {
		workers.Go(func() (err error) {
			defer bug.Contain(&err)
			for p := range queue {
				if err := s.copy(ctx, conn, p); err != nil {
					return fmt.Errorf("%s: %w", p.source(), err)
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

// enter begins a transaction in the snapshot, in which the tables cannot be truncated or rewritten.
func (s *snapshot) enter(ctx context.Context, conn *pg.Conn, members []*Member) error {
	var names []string
	for _, t := range members {
		names = append(names, t.source().SQL())
	}
	return conn.Run(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT "+pg.Literal(s.name)+
		"; SET LOCAL lock_timeout = "+lockPatience+"; SET LOCAL max_parallel_workers_per_gather = 0; LOCK "+strings.Join(names, ", ")+" IN ACCESS SHARE MODE")
}

// begin empties a table, and returns the conditions of its pieces.
func (s *snapshot) begin(ctx context.Context, conn *pg.Conn, t *Member, seen *survey) (*copying, []string, error) {
	source := seen.tables[t.source()]
	// The new file of such a table looks empty to an older snapshot.
	if source == nil || slices.ContainsFunc(source.Leaves, func(leaf pg.Leaf) bool { return leaf.Replaced }) {
		return nil, nil, fmt.Errorf("it was truncated or rewritten as snapshot %s began", s.name)
	}
	conditions, err := divide(ctx, conn, source)
	if err == nil {
		err = t.widen(ctx, source.Columns)
	}
	if err == nil {
		err = t.restart(ctx, s.at)
	}
	if err != nil {
		return nil, nil, err
	}
	def := t.Store.Definition()
	columns := slices.DeleteFunc(slices.Clone(source.Columns), func(c pg.Column) bool { return !wants(def, c.Field) })
	var names []string
	for _, c := range columns {
		names = append(names, pg.Quote(c.Name))
	}
	t.copiedRows.Store(0)
	t.copiedPieces.Store(0)
	t.pieces.Store(int64(len(conditions)))
	return &copying{
		Member: t, query: "SELECT " + strings.Join(names, ", ") + " FROM " + source.From(), layout: newLayout(def, columns),
		origin: origin{System: seen.System, Table: source.OID, Entry: seen.publication.Find(source.OID).Entry, Shape: source.Shape(pg.Shape{})},
		inlet:  openInlet(ctx, t.Pipeline, t.progress().changes),
	}, conditions, nil
}

// restart drops what a snapshot that was cut short has left, by a truncate in a new epoch.
func (t *Member) restart(ctx context.Context, at uint64) error {
	was := t.progress().changes
	start := table.Cursor{Topic: t.source().String(), Next: was.Next, Last: upsert.Position{Phase: 1, High: at, Known: true}}
	batch := &table.Batch{Definition: t.Store.Definition()}
	if was.Last.Known {
		start.Last.Epoch = was.Last.Epoch + 1
		batch.Truncate = &upsert.Position{Epoch: start.Last.Epoch, Known: true}
	}
	batch.Cursors = []table.Cursor{start}
	_, err := t.Store.Apply(ctx, batch)
	return err
}

// divide cuts a table into ranges of pages, which suit any key and are read in the order of the disk.
func divide(ctx context.Context, conn *pg.Conn, t *pg.Table) ([]string, error) {
	oids := []uint32{}
	for _, leaf := range t.Leaves {
		oids = append(oids, leaf.OID)
	}
	list, err := json.Marshal(oids)
	if err != nil {
		return nil, err
	}
	rows, err := pg.Select[struct{ Pages int }](ctx, conn, `
		SELECT max(pg_relation_size(value::oid)) / current_setting('block_size')::int AS pages FROM json_array_elements_text($1::json)`, string(list))
	if err != nil {
		return nil, err
	}
	return pageRanges(rows[0].Pages, max(fewestPages, piecePages/max(len(oids), 1))), nil
}

func pageRanges(pages, each int) (conditions []string) {
	from := 0
	for ; from+each < pages; from += each {
		conditions = append(conditions, fmt.Sprintf("ctid >= '(%d,0)' AND ctid < '(%d,0)'", from, from+each))
	}
	return append(conditions, fmt.Sprintf("ctid >= '(%d,0)'", from))
}

// copy reads a piece. After a table's last, it makes the table whole.
func (s *snapshot) copy(ctx context.Context, conn *pg.Conn, p piece) error {
	if err := p.Store.AwaitRoom(ctx); err != nil {
		return err
	}
	w, at := p.inlet.newWriter(p.layout), place{commit: s.at, millis: s.began.UnixMilli()}
	err := conn.Each(ctx, p.query+" WHERE "+p.condition, nil, func(values [][]byte) error {
		p.copiedRows.Add(1)
		return w.event('r', at, row{values: values})
	})
	if err == nil {
		err = w.Drain()
	}
	if err != nil || p.copiedPieces.Add(1) < p.pieces.Load() {
		return err
	}
	w.Advance(0, p.inlet.next.Load()) // the pieces' offsets were applied in any order
	if err := w.Drain(); err != nil {
		return err
	}
	// If this is given up halfway, as it may be on a full disk, the table is complete and shows with the stream's first cut.
	if err := record(ctx, p.Store, p.origin.cursor(), throughCursor(s.at)); err != nil {
		return err
	}
	p.show(s.at)
	s.log.Info("took a snapshot", "table", p.name(), "rows", p.copiedRows.Load(), "took", time.Since(s.began).Round(time.Millisecond))
	return nil
}
