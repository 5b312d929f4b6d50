package broker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/query"
)

// A troubledServer has a table t, a source that never catches up, and whatever trouble it is given in Execute.
type troubledServer struct {
	*testServer
	trouble func(context.Context) error
}

func (s troubledServer) AwaitSource(ctx context.Context, _ string) error {
	<-ctx.Done()
	return errors.New("the topic does not exist")
}

func (s troubledServer) Execute(ctx context.Context, _ *query.Fragment) (*query.Part, error) {
	return nil, s.trouble(ctx)
}

// askInFakeTime asks under a clock that moves only while the query waits, so no deadline can pass early.
func askInFakeTime(t *testing.T, b *Broker, request Request) (answer string) {
	synctest.Test(t, func(t *testing.T) { answer = ask(t, b, request).String() })
	return answer
}

func TestTroubleFailsOnlyItsQuery(t *testing.T) {
	server := newTestServer(t)
	server.do("table t\nid:INT")
	hang := func(ctx context.Context) error { <-ctx.Done(); return context.Cause(ctx) }
	for _, c := range []struct {
		sql, options string
		trouble      func(context.Context) error
		want         string
	}{
		{"SELECT id FROM t", "", hang, "error 250: the query timed out after 2ms"},
		{"SELECT id FROM t", "timeoutMs=3", hang, "error 250: the query timed out after 3ms"},
		{"SET timeoutMs = 4; SELECT id FROM t", "timeoutMs=60000", hang, "error 250: the query timed out after 4ms"},
		{"SELECT id FROM t", "waitForSource=true", hang, "error 250: waitForSource: the topic does not exist"},
		{"SELECT id FROM t", "", func(context.Context) error { return context.Canceled }, "error 503: the query was cancelled"},
		{"SELECT id FROM t", "", func(context.Context) error { return errors.New("a file is damaged") }, "error 200: a file is damaged"},
		{"SELECT id FROM t", "", func(context.Context) error { panic("oops") }, "error 450: internal error: oops"},
	} {
		b := New(troubledServer{server, c.trouble}, nil, Settings{Timeout: 2 * time.Millisecond}, quiet)
		if got := askInFakeTime(t, b, Request{SQL: c.sql, Options: c.options}); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %q: got %s, want %s", c.sql, c.options, got, c.want)
		}
	}
}

func TestALongAnswerIsWrittenWhole(t *testing.T) {
	const rows = 30_000
	server, lines := newTestServer(t), strings.Builder{}
	for id := range rows {
		fmt.Fprintf(&lines, "\n{\"id\":%d}", id)
	}
	server.do("table t\nid:INT")
	server.do("ingest t" + lines.String())
	got := ask(t, server.broker(Settings{}), Request{SQL: "SELECT id FROM t ORDER BY id DESC"})
	if got.NumRowsResultSet != rows || len(got.ResultTable.Rows) != rows || got.NumServersResponded != 1 || got.NumServersQueried != 1 {
		t.Fatalf("%d rows, with %+v", len(got.ResultTable.Rows), got.summary)
	}
	for i, row := range got.ResultTable.Rows {
		if string(row) != fmt.Sprintf("[%d]", rows-1-i) {
			t.Fatalf("row %d is %s", i, row)
		}
	}
}

func TestStatuses(t *testing.T) {
	b := newTestServer(t).broker(Settings{})
	for text, want := range map[string][2]int{
		"SELECT 1": {-1, http.StatusOK}, "SELEC 1": {150, http.StatusBadRequest}, "SELECT 1 FROM t": {190, http.StatusNotFound},
	} {
		response := b.Query(t.Context(), Request{SQL: text})
		if got := [2]int{response.ErrorCode(), response.HTTPStatus()}; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
		response.Release()
	}
}
