package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/table"
)

// A testRouter has a testServer for each shard of every table, and encodes all that passes to and from them.
type testRouter struct {
	*testServer // the first shard, which also has the views
	shards      []*testServer
	apart       bool // no server holds two tables
	engine      *query.Engine
	lastContext context.Context
}

func newTestRouter(t *testing.T, shards int, apart bool) *testRouter {
	r := &testRouter{apart: apart, engine: NewEngine(Settings{})}
	for range shards {
		r.shards = append(r.shards, newTestServer(t))
	}
	r.testServer = r.shards[0]
	return r
}

func (r *testRouter) broker(settings Settings) *Broker {
	return NewRouting(r, r.engine, r, settings, quiet)
}

func (r *testRouter) Together(tables []string) bool {
	return len(r.shards) == 1 && (len(tables) == 1 || !r.apart)
}

func (r *testRouter) Statistics(ctx context.Context, name string) *query.Statistics {
	var all []*query.Statistics
	for _, shard := range r.shards {
		encoded, err := shard.Statistics(ctx, name).MarshalBinary()
		r.check(err)
		all = append(all, &query.Statistics{})
		r.check(all[len(all)-1].UnmarshalBinary(encoded))
	}
	return query.MergeStatistics(all)
}

func (r *testRouter) Scatter(ctx context.Context, f *query.Fragment) (parts []*query.Part, err error) {
	r.lastContext = ctx
	encoded, err := f.MarshalBinary()
	r.check(err)
	for i, shard := range r.shards {
		messages, err := r.serve(ctx, shard, encoded)
		if err != nil {
			for _, part := range parts {
				part.Release()
			}
			return nil, query.DecodeError(query.EncodeError(err))
		}
		part, err := f.Receive(func() (m query.Message, err error) {
			if len(messages) == 0 {
				return m, io.ErrUnexpectedEOF
			}
			m, messages = messages[0], messages[1:]
			return m, nil
		})
		r.check(err)
		if part.Server = fmt.Sprint(i); r.apart {
			part.Server += f.Tables()[0]
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (r *testRouter) serve(ctx context.Context, shard *testServer, encoded []byte) (messages []query.Message, err error) {
	f, err := r.engine.DecodeFragment(encoded)
	r.check(err)
	part, err := shard.Execute(ctx, f)
	if err != nil {
		return nil, err
	}
	defer part.Release()
	err = part.Send(func(m query.Message) error { messages = append(messages, m); return nil })
	return messages, err
}

// do is testServer.do for the steps that change something or ask a query.
func (r *testRouter) do(step string) string {
	head, body, _ := strings.Cut(step, "\n")
	switch words := strings.Fields(head); words[0] {
	case "query", "pinot":
		return ask(r.t, r.broker(Settings{PinotDefaults: words[0] == "pinot"}), Request{SQL: body, Options: strings.Join(words[1:], ";")}).String()
	case "ingest":
		lines := make([]string, len(r.shards))
		for i, line := range strings.Split(body, "\n") {
			lines[r.shardOf(r.tables[words[1]], i, line)] += "\n" + line
		}
		for i, shard := range r.shards {
			if lines[i] != "" {
				shard.do(head + lines[i])
			}
		}
	default:
		for _, shard := range r.shards {
			shard.do(step)
		}
	}
	return ""
}

// shardOf deals out rows by their primary keys, or in turn if there are none.
func (r *testRouter) shardOf(stored *table.Table, place int, line string) int {
	def := stored.Definition()
	if def.Upsert == nil {
		return place % len(r.shards)
	}
	var row map[string]any
	r.check(json.Unmarshal([]byte(line), &row))
	for _, image := range []any{row["before"], row["after"]} {
		if image, ok := image.(map[string]any); ok {
			row = image
		}
	}
	return int(codec.Checksum(fmt.Append(nil, row[def.Columns[def.Key[0]].Name]))) % len(r.shards)
}

// TestScriptsInACluster holds a cluster to the answers of one process. With several shards, rows that no ORDER BY
// places may come in any order.
func TestScriptsInACluster(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, layout := range []struct {
			shards int
			apart  bool
		}{{1, false}, {1, true}, {3, true}} {
			t.Run(fmt.Sprint(filepath.Base(file), layout), func(t *testing.T) {
				router := newTestRouter(t, layout.shards, layout.apart)
				for step := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
					input, want, _ := strings.Cut(step, "\n----\n")
					if strings.HasPrefix(input, "plan") || strings.HasPrefix(input, "stats") || strings.Contains(want, "gather") {
						continue
					}
					open := leavesOrderOpen(input) || layout.shards > 1 && !strings.Contains(input, "ORDER BY")
					if got := router.do(input); got != want && (!open || withSortedRows(got) != withSortedRows(want)) {
						t.Errorf("%s\ngot:\n%s\nwant:\n%s", input, got, want)
					}
				}
				if used, _ := router.engine.Memory(); used != 0 {
					t.Errorf("%d bytes are still charged", used)
				}
			})
		}
	}
}

func TestAResponseCountsEachServerOnce(t *testing.T) {
	for _, c := range []struct {
		shards int
		apart  bool
		sql    string
		want   int
	}{
		{3, false, "SELECT 1", 0},
		{1, false, "SELECT count(*) FROM a, b", 1},
		{1, true, "SELECT count(*) FROM a, b", 2},
		{3, false, "SELECT count(*) FROM a, b, a c", 3},
		{3, true, "SELECT count(*) FROM a, b, a c", 6},
	} {
		router := newTestRouter(t, c.shards, c.apart)
		for _, name := range []string{"a", "b"} {
			router.do("table " + name + "\nid:INT")
			router.do("ingest " + name + "\n{\"id\":1}\n{\"id\":2}\n{\"id\":3}")
		}
		r := ask(t, router.broker(Settings{}), Request{SQL: c.sql})
		if r.NumServersQueried != c.want || r.NumServersResponded != c.want || int(r.TotalDocs) != 6*min(c.want, 1) {
			t.Errorf("%+v: got %+v", c, r.summary)
		}
	}
}

func TestARouterLearnsTheTargetAndTheDeadline(t *testing.T) {
	router, start := newTestRouter(t, 1, false), time.Now()
	router.do("table a\nid:INT")
	router.do("query useServer=s7 useShard=0 timeoutMs=3600000\nSELECT * FROM a")
	target := query.TargetOf(router.lastContext)
	deadline, _ := router.lastContext.Deadline()
	if target.Server != "s7" || target.Shard == nil || *target.Shard != 0 || deadline.Sub(start) < time.Hour || time.Until(deadline) > time.Hour+query.DeadlineLag {
		t.Errorf("got %+v and %v", target, deadline.Sub(start))
	}
	if got := router.do("query useShard=-1\nSELECT * FROM a"); !strings.Contains(got, "useShard must be a whole number") {
		t.Error(got)
	}
}

func TestExplainAnalyzeAddsUpTheShards(t *testing.T) {
	router := newTestRouter(t, 3, false)
	router.do("table a\nid:INT")
	router.do("ingest a\n{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n{\"id\":4}")
	var got []string
	for _, row := range ask(t, router.broker(Settings{}), Request{SQL: "EXPLAIN ANALYZE SELECT sum(id) FROM a"}).ResultTable.Rows {
		var cells []any
		router.check(json.Unmarshal(row, &cells))
		got = append(got, fmt.Sprint(strings.TrimSpace(cells[0].(string)), ": ", cells[3]))
	}
	want := []string{"final aggregate [sum(id)] by []: 1", "gather from the shards of a: 3", "partial aggregate [sum(id)] by []: 3", "scan a [id]: 4"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
