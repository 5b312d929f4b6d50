package test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

func TestConsoleWarnsOfValuesThatWereNotRestored(t *testing.T) {
	server := serve(t)
	schema := `{"schemaName": "docs", "primaryKeyColumns": ["id"],
		"dimensionFieldSpecs": [{"name": "id", "dataType": "INT"}, {"name": "body", "dataType": "STRING"}]}`
	if err := server.CreateTable(t.Context(), schema, `{"tableName": "docs", "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}`); err != nil {
		t.Fatal(err)
	}
	update := `{"op": "u", "before": null, "after": {"id": 1, "body": "__debezium_unavailable_value"}}`
	reply, err := http.Post(server.URL+"/ingest/docs", "application/json", strings.NewReader(update))
	if err != nil {
		t.Fatal(err)
	}
	reply.Body.Close()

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

func TestConsoleTellsAReaderWhatNeedsAnAdmin(t *testing.T) {
	server := start(t, gamay.Command{
		Args: []string{"serve", "--data-dir", t.TempDir()},
		Env:  []string{"GAMAY_CREDENTIALS=user boss admin the-first-password;user guest read the-second-password"},
	})
	address := strings.TrimPrefix(server.URL, "http://")
	server.URL = "http://boss:the-first-password@" + address
	if err := server.CreateTable(t.Context(), `{"schemaName": "t", "dimensionFieldSpecs": [{"name": "id", "dataType": "INT"}]}`, `{"tableName": "t", "tableType": "OFFLINE"}`); err != nil {
		t.Fatal(err)
	}

	p := open(t, "http://guest:the-second-password@"+address+"/#/tables")
	p.expect(".table-list th a", "t_OFFLINE")
	p.click(".table-list th a")
	p.click(`[data-tab="config"]`)
	p.expectPart("#table-json", `"OFFLINE"`)
	p.click(`[data-action="reload"]`)
	p.expect(".notice.bad strong", "Your role does not allow this")
	p.screenshot("forbidden")
	p.click(`.bar a[href="#/new"]`)
	p.expect(".empty h2", "Creating a table needs the admin role")
}
