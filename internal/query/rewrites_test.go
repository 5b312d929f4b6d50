package query

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
)

var queries = flag.Int("queries", 500, "how many random queries over several tables to try")

// fourTables returns upsert tables t, u and v, and w, in which keys repeat.
func fourTables(t testing.TB) map[string]*table.Snapshot {
	tables := map[string]*table.Snapshot{}
	for name, shards := range fourTablesIn(t, 1) {
		tables[name] = shards[0]
	}
	return tables
}

// fourTablesIn returns the same tables, each in some number of shards.
func fourTablesIn(t testing.TB, shards int) map[string][]*table.Snapshot {
	r, tables := rand.New(rand.NewPCG(4, 4)), map[string][]*table.Snapshot{}
	for i, keys := range []int{36, 12, 6, 9} {
		name, config := "tuvw"[i:i+1], `,"upsertConfig":{"mode":"FULL"}`
		var changes []change
		for range 2 * keys {
			c := randomChange(r, keys)
			if len(c) > 1 && r.IntN(9) == 0 {
				delete(c, "small")
			}
			if name != "w" || len(c) > 1 {
				changes = append(changes, c)
			}
		}
		if name == "w" {
			config = ""
		}
		tables[name] = loadShards(t, name, config, changes, keys, shards)
	}
	return tables
}

// The statistics are true, missing, or those of any table at any scale, so that one query gets many plans.
func randomStatistics(r *rand.Rand, measured map[string]*Statistics) map[string]*Statistics {
	made := map[string]*Statistics{}
	for _, name := range []string{"t", "u", "v", "w"} {
		if r.IntN(8) > 0 {
			made[name] = &Statistics{Rows: 1 << r.IntN(24), Columns: measured[string("tuvw"[r.IntN(4)])].Columns}
		}
	}
	return made
}

func TestRewritesChangeNoAnswer(t *testing.T) {
	tables, engine := fourTables(t), NewEngine(1<<30, 1<<20)
	measured := map[string]*Statistics{}
	for name, snapshot := range tables {
		measured[name] = Measure(snapshot)
	}
	whole, sharded := fourTablesIn(t, 1), fourTablesIn(t, 3)
	answered, seen := 0, map[string]int{}
	for seed := range *queries {
		g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 4))}
		text := g.query()
		query, c := parse(t, text), cluster{servers: []map[string]*table.Snapshot{tables}}
		want, err := c.plainAnswer(t.Context(), engine, query)
		if hasCode(err, sql.Runtime) {
			continue // a rewrite may spare the rows that fail
		} else if err != nil {
			t.Fatalf("seed %d: %s: %v", seed, text, err)
		}
		slices.Sort(want)
		answered += min(len(want), 1)
		random := randomStatistics(g.Rand, measured)
		for i, statistics := range []map[string]*Statistics{nil, measured, random, measured, random} {
			c.statistics = statistics
			options, scatter := Options{}, Scatter(c.scatter)
			if i >= 3 {
				servers := randomLayout(t, g.Rand, whole, sharded)
				options.Layout, scatter = servers, servers.scatter
			}
			p, err := engine.Plan(t.Context(), query, c, options)
			if err != nil {
				t.Fatalf("seed %d: %s: %v", seed, text, err)
			}
			got, err := rowsFrom(p.Run(t.Context(), scatter))
			if hasCode(err, sql.Runtime) && c.failsInPart(t, engine, query) {
				continue
			}
			if slices.Sort(got); err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s\n%sgot  %.600s (%v)\nwant %.600s", seed, text, p, fmt.Sprintf("%q", got), err, fmt.Sprintf("%q", want))
			}
			operators := p.String()
			for _, sign := range signsOfRewrites {
				seen[sign] += min(strings.Count(operators, sign), 1)
			}
		}
	}
	if answered < *queries/3 || engine.pool.Used() != 0 {
		t.Errorf("%d queries had rows, and %d bytes are still charged", answered, engine.pool.Used())
	}
	for _, sign := range signsOfRewrites {
		if seen[sign] == 0 {
			t.Errorf("no plan had %q", sign)
		}
	}
}

// failsInPart reports whether some part of the plain plan fails when it is run to its end. The whole may have been
// spared that, by a limit or by a join whose other input is empty.
func (c cluster) failsInPart(t *testing.T, e *Engine, query *sql.Query) (fails bool) {
	p, err := e.bind(t.Context(), query, c, Options{})
	if err != nil {
		t.Fatal(err)
	}
	plan.Walk(p.root, func(n plan.Node) {
		run := exec.Run{Account: e.pool.Open(), Snapshots: c.servers[0]}
		defer run.Account.Close()
		_, err := run.Collect(t.Context(), n)
		fails = fails || hasCode(err, sql.Runtime)
	})
	return fails
}

var signsOfRewrites = []string{
	"semi join", "anti join", "building left", "IS NOT DISTINCT FROM", "maybe(", "anyValue(", "coalesce(count(", "best first",
	"looking up", "shared", "values, 0 rows", "of each", "gather from one server", "gather from the shards", "send from the broker",
}
