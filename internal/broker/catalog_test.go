package broker

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/schema"
)

// A laggingServer notes what is waited for. A table has only its first column until then.
type laggingServer struct {
	*testServer
	awaited []string
}

func (s *laggingServer) AwaitSource(_ context.Context, name string) error {
	s.awaited = append(s.awaited, name)
	return nil
}

func (s *laggingServer) Definition(name string) (*schema.Definition, bool) {
	def, found := s.testServer.Definition(name)
	if found && !slices.Contains(s.awaited, name) {
		older := *def
		older.Columns = def.Columns[:1]
		return &older, true
	}
	return def, found
}

func TestEveryTableIsAwaitedOnceBeforeItIsBound(t *testing.T) {
	server := &laggingServer{testServer: newTestServer(t)}
	for _, name := range []string{"a", "b", "c", "unread"} {
		server.do("table " + name + "\nid:INT late:INT")
	}
	server.do("query\nCREATE VIEW v AS SELECT late FROM c")
	got := ask(t, New(server, server, Settings{}, quiet), Request{Options: "waitForSource=true", SQL: `WITH unread AS (SELECT 1 AS late)
		SELECT a.late FROM a JOIN A_REALTIME again ON a.late = again.late JOIN v ON v.late = a.late
		WHERE a.id IN (SELECT late FROM b UNION ALL SELECT late FROM unread)`})
	slices.Sort(server.awaited)
	if want := []string{"a", "b", "c"}; got.ResultTable == nil || !slices.Equal(server.awaited, want) || !slices.Equal(got.TablesQueried, want) {
		t.Errorf("waited for %v and listed %v: %s", server.awaited, got.TablesQueried, got)
	}
}

// An impatientServer's tables have timeouts.
type impatientServer struct {
	troubledServer
	timeouts map[string]time.Duration
}

func (s impatientServer) Definition(name string) (*schema.Definition, bool) {
	def, found := s.troubledServer.Definition(name)
	timed := *def
	timed.QueryTimeout = s.timeouts[name]
	return &timed, found
}

func TestTheStrictestTableSetsTheDeadline(t *testing.T) {
	hang := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	server := impatientServer{troubledServer{newTestServer(t), hang}, map[string]time.Duration{"quick": 2 * time.Millisecond, "slow": time.Hour}}
	for _, name := range []string{"plain", "quick", "slow"} {
		server.do("table " + name + "\nid:INT")
	}
	for text, want := range map[string]string{
		"SELECT 1 FROM plain, slow, quick":       "2ms",
		"SELECT 1 FROM quick, slow":              "2ms",
		"SELECT 1 FROM plain":                    "1m0s",
		"SELECT 1 FROM plain, slow":              "1h0m0s",
		"SET timeoutMs = 9; SELECT 1 FROM quick": "9ms",
	} {
		got := askInFakeTime(t, New(server, nil, Settings{Timeout: time.Minute}, quiet), Request{SQL: text})
		if !strings.HasPrefix(got, "error 250: the query timed out after "+want) {
			t.Errorf("%s: got %s, want a timeout of %s", text, got, want)
		}
	}
}
