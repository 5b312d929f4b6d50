package delta_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/query/internal/delta"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) {
	delta.UseSmallBlocks()
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a server and its broker, on a disk in memory.
type site struct {
	*testing.T
	disk   *vfs.Mem
	memory int64
	server *server.Server
	broker *broker.Broker
}

func start(t *testing.T, viewMemory int64) *site {
	s := &site{T: t, disk: vfs.NewMem(), memory: viewMemory}
	s.open()
	t.Cleanup(func() { _ = s.server.Close() })
	return s
}

func (s *site) open() {
	log := slog.New(slog.DiscardHandler)
	s.server = must(server.OpenWithin(s.disk, "data", ingest.Options{}, s.memory, log))
	s.broker = broker.New(s.server, s.server, broker.Settings{Timeout: 2 * time.Minute}, log)
}

func (s *site) kill() {
	s.disk = s.disk.Kill()
	_ = s.server.Close() // its disk is gone
	s.open()
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// define creates or updates a table whose key is id. Its columns are written as "id INT, name STRING".
func (s *site) define(name, columns, config string) {
	s.Helper()
	var fields []string
	for column := range strings.SplitSeq(columns, ", ") {
		name, typ, _ := strings.Cut(column, " ")
		typ, list := strings.CutSuffix(typ, "[]")
		fields = append(fields, fmt.Sprintf(`{"name":%q,"dataType":%q,"singleValueField":%t}`, name, typ, !list))
	}
	s.defineJSON(name, `"dimensionFieldSpecs":[`+strings.Join(fields, ",")+`]`, config)
}

func (s *site) defineJSON(name, fields, config string) {
	s.Helper()
	text := fmt.Appendf(nil, `{"schemaName":%q,"enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],%s}`, name, fields)
	s.check(s.server.Store(s.Context(), define.PutSchema(must(schema.ParseSchema(text)), define.PutOptions{Create: true, Replace: true, Force: true})))
	change := define.CreateTable
	if _, exists := s.server.Definition(name); exists {
		change = define.UpdateTable
	}
	s.check(s.server.Store(s.Context(), change(must(schema.ParseTable(fmt.Appendf(nil, `{"tableName":%q,"tableType":"REALTIME"%s}`, name, config))))))
}

const upserts = `,"upsertConfig":{}`

func (s *site) table(name string) service.Table { return must(s.server.Table(name)) }

func (s *site) push(table string, messages ...string) {
	s.Helper()
	_, rejected, err := s.table(table).Push(s.Context(), strings.NewReader(strings.Join(messages, "\n")), ingest.PushOptions{})
	if s.check(err); rejected > 0 {
		s.Fatalf("rejected: %+v", must(s.table(table).Rejections(s.Context())))
	}
}

func event(op, before, after string, lsn int) string {
	return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"connector":"postgresql","lsn":%d},"op":%q,"ts_ms":1}`, before, after, lsn, op)
}

func deletion(id int) string { return event("d", fmt.Sprintf(`{"id":%d}`, id), "null", 1) }

// ask returns the sorted rows of a statement that waits for its sources, or its error.
func (s *site) ask(sql string) (rows []string, failure string) {
	return s.askWith(sql, "waitForSource=true")
}

func (s *site) askWith(sql, options string) (rows []string, failure string) {
	response := s.broker.Query(s.Context(), broker.Request{SQL: sql, Options: options})
	defer response.Release()
	var text bytes.Buffer
	must(response.WriteTo(&text))
	var answer struct {
		ResultTable struct{ Rows []json.RawMessage }
		Exceptions  []struct{ Message string }
	}
	if err := json.Unmarshal(text.Bytes(), &answer); err != nil {
		return nil, err.Error()
	} else if len(answer.Exceptions) > 0 {
		return nil, answer.Exceptions[0].Message
	}
	for _, row := range answer.ResultTable.Rows {
		rows = append(rows, string(row))
	}
	slices.Sort(rows)
	return rows, ""
}

func (s *site) run(sql string) {
	s.Helper()
	if _, failure := s.ask(sql); failure != "" {
		s.Fatalf("%s: %s", sql, failure)
	}
}

func (s *site) want(sql, want string) {
	s.Helper()
	if rows, failure := s.ask(sql); failure != "" || strings.Join(rows, " ") != want {
		s.Fatalf("%s:\n got %s %s\nwant %s", sql, strings.Join(rows, " "), failure, want)
	}
}

func (s *site) wantError(sql, want string) {
	s.Helper()
	if rows, failure := s.ask(sql); failure == "" || !strings.Contains(failure, want) {
		s.Errorf("%s:\n got %v %s\nwant the error %s", sql, rows, failure, want)
	}
}

func (s *site) status(view string) materialized.Status {
	return s.server.MaterializedViews().View(view).Status()
}

func (s *site) await(done func() bool) {
	s.Helper()
	for began := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			s.Fatal("waited in vain")
		}
	}
}
