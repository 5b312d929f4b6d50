package test

import (
	"io"
	"net/http"
	"testing"
)

func TestConsoleShowsViews(t *testing.T) {
	server := serveNotes(t, `{"id": 1, "body": "a"}`, `{"id": 2, "body": "a"}`)
	p := open(t, server.URL)
	for _, sql := range []string{
		"CREATE MATERIALIZED VIEW counts AS SELECT body, count(*) AS n FROM notes GROUP BY body",
		"CREATE VIEW plain AS SELECT id FROM notes WHERE body <> '" + markup + "'",
	} {
		if _, err := server.Query(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}

	p.click(`.bar a[href="#/tables"]`)
	p.expect(".view-list th > *", "counts", "Materialized from notes", "plain", "Computed by each query")
	p.expect(".view-list :is(.badge, .rows)", "Ready", "1", "–")
	p.screenshot("views")
	p.click(`[href="#/views/counts"]`)
	p.expect(".column-list code", "body", "n")
	push(t, server, "notes", `{"id": 2, "body": "b"}`)
	p.expect(`[data-figure="rows"] strong`, "2")
	p.screenshot("view")

	p.click(`.bar a[href="#/tables"]`)
	p.click(`[href="#/views/plain"]`)
	p.expectPart(".snippet pre", markup)
	p.expect(".injected")
	p.click("header .primary")
	p.expect(".summary strong", "2 rows")
}

func TestConsoleShowsTheServersOfAView(t *testing.T) {
	p := open(t, proxy(t, serveNotes(t, `{"id": 1}`), func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/views/notes" { // named after the table, whose columns stand in for its own
			return false
		}
		_, _ = io.WriteString(w, `{"name": "notes", "statement": "", "materialized": true, "state": "READY", "inputs": ["a"], "rows": 1,
			"bytes": 1, "progress": 1, "behindSeconds": 0, "changes": 0, "builds": 1, "servers": [{"name": "one", "state": "READY"},
			{"name": "two", "state": "FAILED", "error": "it ran out of memory"}, {"name": "three", "state": "ABSENT"}]}`)
		return true
	})+"/#/views/notes")
	p.expect(".view-servers :is(th, .badge, .trouble)", "one", "Ready", "two", "Failed", "It ran out of memory.", "three", "Absent")
	p.screenshot("view-servers")
}
