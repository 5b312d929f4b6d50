package table

import (
	"context"
	"errors"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestAHoldHidesRowsUntilShow(t *testing.T) {
	def, err := schema.Define(`{"schemaName":"t","dimensionFieldSpecs":[{"name":"n","dataType":"LONG"}]}`, `{"tableName":"t","tableType":"REALTIME"}`)
	if err != nil {
		t.Fatal(err)
	}
	store, err := Open(vfs.NewMem(), "t", def, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	pin := func(rows int64, cut Cut) *Snapshot {
		t.Helper()
		s, err := store.Pin()
		if err != nil || s.Rows != rows || s.Cut != cut {
			t.Fatalf("pinned %+v, %v; want %d rows at %v", s, err, rows, cut)
		}
		t.Cleanup(s.Release)
		return s
	}
	first, second := Cut{Group: "g", At: 1}, Cut{Group: "g", At: 2}
	plain := pin(0, Cut{})
	store.Show(first)
	store.Hold()
	column := vector.New(vector.Long)
	column.AppendInt(7)
	if _, err := store.Apply(context.Background(), &Batch{Definition: def, Columns: []*vector.Vector{column}}); err != nil {
		t.Fatal(err)
	}
	if err := store.Seal(context.Background()); err != nil {
		t.Fatal(err)
	}
	store.Hold()
	before := pin(0, first)
	store.Show(second)
	after := pin(1, second)
	store.Show(Cut{Group: "g", Partial: true})
	partial := pin(1, Cut{Group: "g", Partial: true})

	if err := CheckWhole(plain, after, after); err != nil {
		t.Error(err)
	}
	for _, refused := range [][]*Snapshot{{before, plain, after}, {partial}} {
		if err := CheckWhole(refused...); !errors.Is(err, ErrNotWhole) {
			t.Errorf("%d snapshots gave %v", len(refused), err)
		}
	}
}
