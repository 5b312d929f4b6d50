package main

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	beBareConsumerIfAsked()
	m.Run()
}

// Times are never tested. The second round uses the data that the first kept.
func TestEveryPartRuns(t *testing.T) {
	o := options{rows: 40_000, runs: 1, parts: partNames(), peers: []string{"duckdb"}, only: *regexp.MustCompile(""), keep: t.TempDir()}
	r, err := run(t.Context(), &o)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.targets) != 21 {
		t.Errorf("%d targets in:\n%s", len(r.targets), r.markdown(&o))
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

func TestRace(t *testing.T) {
	system := func(name string, value int64, times ...time.Duration) runner {
		return runner{name, func(context.Context, string) (outcome, error) {
			got := outcome{answer: answer{{{kind: integer, integer: value}}}, time: times[0]}
			times = times[1:]
			return got, nil
		}}
	}
	b, queries := &bench{options: &options{runs: 3}}, []query{{name: "q"}}
	runners := []runner{system(ours, 7, 90, 8, 6, 50), system(duck, 7, 1, 4, 4, 4), system(plain, 7, 1, 16, 16, 16)}
	timings, err := b.race(t.Context(), queries, runners...)
	if err != nil {
		t.Fatal(err)
	}
	if got := timings[0]; got.cold != 90 || got.ratio(ours, duck, plain) != 2 || got.ratio(ours, plain, replacing) != 0.5 || !math.IsNaN(got.ratio(ours, replacing)) {
		t.Errorf("got %+v", got)
	}
	b.report.timings("Queries", timings, runners, duck, plain)
	for _, want := range []string{"Lost to DuckDB: q (2.00).", "Lost to ClickHouse: none.", "**2.00**"} {
		if !strings.Contains(b.report.sections[0], want) {
			t.Errorf("no %q in:\n%s", want, b.report.sections[0])
		}
	}
	if _, err := b.race(t.Context(), queries, system(ours, 7, 1), system(duck, 7, 1), system(plain, 8, 1)); err == nil {
		t.Error("a different answer was timed")
	}
}

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		figure          float64
		atMost, atLeast bool
	}{{1, true, false}, {2, true, true}, {3, false, true}, {math.NaN(), false, false}, {math.Inf(1), false, false}} {
		var r report
		r.atMost("", 2, c.figure)
		r.atLeast("", 2, c.figure)
		if r.targets[0].met != c.atMost || r.targets[1].met != c.atLeast {
			t.Errorf("%v against 2: %+v", c.figure, r.targets)
		}
	}
}

func TestASmallFigureIsNotShownAsZero(t *testing.T) {
	for x, want := range map[float64]string{0: "0.00", 0.000489: "0.0005", 0.000012: "0.00001", 0.005: "0.005", 1.456: "1.46"} {
		if got := number(x); got != want {
			t.Errorf("%g is shown as %s, want %s", x, got, want)
		}
	}
}
