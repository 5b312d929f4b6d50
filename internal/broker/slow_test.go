package broker

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"
)

func TestSlowQueriesAreLoggedWithoutTheirText(t *testing.T) {
	server := newTestServer(t)
	server.do("table t\nid:INT name:STRING")
	var logged strings.Builder
	log := slog.New(slog.NewTextHandler(&logged, nil))
	hang := func(ctx context.Context) error { <-ctx.Done(); return context.Cause(ctx) }
	b := New(troubledServer{server, hang}, nil, Settings{SlowQuery: time.Second}, log)
	for _, options := range []string{"timeoutMs=999", "timeoutMs=1000"} {
		askInFakeTime(t, b, Request{SQL: "SELECT id\nFROM t WHERE name = 'hunter2'", Options: options, User: "ana"})
	}
	const want = `level=WARN msg="slow query" tookMs=1000 requestId=2 user=ana failure=timeout tables=t sql="SELECT id FROM t WHERE name = '?'"` + "\n"
	if got := logged.String(); !strings.HasSuffix(got, want) || strings.Count(got, "\n") != 1 {
		t.Errorf("got %s", got)
	}

	ask(t, New(server, nil, Settings{SlowQuery: time.Nanosecond}, log), Request{SQL: "SELECT count(*) FROM t"})
	if got := logged.String(); !strings.Contains(got, "rowsScanned=0 rowsReturned=1 tables=t") {
		t.Errorf("got %s", got)
	}
}
