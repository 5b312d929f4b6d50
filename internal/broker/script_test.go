package broker

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

var (
	update = flag.Bool("update", false, "rewrite the expected output of the scripts")
	quiet  = slog.New(slog.DiscardHandler)
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// TestScripts runs testdata/*.txt. Blank lines part the steps, and what follows ---- in a step is its output.
//
//	table NAME [KEY...]  then columns as name:TYPE or name:TYPE[]; with a key it is an upsert table, and day is its time column
//	ingest NAME          then JSON Lines
//	seal NAME
//	drop NAME
//	query [OPTIONS]      then any statement; gives the columns and rows, or the error
//	pinot [OPTIONS]      the same, with --pinot-defaults
//	stats                then SQL; gives what was scanned
//	plan                 then SQL; gives the operators
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no scripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			server, steps := newTestServer(t), strings.Split(strings.TrimSpace(string(text)), "\n\n")
			for i, step := range steps {
				input, want, _ := strings.Cut(step, "\n----\n")
				switch got := server.do(input); {
				case got == want, leavesOrderOpen(input) && withSortedRows(got) == withSortedRows(want):
				case *update && got != "":
					steps[i] = input + "\n----\n" + got
				default:
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", input, got, want)
				}
			}
			if *update {
				server.check(os.WriteFile(file, []byte(strings.Join(steps, "\n\n")+"\n"), 0o644))
			}
		})
	}
}

// leavesOrderOpen reports whether a step is a query whose rows may come in any order, as the workers happen to finish.
func leavesOrderOpen(step string) bool {
	head, text, _ := strings.Cut(step, "\n")
	statement, err := sql.Parse(text, sql.Limits{})
	if err != nil || head == "plan" {
		return false
	}
	q, isQuery := statement.Command.(*sql.Query)
	if !isQuery || len(q.OrderBy) > 0 {
		return false
	}
	plain, isSelect := q.Body.(*sql.Select)
	if !isSelect || plain.Distinct || len(plain.GroupBy) > 0 || len(q.With) > 0 {
		return true
	}
	_, oneTable := plain.From.(*sql.TableRef)
	return !oneTable
}

func withSortedRows(answer string) string {
	lines := strings.Split(answer, "\n")
	slices.Sort(lines[1:])
	return strings.Join(lines, "\n")
}

type testServer struct {
	t      *testing.T
	tables map[string]*table.Table
	feeds  map[string]*ingest.Feed
	views  map[string]string
}

func newTestServer(t *testing.T) *testServer {
	return &testServer{t: t, tables: map[string]*table.Table{}, feeds: map[string]*ingest.Feed{}, views: map[string]string{}}
}

func (s *testServer) TableNames() []string { return slices.Sorted(maps.Keys(s.tables)) }

func (s *testServer) Definition(name string) (*schema.Definition, bool) {
	if t, ok := s.tables[name]; ok {
		return t.Definition(), true
	}
	return nil, false
}

func (s *testServer) broker(settings Settings) *Broker { return New(s, s, settings, quiet) }

func (s *testServer) Views() map[string]string { return maps.Clone(s.views) }

func (s *testServer) PutView(name, statement string) error { s.views[name] = statement; return nil }

func (s *testServer) DropView(name string) error { delete(s.views, name); return nil }

func (s *testServer) Statistics(_ context.Context, name string) *query.Statistics {
	snapshot, err := s.tables[name].Pin()
	s.check(err)
	defer snapshot.Release()
	return query.Measure(snapshot)
}

func (s *testServer) AwaitSource(ctx context.Context, name string) error {
	return s.feeds[name].AwaitSource(ctx)
}

func (s *testServer) Execute(ctx context.Context, f *query.Fragment) (*query.Part, error) {
	snapshots := map[string]*table.Snapshot{}
	for _, name := range f.Tables() {
		snapshot, err := s.tables[name].Pin()
		s.check(err)
		defer snapshot.Release()
		snapshots[name] = snapshot
	}
	return f.Run(ctx, snapshots)
}

func (s *testServer) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *testServer) do(step string) string {
	head, body, _ := strings.Cut(step, "\n")
	words := strings.Fields(head)
	switch words[0] {
	case "table":
		s.create(words[1], words[2:], strings.Fields(body))
	case "ingest":
		if _, rejected, err := s.feeds[words[1]].Push(s.t.Context(), strings.NewReader(body), ingest.PushOptions{}); err != nil || rejected > 0 {
			snapshot, _ := s.tables[words[1]].Pin()
			s.t.Fatalf("%s: %v; rejected %+v", head, err, snapshot.Rejections)
		}
	case "seal":
		s.check(s.tables[words[1]].Seal(s.t.Context()))
	case "drop":
		delete(s.tables, words[1])
	case "pinot":
		return ask(s.t, s.broker(Settings{PinotDefaults: true}), Request{SQL: body, Options: strings.Join(words[1:], ";")}).String()
	case "query":
		return ask(s.t, s.broker(Settings{}), Request{SQL: body, Options: strings.Join(words[1:], ";")}).String()
	case "stats":
		r := ask(s.t, s.broker(Settings{}), Request{SQL: body})
		return fmt.Sprintf("%d of %d rows; of %d segments, %d read and %d matched; %d values to filter, %d after", r.NumDocsScanned, r.TotalDocs,
			r.NumSegmentsQueried, r.NumSegmentsProcessed, r.NumSegmentsMatched, r.NumEntriesScannedInFilter, r.NumEntriesScannedPostFilter)
	case "plan":
		statement, err := sql.Parse(body, sql.Limits{})
		s.check(err)
		names := s.broker(Settings{}).newCatalog(nil)
		plan, err := query.NewEngine(1<<20, 100).Plan(s.t.Context(), statement.Command.(*sql.Query), names, query.Options{})
		s.check(err)
		return strings.TrimSpace(plan.String())
	default:
		s.t.Fatalf("unknown step %q", head)
	}
	return ""
}

func (s *testServer) create(name string, key, columns []string) {
	var fields, times []map[string]any
	for _, column := range columns {
		name, typ, _ := strings.Cut(column, ":")
		if name == "day" {
			times = append(times, map[string]any{"name": name, "dataType": typ, "format": "1:DAYS:EPOCH", "granularity": "1:DAYS"})
			continue
		}
		typ, list := strings.CutSuffix(typ, "[]")
		fields = append(fields, map[string]any{"name": name, "dataType": typ, "singleValueField": !list})
	}
	mode := map[bool]string{true: "FULL", false: "NONE"}[len(key) > 0]
	config := fmt.Sprintf(`"tableType":"REALTIME","upsertConfig":{"mode":%q}`, mode)
	bare, offline := strings.CutSuffix(name, schema.OfflineSuffix)
	if offline {
		config = `"tableType":"OFFLINE"`
	}
	if len(times) > 0 {
		config += `,"segmentsConfig":{"timeColumnName":"day"}`
	}
	text, _ := json.Marshal(map[string]any{
		"schemaName": bare, "enableColumnBasedNullHandling": true, "dimensionFieldSpecs": fields, "dateTimeFieldSpecs": times, "primaryKeyColumns": key,
	})
	def, err := schema.Define(string(text), fmt.Sprintf(`{"tableName":%q,%s}`, bare, config))
	s.check(err)
	stored, err := table.Open(vfs.NewMem(), name, def, quiet)
	s.check(err)
	feed, err := ingest.Start(stored, ingest.Options{}, quiet)
	s.check(err)
	s.tables[name], s.feeds[name] = stored, feed
	s.t.Cleanup(func() { feed.Close(); s.check(stored.Close()) })
}

// A reply is a response as a client reads it.
type reply struct {
	summary
	ResultTable *struct {
		DataSchema struct{ ColumnNames, ColumnDataTypes []string }
		Rows       []json.RawMessage
	}
}

func ask(t *testing.T, b *Broker, request Request) (r reply) {
	response := b.Query(t.Context(), request)
	defer response.Release()
	var text strings.Builder
	if n, err := response.WriteTo(&text); err != nil || n != int64(text.Len()) {
		t.Fatalf("wrote %d of %d bytes: %v", n, text.Len(), err)
	}
	if err := json.Unmarshal([]byte(text.String()), &r); err != nil || r.Exceptions == nil {
		t.Fatalf("%v in %s", err, text.String())
	}
	return r
}

func (r reply) String() string {
	if r.ResultTable == nil {
		return fmt.Sprintf("error %d: %s", r.Exceptions[0].Code, r.Exceptions[0].Message)
	}
	var columns []string
	for i, name := range r.ResultTable.DataSchema.ColumnNames {
		columns = append(columns, name+":"+r.ResultTable.DataSchema.ColumnDataTypes[i])
	}
	lines := []string{strings.Join(columns, " ")}
	for _, row := range r.ResultTable.Rows {
		lines = append(lines, string(row))
	}
	return strings.Join(lines, "\n")
}
