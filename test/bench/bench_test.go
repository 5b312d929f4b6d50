package main

import (
	"math"
	"regexp"
	"slices"
	"testing"
)

func TestMain(m *testing.M) {
	beBareConsumerIfAsked()
	m.Run()
}

// Times are never tested. The second round uses the data that the first kept.
func TestEveryPartRuns(t *testing.T) {
	o := options{rows: 70_000, runs: 1, parts: partNames(), peers: []string{"duckdb"}, only: *regexp.MustCompile(""), keep: t.TempDir()}
	r, err := run(t.Context(), &o)
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range r.targets {
		if target.measured == number(math.NaN()) {
			t.Errorf("%s has no figure", target.measure)
		}
	}
	o.parts, o.only = []string{"queries"}, *regexp.MustCompile("^totals$")
	if r, err = run(t.Context(), &o); err != nil || len(r.sections) != 1 {
		t.Errorf("on kept data: %d sections, %v", len(r.sections), err)
	}
}

func TestChangesLeadToTheFinalRows(t *testing.T) {
	const rows = 10_001
	h := newHistory(rows, 2*rows)
	latest, deleted, changes := map[int64]order{}, map[int64]bool{}, int64(0)
	for o := range h.changes() {
		if earlier, seen := latest[o.id]; deleted[o.id] || seen && o.version != earlier.version+1 {
			t.Fatalf("%+v follows %+v", o, earlier)
		}
		latest[o.id], deleted[o.id] = o, o.deleted
		if o.deleted {
			delete(latest, o.id)
		}
		changes++
	}
	if len(latest) != rows || changes != 2*rows || changes != h.length() || len(deleted) != rows+rows/20 {
		t.Errorf("%d changes of %d keys left %d rows", changes, len(deleted), len(latest))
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
	h := newHistory(10_000, 20_000)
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
