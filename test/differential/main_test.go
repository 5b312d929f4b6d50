package differential

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	seed    = flag.Uint64("seed", 1, "what the tables and queries are made from")
	first   = flag.Int("first", 0, "the number of the first query")
	queries = flag.Int("queries", 2000, "how many queries to run")
	reports = flag.Int("reports", 3, "how many failures of each kind to shrink and print")
)

const (
	queriesPerDataset = 1000
	viewsTried        = 8
	shrinkTime        = 20 * time.Second
	slowQuery         = 3 * time.Second
)

func TestGamayAgreesWithDuckDB(t *testing.T) {
	seen := &tally{features: map[string]int{}, faults: map[string]int{}}
	for from, end := *first, *first+*queries; from < end; {
		dataset := from / queriesPerDataset
		to := min(end, (dataset+1)*queriesPerDataset)
		t.Run(fmt.Sprint("dataset", dataset), func(t *testing.T) { newRun(t, dataset).ask(from, to, seen) })
		from = to
	}
	seen.report(t)
}

// A run is both systems with one set of tables.
type run struct {
	*testing.T
	systems
	tables []*table
	views  []namedQuery
}

func newRun(t *testing.T, dataset int) run {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, source := t.TempDir(), newRandom(*seed, ^uint64(dataset))
	s, err := startSystems(t.Context(), dir)
	must(err)
	t.Cleanup(func() { must(s.stop()) })
	r := run{T: t, systems: s, tables: newTables(source)}
	for _, table := range r.tables {
		must(s.loadGamay(t.Context(), table))
		must(s.loadDuckDB(t.Context(), table, dir))
	}
	for range viewsTried {
		q := newGenerator(source, r.tables, r.views).view()
		switch o := s.check(t.Context(), q); {
		case o.fault != "":
			r.report(fmt.Sprintf("a view of -seed %d -first %d", *seed, dataset*queriesPerDataset), q, o)
		case o.rows > 0:
			r.views = append(r.views, namedQuery{fmt.Sprint("v", len(r.views)), "view", q})
			must(s.createView(t.Context(), r.views[len(r.views)-1]))
		}
	}
	return r
}

func (r run) ask(from, to int, seen *tally) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for {
				number := from + int(taken.Add(1)) - 1
				if number >= to {
					return
				}
				r.askOne(number, seen)
			}
		})
	}
	workers.Wait()
}

func (r run) askOne(number int, seen *tally) {
	g := newGenerator(newRandom(*seed, uint64(number)), r.tables, r.views)
	q := g.statement()
	flags := fmt.Sprintf("-seed %d -first %d -queries 1", *seed, number)
	o := r.check(r.Context(), q)
	if o.spent[gamaySQL] > slowQuery {
		r.Logf("%s: Gamay took %v and DuckDB %v\n%s", flags, o.spent[gamaySQL], o.spent[duckSQL], q.text(gamaySQL))
	}
	if alike := seen.add(o, g.features); alike > 0 && alike <= *reports {
		r.report(flags, q, o)
	}
}

// report shrinks a query that went wrong, and fails the test with it.
func (r run) report(flags string, q query, o outcome) {
	deadline := time.Now().Add(shrinkTime)
	q = shrink(q, func(candidate query) bool {
		if time.Now().After(deadline) {
			return false
		}
		shrunk := r.check(r.Context(), candidate)
		if shrunk.fault != o.fault {
			return false
		}
		o = shrunk
		return true
	})
	r.Errorf("%s: %s\n%s%s", flags, o.fault, r.describe(q), o.detail)
}

func (r run) describe(q query) string {
	text := q.text(gamaySQL) + "\n"
	if duck := q.text(duckSQL) + "\n"; duck != text {
		text += "for DuckDB: " + duck
	}
	for _, view := range slices.Backward(r.views) {
		if strings.Contains(text, " "+view.name+" ") {
			text += view.name + " is " + view.text(gamaySQL) + "\n"
		}
	}
	return text
}
