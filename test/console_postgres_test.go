package test

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
)

// mirroredStatus is that of a table that reads PostgreSQL, with more fields in it and in its postgres.
func mirroredStatus(more, ofPostgres string) *string {
	return new(fmt.Sprintf(`{"tableName": "notes", "ingestionStatus": {"ingestionState": "HEALTHY", "errorMessage": ""}, "upsertKey": ["id"],
		"rows": 250, "ingestedRows": 250, "bytes": 100, "rejected": 0, "lag": 2048, "segments": {"sealed": 0, "consuming": 1},
		"partitions": [{"partition": 0, "firstOffset": 0, "nextOffset": 1000, "endOffset": 3048, "lag": 2048}], "storage": {},
		"postgres": {"mirror": "shop", "table": "public.jottings", "slot": "gamay_shop", "retainedWalBytes": 3145728, %s} %s}`, ofPostgres, more))
}

func TestConsoleShowsATableThatReadsPostgreSQL(t *testing.T) {
	const streaming = `"position": "0/16B3748"`
	var status atomic.Pointer[string]
	var rebuilding atomic.Bool
	status.Store(mirroredStatus("", `"snapshot": {"rows": 250, "fraction": 0.25}`))
	p := open(t, proxy(t, serveNotes(t, `{"id": 1}`), func(w http.ResponseWriter, r *http.Request) bool {
		answer := "{}"
		switch r.Method + " " + r.URL.Path {
		case "GET /tableStatus":
			answer = `{"tables": [` + *status.Load() + `]}`
		case "GET /tables/notes/status":
			answer = *status.Load()
		case "POST /tables/notes/pauseConsumption":
			status.Store(mirroredStatus(`, "paused": true`, streaming))
		case "POST /tables/notes/resumeConsumption":
			status.Store(mirroredStatus("", streaming))
		case "POST /tables/notes/rebuild":
			rebuilding.Store(true)
		case "GET /tables/notes/rebuild":
			if answer = `{"state": "RUNNING", "rows": 40, "lag": 512}`; !rebuilding.Load() {
				return false
			}
		default:
			return false
		}
		_, _ = io.WriteString(w, answer)
		return true
	}))

	p.click(`.bar a[href="#/tables"]`)
	p.retype(`[aria-label="Filter the tables"]`, "jottings")
	p.expect(".table-list tbody :is(.muted, .badge, .lag)", "public.jottings in PostgreSQL", "Copying", "2.0 KiB")
	p.click(`[href="#/tables/notes"]`)
	p.expectPart(".table-title .muted", "Reads public.jottings in PostgreSQL")
	p.expect(`.job:has([aria-label="Snapshot"][value="0.25"]) p`, "The snapshot has 250 rows, about 25% of the table.")
	p.screenshot("postgres-snapshot")

	status.Store(mirroredStatus("", streaming))
	p.expect(".slot td", "public.jottings", "shop", "gamay_shop", "0/16B3748", "3.0 MiB")
	p.expect(`[data-figure="lag"] strong`, "2.0 KiB")
	p.expect(".job, .partitions")

	p.click(`[data-action="stream"]`)
	p.expectPart(".notice", "Every table of the mirror shop is paused, and PostgreSQL holds back 3.0 MiB of WAL")
	p.click(`[data-action="stream"]`)
	p.expect(".health", "Healthy")

	status.Store(mirroredStatus(`, "stopped": true, "ingestionStatus": {"ingestionState": "UNHEALTHY", "errorMessage": "the slot is gone"}`, streaming))
	p.expectPart(".notice", "Rebuild it from a new snapshot.")
	p.expect(`[data-action="stream"]`)
	p.click(`[data-action="rebuild"]`)
	p.expectPart("dialog", "filled from a new snapshot")
	p.click("dialog :is(.primary, .danger)")
	p.expectPart(".job p", "The new table has 40 rows.")
	p.screenshot("postgres-rebuild")
}
