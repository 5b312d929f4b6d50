package materialized

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A host has tables of one column, id, that only append.
type host struct {
	*testing.T
	*Set
	tables map[string]*table.Table
	gate   chan struct{} // unless nil, Pin waits for it
}

func withHost(t *testing.T, test func(*host)) {
	synctest.Test(t, func(t *testing.T) {
		h := &host{T: t, tables: map[string]*table.Table{}}
		for _, name := range []string{"a", "b"} {
			def := &schema.Definition{Name: name, TimeColumn: -1, Columns: []schema.Column{{Name: "id", Type: vector.Long, Nullable: true}}}
			store, err := table.Open(vfs.NewMem(), name, def, nil)
			h.check(err)
			defer store.Close()
			h.tables[name] = store
		}
		h.Set = NewSet(h, 1<<30, slog.New(slog.DiscardHandler))
		defer h.Close()
		test(h)
	})
}

func (h *host) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) Find(ref *sql.TableRef) (query.Relation, error) {
	return query.Relation{Realtime: h.tables[ref.Name].Definition()}, nil
}

func (h *host) Pin(name string) (*table.Snapshot, error) {
	if h.gate != nil {
		<-h.gate
	}
	return h.tables[name].Pin()
}

func (h *host) start(name, text string) *View {
	h.Start(name, Parse("CREATE MATERIALIZED VIEW v AS "+text))
	return h.View(name)
}

func (h *host) add(name string, from, to int64) {
	store, ids := h.tables[name], vector.New(vector.Long)
	for ; from < to; from++ {
		ids.AppendInt(from)
	}
	ticket, err := store.Apply(h.Context(), &table.Batch{Definition: store.Definition(), Columns: []*vector.Vector{ids}})
	h.check(err)
	h.check(store.AwaitVisible(h.Context(), ticket))
}

// wantRows lets the view do all that it does unasked.
func (h *host) wantRows(v *View, want int64) {
	h.Helper()
	time.Sleep(2 * longestRest)
	answer, err := v.Read(h.Context())
	if h.check(err); answer.Rows != want {
		h.Errorf("got %d rows, want %d", answer.Rows, want)
	}
}

func (h *host) wantError(call func(context.Context) error, want string) {
	h.Helper()
	time.Sleep(2 * longestRest)
	ctx, cancel := context.WithTimeout(h.Context(), time.Second)
	defer cancel()
	if err := call(ctx); err == nil || !strings.Contains(err.Error(), want) {
		h.Errorf("got the error %v, want %q", err, want)
	}
}

func reading(v *View) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := v.Read(ctx)
		return err
	}
}

func TestAViewShowsOnlyWholeTransactionsOfASource(t *testing.T) {
	withHost(t, func(h *host) {
		a, b := h.tables["a"], h.tables["b"]
		a.Show(table.Cut{Group: "db", Partial: true})
		b.Show(table.Cut{Group: "db", At: 1})
		v := h.start("v", "SELECT a.id FROM a LEFT JOIN b ON a.id = b.id WHERE b.id IS NULL")
		h.wantError(reading(v), "only a part of its source's snapshot")
		h.add("a", 0, 1)
		a.Show(table.Cut{Group: "db", At: 1})
		h.wantRows(v, 1)

		for at, apart := range []time.Duration{0, longestHold} {
			a.Hold()
			b.Hold()
			h.add("a", int64(10*at+10), int64(10*at+15))
			h.add("b", int64(10*at+10), int64(10*at+14))
			a.Show(table.Cut{Group: "db", At: uint64(at + 2)})
			h.wantRows(v, int64(1+at))
			h.wantError(v.Await, "stand at different commits")
			time.Sleep(apart)
			b.Show(table.Cut{Group: "db", At: uint64(at + 2)})
			h.wantRows(v, int64(2+at))
			if status := v.Status(); status.Builds != int64(1+at) || status.Problem != "" || status.Behind != 0 {
				h.Errorf("after the tables were apart for %v: %+v", apart, status)
			}
		}
	})
}

func TestAQueryWaitsForTheFirstBuildOrSaysSo(t *testing.T) {
	withHost(t, func(h *host) {
		h.add("a", 0, 3)
		h.gate = make(chan struct{})
		v := h.start("v", "SELECT id FROM a")
		h.wantError(reading(v), `the materialized view "v" is still being built (0%)`)
		if state := v.Status().State; state != Building {
			h.Errorf("the view is %s", state)
		}
		time.AfterFunc(time.Minute, func() { close(h.gate) })
		h.wantRows(v, 3)
	})
}

func TestTheLargestViewGoesWhenASmallOneGrowsPastTheBound(t *testing.T) {
	withHost(t, func(h *host) {
		h.add("a", 0, 10_000)
		large, small := h.start("large", "SELECT id FROM a"), h.start("small", "SELECT id FROM b")
		h.wantRows(large, 10_000)
		synctest.Wait()
		h.limit = large.Status().Bytes + 1000
		h.add("b", 0, 1000)
		h.wantError(reading(large), "ran out of memory")
		h.wantRows(small, 1000)
	})
}

func TestARoundMayHoldBackOnlySoManyFiles(t *testing.T) {
	withHost(t, func(h *host) {
		store := h.tables["a"]
		old, err := store.Pin()
		h.check(err)
		defer old.Release()
		held := pins{old}
		h.check(held.checkHeldBack(0))
		for i := range int64(30) {
			h.add("a", i, i+1)
			h.check(store.Seal(h.Context()))
		}
		time.Sleep(time.Minute) // for the merger
		h.check(held.checkHeldBack(1 << 20))
		h.wantError(func(context.Context) error { return held.checkHeldBack(0) }, `old files of table "a"`)
	})
}

// buggy is tables whose name resolution panics for one of them.
type buggy struct{ *host }

func (b buggy) Find(ref *sql.TableRef) (query.Relation, error) {
	if ref.Name == "b" {
		panic("a bug")
	}
	return b.host.Find(ref)
}

func TestAPanicFailsItsViewAlone(t *testing.T) {
	withHost(t, func(h *host) {
		h.Set.tables = buggy{h}
		sound, failing := h.start("sound", "SELECT id FROM a"), h.start("failing", "SELECT id FROM b")
		h.add("a", 0, 3)
		h.wantError(reading(failing), "internal error: a bug")
		h.wantRows(sound, 3)
	})
}
