package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pglogrepl"
	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const tableCount, firstLSN = 3, 100

var ctx = context.Background()

// contents are a table's amounts and bodies, by id.
type contents map[string][2]string

// A database makes transactions, and remembers what each left behind.
type database struct {
	log []transaction
}

type transaction struct {
	commit uint64 // it ends one later
	events []event
	after  [tableCount]contents
}

func tuple(values ...string) *pglogrepl.TupleData {
	t := &pglogrepl.TupleData{}
	for _, value := range values {
		c := &pglogrepl.TupleDataColumn{DataType: 't', Data: []byte(value)}
		if value == "n" || value == "u" {
			c = &pglogrepl.TupleDataColumn{DataType: value[0]}
		}
		t.Columns = append(t.Columns, c)
	}
	return t
}

func newDatabase(random *rand.Rand, transactions int) *database {
	d := &database{log: []transaction{{commit: firstLSN - 1, after: [tableCount]contents{{}, {}, {}}}}}
	for range transactions {
		last := d.log[len(d.log)-1]
		tx := transaction{commit: last.commit + 1 + 5*uint64(random.IntN(2))}
		for i, rows := range last.after {
			tx.after[i] = maps.Clone(rows)
		}
		tx.events = []event{{message: &pglogrepl.BeginMessage{FinalLSN: pglogrepl.LSN(tx.commit)}}}
		for range 1 + random.IntN(8) {
			n := random.IntN(1 + random.IntN(tableCount))
			tx.events = append(tx.events, event{message: d.change(random, n, tx.after[n])})
			if random.IntN(10) == 0 {
				tx.events = append(tx.events, event{reached: tx.commit})
			}
		}
		tx.events = append(tx.events, event{message: &pglogrepl.CommitMessage{TransactionEndLSN: pglogrepl.LSN(tx.commit + 1)}})
		d.log = append(d.log, tx)
	}
	return d
}

func (d *database) change(random *rand.Rand, n int, rows contents) pglogrepl.Message {
	oid, id, other, amount := uint32(n), fmt.Sprint(random.IntN(6)), fmt.Sprint(random.IntN(6)), fmt.Sprint(random.IntN(1000))
	was, exists := rows[id]
	_, taken := rows[other]
	switch luck := random.IntN(30); {
	case luck == 0:
		clear(rows)
		return &pglogrepl.TruncateMessage{RelationIDs: []uint32{oid, 99}}
	case !exists:
		rows[id] = [2]string{amount, "body " + amount}
		return &pglogrepl.InsertMessage{RelationID: oid, Tuple: tuple(id, amount, rows[id][1])}
	case luck < 6:
		delete(rows, id)
		return &pglogrepl.DeleteMessage{RelationID: oid, OldTuple: tuple(id, "n", "n")}
	case luck < 20 && !taken:
		delete(rows, id)
		rows[other] = [2]string{amount, was[1]}
		return &pglogrepl.UpdateMessage{RelationID: oid, OldTuple: tuple(id, "n", "n"), NewTuple: tuple(other, amount, []string{"u", was[1]}[luck%2])}
	}
	rows[id] = [2]string{amount, was[1]}
	return &pglogrepl.UpdateMessage{RelationID: oid, NewTuple: tuple(id, amount, "u")}
}

func (d *database) at(lsn uint64) (tx transaction) {
	for _, next := range d.log {
		if next.commit < lsn {
			tx = next
		}
	}
	return tx
}

// send returns what a slot sends from a place on.
func (d *database) send(from uint64) (events []event) {
	for oid := range uint32(tableCount) {
		events = append(events, event{message: &pglogrepl.RelationMessage{RelationID: oid, Columns: []*pglogrepl.RelationMessageColumn{
			{Name: "id", DataType: 23}, {Name: "amount", DataType: 20}, {Name: "body", DataType: 25},
		}}})
	}
	events = append(events, event{reached: from})
	for _, tx := range d.log {
		if tx.commit >= from {
			events = append(events, tx.events...)
		}
	}
	return events
}

func builtinTypes(_ context.Context, oids []uint32) (map[uint32]pg.Type, error) {
	types := map[uint32]pg.Type{}
	for _, oid := range oids {
		types[oid] = pg.Builtin(oid)
	}
	return types, nil
}

// open gives a new table an empty snapshot.
func open(fs vfs.FS) (members []*Member) {
	log := slog.New(slog.DiscardHandler)
	all := NewMirrors(log)
	for n := range tableCount {
		def := must(schema.Define(fmt.Sprintf(`{"schemaName":"t%d","enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],"columnOrder":["id","amount","body"],
			"dimensionFieldSpecs":[{"name":"id","dataType":"INT"},{"name":"amount","dataType":"LONG"},{"name":"body","dataType":"STRING"}]}`, n),
			fmt.Sprintf(`{"tableName":"t%d","tableType":"REALTIME","upsertConfig":{"mode":"FULL"},
			"ingestionConfig":{"postgresConfig":{"url":"unused","mirror":"m","table":"t"}}}`, n)))
		store := must(table.Open(fs, def.Name, def, log))
		p := must(pipeline.New(store, pipeline.Options{Limits: decode.Limits{MessageBytes: 1 << 20, JSONNesting: 16}}, log))
		t := must(all.Join(Table{Store: store, Pipeline: p}))
		if t.progress().through == 0 {
			must(0, t.restart(ctx, firstLSN))
			must(0, record(ctx, store, origin{Table: uint32(n)}.cursor(), throughCursor(firstLSN)))
			t.show(firstLSN)
		}
		members = append(members, t)
	}
	return members
}

func closeAll(members []*Member) {
	for _, t := range members {
		t.Leave()
		must(0, t.Store.Close())
	}
}

func read(s *table.Snapshot) contents {
	rows := contents{}
	for _, segment := range s.Segments {
		for _, block := range segment.Blocks {
			for row := range block.Rows() {
				if block.Hidden != nil && block.Hidden.ContainsInt(row) {
					continue
				}
				var values []string
				for i := range s.Definition.Columns {
					v := must(new(column.Reader).Read(must(block.Column(&s.Definition.Columns[i])), column.Run(row, row+1)))
					values = append(values, string(v.Format(nil, 0)))
				}
				rows[values[0]] = [2]string(values[1:])
			}
		}
	}
	return rows
}

// look holds each table that can be read to the database at its cut, and reports whether all can be read together.
func (d *database) look(t *testing.T, members []*Member, seen *[tableCount]uint64) bool {
	t.Helper()
	var snapshots []*table.Snapshot
	for n, member := range members {
		s := must(member.Store.Pin())
		defer s.Release()
		if snapshots = append(snapshots, s); table.CheckWhole(s) != nil {
			continue
		}
		tx := d.at(s.Cut.At)
		if got := read(s); !maps.Equal(got, tx.after[n]) || s.Rejected+s.Unresolved > 0 {
			t.Fatalf("table %d at %d has %v, with %v rejected; want %v", n, s.Cut.At, got, s.Rejections, tx.after[n])
		}
		// After a crash an idle table goes by an older place, which stands for the same rows.
		if s.Cut.At < seen[n] && !maps.Equal(tx.after[n], d.at(seen[n]).after[n]) {
			t.Fatalf("table %d has gone back from %d to %d", n, seen[n], s.Cut.At)
		}
		seen[n] = max(seen[n], s.Cut.At)
	}
	return table.CheckWhole(snapshots...) == nil
}

func TestEveryCutIsACommitWhereverStreamsEndAndThePowerFails(t *testing.T) {
	torn, apart := 0, 0
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		d, fs, confirmed, seen := newDatabase(random, 60), vfs.NewMem(), uint64(firstLSN), [tableCount]uint64{}
		members := open(fs)
		for done := false; !done; {
			a := newApplier(ctx, members, builtinTypes, func(durable uint64) { confirmed = max(confirmed, durable) })
			if a.reached < confirmed {
				t.Fatalf("seed %d: the slot is at %d, and a table at %d", seed, confirmed, a.reached)
			}
			events, together := d.send(a.reached), false
			end := min(random.IntN(len(events)+20), len(events))
			for _, e := range events[:end] {
				must(0, a.take(ctx, e))
				if s := a.sinks[random.IntN(tableCount)]; random.IntN(4) == 0 { // a table syncs at its own pace
					must(0, s.writer.Drain())
					must(0, record(ctx, s.Store))
				}
				if random.IntN(3) == 0 {
					must(0, a.cut(ctx, random.IntN(4) == 0))
				}
				was := together
				if together = d.look(t, members, &seen); was && !together {
					t.Fatalf("seed %d: the tables have come apart", seed)
				}
			}
			if done = end == len(events); done {
				must(0, a.cut(ctx, true))
			}
			a.close()
			if done || random.IntN(3) > 0 {
				fs = fs.Crash(random)
				for _, member := range members {
					member.Leave()
					_ = member.Store.Close() // its disk is gone
				}
				members = open(fs)
			}
			if together = d.look(t, members, &seen); slices.ContainsFunc(members, (*Member).IsTorn) {
				torn++
			} else if !together {
				apart++
			}
			if last := d.log[len(d.log)-1].commit + 1; done && (!together || confirmed != last || members[0].Store.Cut().At != last) {
				t.Fatalf("seed %d: the slot ends at %d and the tables at %v; want %d", seed, confirmed, seen, last)
			}
		}
		closeAll(members)
	}
	if torn == 0 || apart == 0 {
		t.Errorf("%d streams left a table within a transaction, and %d left tables at different commits; want some of each", torn, apart)
	}
}

func TestAStreamStopsBetweenTransactionsWithAllTablesAtOnePlace(t *testing.T) {
	d, members := newDatabase(rand.New(rand.NewPCG(1, 1)), 2), open(vfs.NewMem())
	defer closeAll(members)
	var confirmed atomic.Uint64
	a := newApplier(ctx, members, builtinTypes, func(durable uint64) { confirmed.Store(max(confirmed.Load(), durable)) })
	defer a.close()
	events := d.send(firstLSN)
	rest := len(events) - len(d.log[2].events) + 2
	batches, stopping, ended := make(chan []event), make(chan struct{}), make(chan error)
	go func() { ended <- a.run(ctx, batches, stopping) }()
	batches <- events[:rest]
	stopping <- struct{}{}
	batches <- events[rest:]
	must(0, <-ended)
	for _, member := range members {
		if p := member.progress(); !p.isWhole() || p.through != d.log[2].commit+1 || confirmed.Load() != p.through {
			t.Errorf("%s stands at %+v, and the slot at %d", member.name(), p, confirmed.Load())
		}
	}
}

func TestAnInterruptedSnapshotLeavesNoRows(t *testing.T) {
	members := open(vfs.NewMem())
	defer closeAll(members)
	member := members[0]
	l := newLayout(member.Store.Definition(), []pg.Column{{Field: "id", Type: pg.Builtin(23)}})
	for id, at := range []uint64{500, 400} { // another server's log may be shorter
		must(0, member.restart(ctx, at))
		in := openInlet(ctx, member.Pipeline, member.progress().changes)
		w := in.newWriter(l)
		must(0, w.event('r', place{commit: at}, row{values: [][]byte{fmt.Append(nil, id)}}))
		must(0, w.Drain())
		in.close()
	}
	must(0, record(ctx, member.Store))
	s := must(member.Store.Pin())
	defer s.Release()
	if ids := slices.Collect(maps.Keys(read(s))); !slices.Equal(ids, []string{"1"}) {
		t.Errorf("the table has %v", ids)
	}
}

func TestGaps(t *testing.T) {
	members := open(vfs.NewMem())
	defer closeAll(members)
	member, name := members[1], members[1].source()
	for want, spoil := range map[string]func(*survey){
		"<nil>":                      func(*survey) {},
		"another PostgreSQL cluster": func(s *survey) { s.System.ID = "7" },
		"failover":                   func(s *survey) { s.System.Timeline = "00000002" },
		"log now ends at 0/63":       func(s *survey) { s.End-- },
		"dropped, renamed":           func(s *survey) { s.tables[name].OID++ },
		"does not exist":             func(s *survey) { s.slot = nil },
		"invalidated":                func(s *survey) { s.slot.Lost = true },
		"the slot s is at 0/65":      func(s *survey) { s.slot.Confirmed++ },
		"taken out of publication":   func(s *survey) { s.publication.Tables[0].Entry++ },
		"leaves some changes out":    func(s *survey) { s.publication.Complete = false },
		"row filter":                 func(s *survey) { s.publication.Tables[0].Narrowed = true },
		`its key is ["id"]`: func(s *survey) {
			*s.tables[name] = pg.Table{OID: 1, Key: []string{"n"}, Columns: []pg.Column{{Name: "n", Field: "n"}}}
		},
		"no primary key": func(s *survey) { s.tables[name].Key = nil },
		"in no log":      func(s *survey) { s.tables[name].Leaves = []pg.Leaf{{Logged: false}} },
	} {
		s := survey{
			End: firstLSN, slot: &slotState{Confirmed: firstLSN}, publication: &pg.Publication{Complete: true, Tables: []pg.Published{{OID: 1}}},
			tables: map[pg.Name]*pg.Table{name: {OID: 1, Key: []string{"id"}, Columns: []pg.Column{{Name: "id", Field: "id"}}}},
		}
		spoil(&s)
		if got := fmt.Sprint(s.gap(member, source{slot: "s"}, firstLSN)); !strings.Contains(got, want) {
			t.Errorf("got %s; want %s", got, want)
		}
	}
}

func TestALaterOriginIsRefused(t *testing.T) {
	_, err := originOf([]table.Cursor{{Partition: table.OriginCursor, State: []byte(`{"version":2,"table":"?"}`)}})
	if err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Error(err)
	}
}
