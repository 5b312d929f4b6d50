package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// numbered returns rows whose ids count from 0.
func numbered(rows int, note string) []change {
	changes := make([]change, rows)
	for id := range changes {
		changes[id] = change{"id": fmt.Sprint(id), "small": fmt.Sprint(id % 5), "wide": fmt.Sprint(id * 7 % rows), "note": fmt.Sprint(note, id)}
	}
	return changes
}

// largeAndSmall returns t, with 900 rows in three shards, and u, with 5 in one.
func largeAndSmall(t *testing.T) *servers {
	s := newServers(t, map[string][]*table.Snapshot{
		"t": loadShards(t, "t", upserts, numbered(900, "t"), 100, 3), "u": loadShards(t, "u", upserts, numbered(5, "u"), 0, 1),
	})
	s.statistics = map[string]*Statistics{}
	for name, shards := range s.shards {
		var all []*Statistics
		for _, shard := range shards {
			all = append(all, Measure(shard))
		}
		s.statistics[name] = MergeStatistics(all)
	}
	return s
}

func TestLittleTravelsAndEachShardIsAskedOnce(t *testing.T) {
	s, engine := largeAndSmall(t), NewEngine(1<<30, 1<<20)
	for _, c := range []struct {
		sql, answer, calls string
		mostRows           int
	}{
		{"SELECT count(DISTINCT wide), max(note) FROM t", `[900 "t99" ]`, "t0 t1 t2", 30},
		{"SELECT id FROM t ORDER BY wide DESC LIMIT 1", "[257 ]", "t0 t1 t2", 3},
		{"SELECT count(*) FROM (SELECT id FROM t UNION ALL SELECT id FROM u)", "[905 ]", "t0 t1 t2 u0", 30},
		{"SELECT max(u.note || t.note) FROM t JOIN u ON t.small = u.id", `["u4t99" ]`, "u0 t0 t1 t2", 35},
		{"SELECT sum(t.id) FROM u LEFT JOIN t ON t.wide = u.id", "[1930 ]", "u0 t0 t1 t2", 40},
		{"SELECT max(t.wide) FROM u LEFT JOIN t ON t.id = u.id", "[28 ]", "u0 t0 t1 t2", 10},
		{"SELECT count(*) FROM t WHERE id < 2 AND wide < (SELECT max(wide) FROM t)", "[2 ]", "t0 t1 t2", 32},
		{"SELECT sum(id) FROM (SELECT id, rank() OVER (PARTITION BY small ORDER BY id) AS n FROM t) WHERE n = 1", "[10 ]", "t0 t1 t2", 15},
		{"SELECT wide FROM t WHERE id = 3", "[21 ]", "t0", 1},
		{"SELECT wide FROM t WHERE id = 900", "[]", "t0 t1 t2", 0},
		{"SELECT count(*) FROM t WHERE id IN (3, 4) AND small = 4", "[1 ]", "t0 t1", 4},
		{"SELECT count(*) FROM t WHERE id IN (3, 900)", "[1 ]", "t0 t1 t2", 4},
		{"SELECT count(*) FROM (SELECT id FROM t WHERE id = 3 UNION ALL SELECT id FROM t WHERE wide = 14)", "[2 ]", "t0 t1 t2", 30},
		{"SELECT count(DISTINCT now() + id * 0), bool_and(rand() < 1) FROM t", "[1 true ]", "t0 t1 t2", 30},
		// One process would never come to the second operand.
		{"SELECT small FROM t WHERE small = 1 UNION ALL SELECT 1 % (small - small) FROM t LIMIT 1", "[1 ]", "t0 t1 t2", 3},
	} {
		rows, err := s.answer(engine, c.sql)
		if calls := strings.Join(s.calls, " "); err != nil || fmt.Sprint(rows) != c.answer || calls != c.calls || s.rows > c.mostRows {
			t.Errorf("%s: got %v, %v from %d rows of %s", c.sql, rows, err, s.rows, calls)
		}
	}
	if _, err := s.answer(engine, "SELECT small FROM t UNION ALL SELECT 1 % (small - small) FROM t"); !hasCode(err, sql.Runtime) || engine.pool.Used() != 0 {
		t.Errorf("got %v, and %d bytes are still charged", err, engine.pool.Used())
	}
}

func TestTablesThatHavePartedArePlannedForAgain(t *testing.T) {
	s, engine := newServers(t, fourTablesIn(t, 1)), NewEngine(1<<30, 1<<20)
	const text = "SELECT count(*) FROM t JOIN u ON t.small = u.id"
	want, _ := s.answer(engine, text)
	p, err := engine.Plan(t.Context(), parse(t, text), s, Options{Layout: s})
	if err != nil {
		t.Fatal(err)
	}
	s.apart = true
	if got, err := rowsFrom(p.Run(t.Context(), s.scatter)); err != nil || len(got) != 1 || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	_, err = p.Run(t.Context(), func(context.Context, *Fragment) ([]*Part, error) { return nil, ErrApart })
	if !errors.Is(err, ErrApart) {
		t.Errorf("a router that always refuses gave %v", err)
	}
}

// Each of the new shards would give a total of its own.
func TestATableThatGainedShardsIsPlannedForAgain(t *testing.T) {
	s := newServers(t, map[string][]*table.Snapshot{"t": loadShards(t, "t", upserts, numbered(30, ""), 0, 1)})
	p, err := NewEngine(1<<30, 10).Plan(t.Context(), parse(t, "SELECT count(*) FROM t"), s, Options{Layout: s})
	if err != nil {
		t.Fatal(err)
	}
	s.shards["t"] = loadShards(t, "t", upserts, numbered(30, ""), 0, 3)
	if rows, err := rowsFrom(p.Run(t.Context(), s.scatter)); fmt.Sprint(rows) != "[30 ]" {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestASideThatProvesLargeIsJoinedOnTheBroker(t *testing.T) {
	s, engine := largeAndSmall(t), NewEngine(1<<30, 1<<20)
	s.shards["u"] = loadShards(t, "u", upserts, numbered(900, "u"), 0, 1) // more than its statistics say
	p, err := engine.Plan(t.Context(), parse(t, `SELECT sum(length(u.note) + t.id) FROM t
		JOIN (SELECT id, repeat(note, 20000) AS note FROM u ORDER BY 2 LIMIT 1000) u ON t.wide = u.id`), s, Options{Layout: s})
	if err != nil {
		t.Fatal(err)
	}
	before := p.String()
	rows, err := rowsFrom(p.Run(t.Context(), s.scatter))
	if !strings.Contains(before, "send from") || strings.Contains(p.String(), "send from") || fmt.Sprint(rows) != "[70204550 ]" || engine.pool.Used() != 0 {
		t.Errorf("got %v, %v from\n%s\nand then\n%s", rows, err, before, p)
	}
}

func TestAJoinThatTheBrokerCannotHoldIsSentToTheShards(t *testing.T) {
	s := newServers(t, map[string][]*table.Snapshot{
		"t": loadShards(t, "t", upserts, numbered(900, strings.Repeat("t", 20_000)), 100, 3), "u": loadShards(t, "u", upserts, numbered(5, "u"), 0, 1),
	})
	engine := NewEngine(8<<20, 10) // and without statistics, nothing is known to be small
	rows, err := s.answer(engine, "SELECT count(*) FROM t JOIN u ON t.small = u.id AND t.note < u.note")
	if fmt.Sprint(rows) != "[900 ]" || engine.pool.Used() != 0 {
		t.Errorf("got %v, %v, and %d bytes are still charged", rows, err, engine.pool.Used())
	}
}

func TestAStrayOverflowOnAServerIsPlannedAround(t *testing.T) {
	most := fmt.Sprint(int64(math.MaxInt64))
	c := factsAndOthers(t,
		[]change{{"id": "1", "small": "1", "wide": "5"}, {"id": "2", "small": "2", "wide": most}, {"id": "3", "small": "2", "wide": most}},
		[]change{{"id": "1", "small": "2"}, {"id": "3", "small": "1"}})
	s := newServers(t, map[string][]*table.Snapshot{"t": {c.servers[0]["t"]}, "u": {c.servers[0]["u"]}})
	s.statistics = c.statistics
	rows, err := s.answer(NewEngine(1<<30, 10), "SELECT u.id, sum(t.wide) FROM t JOIN u ON t.small IS NOT DISTINCT FROM u.id GROUP BY 1")
	if fmt.Sprint(rows) != "[1 5 ]" || len(s.fragments) != 2 {
		t.Errorf("got %v, %v in %d calls", rows, err, len(s.fragments))
	}
}

func TestAServerWithAnotherDefinitionIsRightOrUnfit(t *testing.T) {
	s, engine := largeAndSmall(t), NewEngine(1<<30, 1<<20)
	held := s.shards["t"][0].Definition
	note := slices.IndexFunc(held.Columns, func(c schema.Column) bool { return c.Name == "note" })
	for name, c := range map[string]struct {
		change func(*schema.Definition)
		want   string // none if the server is unfit
	}{
		"behind": {func(d *schema.Definition) {
			d.Columns[note] = schema.Column{Name: "added", Type: vector.Int, Default: vector.Value{Type: vector.Int, Int: 8}}
		}, "8"},
		"ahead":        {func(d *schema.Definition) { d.Columns = d.Columns[:note+1] }, `"t4"`},
		"another type": {func(d *schema.Definition) { d.Columns[note].Type = vector.Bytes }, ""},
	} {
		planned := *held
		planned.Columns = slices.Clone(held.Columns)
		c.change(&planned)
		for _, form := range []string{"SELECT %s FROM t WHERE id = 4", "SELECT max(%s) FROM t WHERE id + 1 = 5"} {
			query := parse(t, fmt.Sprintf(form, planned.Columns[note].Name))
			rows, err := rowsFrom(engine.Answer(t.Context(), query, onlyTable{&planned}, Options{Layout: s}, s.scatter))
			if strings.TrimSpace(strings.Join(rows, "")) != c.want || errors.Is(err, ErrUnfit) != (c.want == "") {
				t.Errorf("%s: %s: got %v, %v", name, form, rows, err)
			}
		}
	}
}

func TestMergedStatisticsAreThoseOfTheWholeTable(t *testing.T) {
	changes := numbered(6000, "n")
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	all := []*Statistics{Measure(load(t, nil, 0))}
	for _, shard := range loadShards(t, "t", upserts, changes, 0, 2) {
		encoded, err := Measure(shard).MarshalBinary()
		all = append(all, &Statistics{})
		if err := errors.Join(err, all[len(all)-1].UnmarshalBinary(encoded)); err != nil {
			t.Fatal(err)
		}
	}
	s := MergeStatistics(all)
	id, small := s.Columns["id"], s.Columns["small"]
	if s.Rows != 6000 || id.Min.Int != 0 || id.Max.Int != 5999 || id.Distinct != 6000 || small.Distinct != 5 || id.Sample.Len() > sampledRows+2 {
		t.Fatalf("got %d rows, %+v and %+v", s.Rows, id, small)
	}
	for row, x := range id.Sample.Ints {
		if small.Sample.Ints[row] != x%5 {
			t.Fatalf("the samples do not line up at row %d", row)
		}
	}
	if MergeStatistics(append(all, nil)) != nil {
		t.Error("a shard that gave no statistics was passed over")
	}
}
