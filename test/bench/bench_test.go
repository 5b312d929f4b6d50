package main

import (
	"math"
	"regexp"
	"slices"
	"testing"
	"time"
)

// Times are never tested. The second round restarts the server on the kept data.
func TestAnswersEqualDuckDBs(t *testing.T) {
	const rows = 200_000
	dir := t.TempDir()
	for _, round := range []string{"loaded", "reused"} {
		t.Run(round, func(t *testing.T) {
			s, err := openSystems(t.Context(), "", dir, rows)
			if err != nil {
				t.Fatal(err)
			}
			r, err := benchmark(t.Context(), s, suites(rows, regexp.MustCompile("")), 1)
			if err != nil {
				t.Error(err)
			} else if r.status.Rows != rows || r.status.KeyIndex.Keys != rows || r.reused != (round == "reused") {
				t.Errorf("status %+v, reused %v; want %d rows and keys", r.status, r.reused, rows)
			}
			if err := s.close(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestChangesLeadToTheFinalRows(t *testing.T) {
	const rows = 10_000
	h := newHistory(rows)
	latest, updated, changes := map[int64]order{}, map[int64]bool{}, 0
	for o := range h.changes() {
		if earlier, seen := latest[o.id]; seen && earlier != o {
			updated[o.id] = true
		}
		latest[o.id] = o
		changes++
	}
	if len(latest) != rows || changes != rows*6/5 || len(updated) < rows/5*99/100 {
		t.Errorf("%d changes of %d keys altered %d of them", changes, len(latest), len(updated))
	}
	for o := range h.final() {
		if latest[o.id] != o {
			t.Fatalf("final row %+v, last change %+v", o, latest[o.id])
		}
		delete(latest, o.id)
	}
	if len(latest) > 0 {
		t.Errorf("%d keys have no final row", len(latest))
	}
}

func TestChangesLeadToTheFinalCustomers(t *testing.T) {
	h := newHistory(10_000)
	latest, changes := map[int32]customer{}, 0
	for c := range h.customerChanges() {
		latest[c.id] = c
		changes++
	}
	final := slices.Collect(h.finalCustomers())
	if len(final) != 1000 || len(latest) != 1000 || changes != 1200 {
		t.Errorf("%d changes of %d keys, and %d final rows", changes, len(latest), len(final))
	}
	for _, c := range final {
		if latest[c.id] != c {
			t.Fatalf("final row %+v, last change %+v", c, latest[c.id])
		}
	}
}

func TestCompare(t *testing.T) {
	long := func(n int64) cell { return cell{kind: integer, integer: n} }
	float := func(x float64) cell { return cell{kind: double, double: x} }
	for name, c := range map[string]struct {
		ours, peers answer
		equal       bool
	}{
		"rounding":       {answer{{float(1e9), {}}}, answer{{float(1e9 + 0.5), {}}}, true},
		"double":         {answer{{float(1e9)}}, answer{{float(1e9 + 2)}}, false},
		"infinity":       {answer{{float(math.Inf(1))}}, answer{{float(1)}}, false},
		"large integer":  {answer{{long(1 << 60)}}, answer{{long(1<<60 + 1)}}, false},
		"null and zero":  {answer{{{}}}, answer{{long(0)}}, false},
		"order":          {answer{{long(1)}, {long(2)}}, answer{{long(2)}, {long(1)}}, false},
		"missing row":    {answer{{long(1)}}, answer{{long(1)}, {long(2)}}, false},
		"missing column": {answer{{long(1)}}, answer{{long(1), long(2)}}, false},
		"empty":          {nil, nil, false},
	} {
		if err := compare(c.ours, c.peers); (err == nil) != c.equal {
			t.Errorf("%s: got %v, want equal = %v", name, err, c.equal)
		}
	}
}

func TestTargets(t *testing.T) {
	for name, c := range map[string]struct {
		slowest     time.Duration
		keys, bytes int64
		met         bool
	}{
		"met":         {4, 10, 320, true},
		"slow":        {5, 10, 320, false},
		"large index": {4, 10, 321, false},
		"no index":    {4, 0, 0, false},
	} {
		r := report{suites: []suiteResult{ // a quick suite does not make up for a slow one
			{timings: []timing{{gamay: 1, duckDB: 9}}}, {timings: []timing{{gamay: 1, duckDB: 2}, {gamay: c.slowest, duckDB: 1}}},
		}}
		r.status.KeyIndex.Keys, r.status.KeyIndex.Bytes = c.keys, c.bytes
		if err := r.misses(); (err == nil) != c.met {
			t.Errorf("%s: got %v, want met = %v", name, err, c.met)
		}
	}
}
