package query

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/table"
)

// The key index is always the newest, while a query's snapshot may be older by updates, deletes, seals and merges.
func TestAJoinThroughTheKeyIndexSeesItsSnapshot(t *testing.T) {
	const keys = 600
	stored, engine := openTable(t, "t", `,"upsertConfig":{"mode":"FULL"}`, 300), NewEngine(1<<30, 1<<20)
	write := func(r *rand.Rand, rows int) error {
		changes := make([]change, rows)
		for i := range changes {
			changes[i] = randomChange(r, keys)
		}
		return apply(t.Context(), stored, changes)
	}
	r, lookedUp := rand.New(rand.NewPCG(7, 7)), 0
	for round := range 25 {
		snapshot, err := stored.Pin()
		if err != nil {
			t.Fatal(err)
		}
		written := make(chan error)
		go func() {
			err := write(rand.New(rand.NewPCG(uint64(round), 8)), 150)
			if err == nil && round%5 == 4 {
				err = stored.Compact(t.Context())
			}
			written <- err
		}()
		for again := true; again; {
			select {
			case err = <-written:
				again = false
			default:
			}
			lookedUp += joinSomeKeys(t, engine, snapshot, r.IntN(keys), r.IntN(keys), r.IntN(keys))
		}
		if snapshot.Release(); err != nil {
			t.Fatal(err)
		}
	}
	if lookedUp == 0 {
		t.Error("no join read only the rows of its keys")
	}
}

// joinSomeKeys compares a join with its plain plan. It returns 1 if the scan had to test no more rows than matched.
func joinSomeKeys(t *testing.T, engine *Engine, snapshot *table.Snapshot, a, b, c int) int {
	on := clusterOf(snapshot)
	query := parse(t, fmt.Sprintf("SELECT k, t.* FROM (VALUES (%d), (%d), (%d), (NULL)) v(k) LEFT JOIN t ON t.id = k", a, b, c))
	want, wantErr := on.plainAnswer(t.Context(), engine, query)
	p, err := engine.Plan(t.Context(), query, on, Options{})
	if err != nil || wantErr != nil {
		t.Fatal(err, wantErr)
	}
	result, err := p.Run(t.Context(), on.scatter)
	if err != nil {
		t.Fatal(err)
	}
	defer result.Release()
	var got []string
	for _, batch := range result.Batches {
		got = append(got, rowsOf(batch, len(result.Names))...)
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if read := result.Stats.ValuesInFilter; read > 0 && read <= 3 {
		return 1
	}
	return 0
}
