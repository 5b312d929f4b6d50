package test

import (
	"strings"
	"testing"
)

func TestConsoleWarnsOfValuesThatWereNotRestored(t *testing.T) {
	server := serve(t)
	schema := `{"schemaName": "docs", "primaryKeyColumns": ["id"],
		"dimensionFieldSpecs": [{"name": "id", "dataType": "INT"}, {"name": "body", "dataType": "STRING"}]}`
	if err := server.CreateTable(t.Context(), schema, `{"tableName": "docs", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`); err != nil {
		t.Fatal(err)
	}
	push(t, server, "docs", `{"op": "u", "before": null, "after": {"id": 1, "body": "__debezium_unavailable_value"}}`)

	p := open(t, server.URL+"/#/tables/docs")
	p.expect(".health", "Healthy")
	if warning := p.texts(".notice.warn"); len(warning) != 1 || !strings.Contains(warning[0], "REPLICA IDENTITY FULL") {
		t.Errorf("the warnings are %q", warning)
	}
}

func TestConsoleSaysWhyAStreamStopped(t *testing.T) {
	topic := newOrderTopic(t)
	topic.write("c", 1, `"status":"NEW"`)
	topic.write("c", 2, `broken`)
	server := topic.serveOrders(t.TempDir(), `, "stopOnDecodeError": "true"`)

	p := open(t, server.URL+"/#/tables")
	p.expect(".health", "Stopped")
	p.expectPart(".trouble", "Stopped at offset 1 of partition 0")
	p.click(".table-list th a")
	p.expectPart(".notice.bad", "Stopped at offset 1 of partition 0")
	p.click(`[data-action="stream"]`)
	p.click("dialog label:last-of-type input")
	p.screenshot("resume")
	p.click("dialog .primary")
	p.expect(".health", "Healthy")
	p.expect(`[data-figure="lag"] strong`, "0")
}
