package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

func TestRebuild(t *testing.T) {
	s := newStack(t, nil)
	s.produce("orders", "", `{"id":1,"note":"a"}`, "", `{"id":2,"note":"b"}`)
	s.gamay("apply", writeFiles(t, "schema.json", ordersSchema, "table.json", s.ordersTable())).succeeds()
	s.wantQuery("SELECT count(*) FROM orders", "count(*) LONG", "[[2]]")
	filtered := strings.Replace(s.ordersTable(), `"streamIngestionConfig"`, `"filterConfig": {"filterFunction": "id = 1"}, "streamIngestionConfig"`, 1)
	s.gamay("apply", writeFiles(t, "table.json", filtered)).succeeds()
	s.gamay("rebuild", "orders").succeeds("table orders rebuilt: 1 row")
	s.wantQuery("SELECT id FROM orders", "id LONG", "[[2]]")

	var expired kadm.Offsets
	expired.AddOffset("orders", 0, 2, -1)
	_, err := kadm.NewClient(s.kafka).DeleteRecords(t.Context(), expired)
	must(t, err)
	s.gamay("rebuild", "orders").fails("without --force")
	s.wantQuery("SELECT id FROM orders", "id LONG", "[[2]]")
	s.gamay("rebuild", "orders", "--force").succeeds("0 rows")
	s.gamay("rebuild", "orders", "--cancel").fails("is not being rebuilt")
	s.gamay("rebuild", "order").fails(`did you mean "orders"`)
}

// A real rebuild of a small table is over too soon to be watched.
func TestFollowingALongRebuild(t *testing.T) {
	t.Parallel()
	follow := func(polls int32, then func(interrupt func()) string, args ...string) result {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if asked.Add(1) > polls {
				fmt.Fprint(w, then(interrupt))
			} else {
				fmt.Fprint(w, `{"state":"RUNNING","rows":5,"lag":7}`)
			}
		}))
		defer server.Close()
		return runCommand(ctx, t, "", append([]string{"rebuild", "t", "--server", server.URL}, args...)...)
	}
	answer := func(text string) func(func()) string { return func(func()) string { return text } }
	follow(13, answer(`{"state":"DONE","rows":12}`)).succeeds("already running", "5 rows so far, 7 messages to go", "12 rows")
	follow(1, answer(`{"state":"FAILED","error":"disk full"}`)).fails("failed: disk full")
	follow(1, answer(`{"state":"NONE"}`)).fails("has restarted")
	follow(1, answer(`{}`), "--cancel").succeeds("its rebuild is cancelled")
	follow(1, func(interrupt func()) string { interrupt(); return `{"state":"RUNNING"}` }).fails("the rebuild goes on")
}

func TestRebuildCountsNoMessagesOfPostgreSQL(t *testing.T) {
	t.Parallel()
	var log strings.Builder // written and read by the goroutine that makes the requests
	s := sessionWith(t, &log, func(r *http.Request) string {
		switch {
		case strings.HasSuffix(r.URL.Path, "/status"):
			return `{"postgres": {}}`
		case log.Len() == 0:
			return `{"state": "RUNNING", "rows": 5, "lag": 4096}`
		}
		return `{"state": "DONE", "rows": 9}`
	})
	must(t, followRebuild(t.Context(), s, "orders"))
	if want := "  5 rows so far\ntable orders rebuilt: 9 rows\n"; log.String() != want {
		t.Errorf("it printed %q, want %q", &log, want)
	}
}
