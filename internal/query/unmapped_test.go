package query

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A merge unmaps its sources as soon as the last fragment has run, while the broker still works on the parts.
func TestAPartNeedsNoFileOfItsSnapshot(t *testing.T) {
	const keys = 600
	r, engine, fs := rand.New(rand.NewPCG(7, 7)), NewEngine(1<<30, 1<<20), vfs.NewMem()
	changes := make([]change, 2*keys)
	for i := range changes {
		changes[i] = randomChange(r, keys)
	}
	kept := load(t, changes, 0)
	stored, err := table.Open(fs, "t", kept.Definition, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(apply(t.Context(), testTable{stored, kept.Definition}, changes), stored.Seal(t.Context()), stored.Close()); err != nil {
		t.Fatal(err)
	}
	runAndUnmap := func(ctx context.Context, f *Fragment) ([]*Part, error) {
		stored, err := table.Open(fs, "t", kept.Definition, nil)
		if err != nil {
			return nil, err
		}
		defer stored.Close() // which overwrites what was mapped
		snapshot, err := stored.Pin()
		if err != nil {
			return nil, err
		}
		defer snapshot.Release()
		return clusterOf(snapshot).scatter(ctx, f)
	}
	texts := []string{
		"SELECT * FROM t", "SELECT kind, note FROM t LIMIT 5", "SELECT * FROM t WHERE id IN (1, 2, 3)",
		"SELECT kind, note, rank() OVER (PARTITION BY kind ORDER BY note) FROM t",
		"SELECT a.note, b.kind, b.note FROM t a JOIN t b ON b.id = a.small",
		"SELECT kind, mode(note), arg_max(note, id), array_agg(note ORDER BY id) FROM t GROUP BY kind",
		"SELECT kind FROM t UNION ALL SELECT note FROM t",
	}
	written := len(texts)
	for range 100 {
		texts = append(texts, randomQuery(r, keys))
	}
	for i, text := range texts {
		want, wantErr := answer(t.Context(), engine, parse(t, text), kept)
		if wantErr != nil && i >= written { // some random ones cannot be cast
			continue
		}
		p, err := engine.Plan(t.Context(), parse(t, text), clusterOf(kept), Options{})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		result, err := p.Run(t.Context(), runAndUnmap)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var got []string
		for _, batch := range result.Batches {
			got = append(got, rowsOf(batch, len(result.Names))...)
		}
		result.Release()
		if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("%s:\ngot  %.400s\nwant %.400s", text, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}
