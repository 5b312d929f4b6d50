package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestConsoleShowsWhyARowIsTheWayItIs(t *testing.T) {
	const id = 9007199254740993 // its neighbour is the same number to JavaScript
	topic := newOrderTopic(t)
	server := topic.serveOrders(t.TempDir(), "")
	p := open(t, server.URL+"/#/tables")
	topic.write("c", id, `"status":"NEW","amount":9007199254740992`)
	topic.write("c", id-1, `"status":"OTHER","amount":1`)
	topic.write("u", id, `"status":"PAID","amount":9007199254740992`)
	topic.write("u", id, `"status":"PAID","amount":9007199254740993`)

	p.expect(".table-list .rows", "2")
	p.click(".table-list th a")
	p.expect(".partitions tbody td:not(:last-child)", "0", "0", "4", "4", "0")
	push(t, server, "orders?backfill=true", fmt.Sprintf(`{"id":%d,"status":"OLD","amount":9007199254740993}`, id))
	p.click(`[data-tab="versions"]`)
	p.expect(".some-keys a", "9007199254740993", "9007199254740992")
	p.retype(".key-form input", "x")
	p.press(kb.Enter)
	p.expectPart(".notice.bad", `cannot read "x" as LONG`)
	p.retype(".key-form input", fmt.Sprint(id))
	p.press(kb.Enter)
	p.expect(".versions .badge", "Late", "Live", "Replaced", "Replaced")
	p.expect(`[data-fact="Source"] td`, "Backfill", "Partition 0, offset 3", "Partition 0, offset 2", "Partition 0, offset 0")
	p.expect(".versions mark", "OLD", "PAID", "9007199254740993")
	p.do(chromedp.Focus(chromedp.CSS(".version-tools select")), chromedp.KeyEvent(kb.ArrowDown))
	p.expect(`[data-fact="Log position"] td`, "–", "LSN 0/40", "LSN 0/30", "LSN 0/10")
	p.screenshot("versions")

	p.click(`[data-tab="segments"]`)
	p.expect("[data-rows]", "2", "3", "0")
	p.click(`[data-action="purge"]`)
	p.click("dialog .primary")
	p.expect(".dialog-body", "Erased 3 dead rows and 0 rejected messages.")
	p.press(kb.Escape)
	p.expect("[data-rows]", "2", "0", "0")
	p.do(chromedp.Evaluate[chromedp.Void](`history.back()`))
	p.expect(`[data-fact="Source"] td`, "Partition 0, offset 3")
}

func TestConsolePausesRebuildsAndDeletes(t *testing.T) {
	topic := newOrderTopic(t)
	topic.write("c", 1, `"status":"NEW"`)
	server := topic.serveOrders(t.TempDir(), "")
	const rows, lag = `[data-figure="rows"] strong`, `[data-figure="lag"] strong`

	p := open(t, server.URL+"/#/tables/orders")
	p.expect(rows, "1")
	p.click(`[data-action="stream"]`)
	p.expect(".health", "Paused")
	topic.write("c", 2, `"status":"NEW"`)
	p.expect(lag, "1")
	p.expect(rows, "1")
	p.expect(`[aria-busy="true"]`)
	p.press(kb.Enter) // the button has kept the focus
	p.expect(".health", "Healthy")
	p.expect(rows, "2")

	push(t, server, "orders", `{"id":3}`)
	p.expect(rows, "3")
	p.click(`[data-action="rebuild"]`)
	p.click("dialog .primary")
	p.expectPart("dialog .notice", "1 of its rows were pushed")
	p.screenshot("rebuild")
	p.click("dialog input")
	p.click("dialog .primary")
	p.expect(".notice.good strong", "Rebuilt")
	p.expect(rows, "2")
	p.click(`[data-action="reload"]`)
	p.expect(".notice.good strong", "Rebuilt", "Reloaded")

	p.click(`[data-action="delete"]`)
	p.expect("dialog .primary:disabled", "Delete")
	p.press(kb.Enter) // which must do nothing yet
	p.retype("dialog .field input", "orders")
	p.expect("dialog .primary:enabled", "Delete")
	p.screenshot("delete")
	p.press(kb.Enter)
	p.expect(".empty h2", "No tables yet")
	if schemas := stored(t, server, "/schemas"); strings.Contains(schemas, "orders") {
		t.Errorf("the schemas are %s", schemas)
	}
}

func TestConsoleEditsAConfigAndKeepsItsSecret(t *testing.T) {
	folder := t.TempDir()
	server := newOrderTopic(t).serveOrders(folder, "")
	config := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(stored(t, server, "/tables/orders")), `{"REALTIME":`), "}")
	withFilter := func(filter string) string {
		return strings.Replace(config, `"ingestionConfig":{`, `"colour":"red","ingestionConfig":{"filterConfig":{"filterFunction":"`+filter+`"},`, 1)
	}

	p := open(t, server.URL+"/#/tables/orders/config")
	p.expectPart("#table-json", `"*****"`)
	p.screenshot("config")
	p.retype("#table-json", "{broken}")
	p.click(`[data-action="save"]`)
	p.expectPart(".notice.bad", "Table config: ")
	p.retype("#table-json", withFilter("nothing(status)"))
	p.click(`[data-tab="overview"]`)
	p.click(`[data-tab="config"]`)
	p.click(`[data-action="save"]`)
	p.expectPart(".notice.bad", "filterFunction")
	p.expectPart(".cm-mistake", "nothing(status)")
	p.retype("#table-json", withFilter("status = 'TEST'"))
	p.click(`[data-action="save"]`)
	p.expectPart(".notice.good", "Saved")
	p.expectPart(".warnings", "/realtime/colour is not recognized")

	catalog, err := os.ReadFile(filepath.Join(folder, "catalog.json"))
	for _, want := range []string{"hunter2", "9007199254740993", "TEST"} {
		if !strings.Contains(string(catalog), want) {
			t.Errorf("the catalog lacks %s: %s, %v", want, catalog, err)
		}
	}

	wider := strings.Replace(stored(t, server, "/schemas/orders"), `"dimensionFieldSpecs":[`, `"dimensionFieldSpecs":[{"name":"note","dataType":"STRING"},`, 1)
	if _, err := server.Post(t.Context(), "/schemas", []byte(wider)); err != nil {
		t.Fatal(err)
	}
	p.click(`[data-action="save"]`)
	p.expectPart(".notice.bad", "have changed since they were loaded")
	p.click(`[data-action="revert"]`)
	p.expectPart("#schema-json", `"note"`)
}

func TestConsoleKeepsMarkupAsTextOnTheTablesPages(t *testing.T) {
	const table, column, markup = "boutique.été-1", "<u>a/b?#%</u>", `<img src=x onerror=alert(1)>&amp;`
	server := serve(t)
	schema := fmt.Sprintf(`{"schemaName": %q, "primaryKeyColumns": [%q],
		"dimensionFieldSpecs": [{"name": %[2]q, "dataType": "STRING"}, {"name": "n", "dataType": "INT"}]}`, table, column)
	if err := server.CreateTable(t.Context(), schema, fmt.Sprintf(`{"tableName": %q, "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`, table)); err != nil {
		t.Fatal(err)
	}
	rejected := fmt.Sprintf(`{%q:"k","n":%q}`, column, markup)
	push(t, server, table, fmt.Sprintf(`{%q:%q,"n":1}`, column, markup)+rejected)
	const injected = "main img, main u"

	p := open(t, server.URL+"/#/tables")
	p.expect(".table-list th a", table)
	p.click(".table-list .rejected")
	p.expect(".rejections .value", rejected)
	p.expectPart(".reason", markup)
	p.click(".rejections [aria-pressed]")
	p.expect(".json-key", column, "n")
	p.expect(injected)
	push(t, server, table, rejected)
	p.expect(".table-panel > .row button", "Show 1 newer")
	p.click(".table-panel > .row button")
	p.expect(".rejected-count", "2 messages, newest first.")

	p.click(`[data-tab="overview"]`)
	p.expect(".column-list code", column, "n")
	p.expect(injected)
	p.click(`[data-tab="versions"]`)
	p.click(".some-keys a")
	p.expect(".versions code", column, "n")
	p.expect(".versions td.mono", markup, "1")
	p.expect(injected)
}
