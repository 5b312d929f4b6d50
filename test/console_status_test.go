package test

import (
	"net/http"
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
	update := `{"op": "u", "before": null, "after": {"id": 1, "body": "__debezium_unavailable_value"}}`
	reply, err := http.Post(server.URL+"/ingest/docs", "application/json", strings.NewReader(update))
	if err != nil {
		t.Fatal(err)
	}
	reply.Body.Close()

	p := open(t, server.URL)
	p.expect(".health", "healthy")
	if warning := p.texts(".warning"); len(warning) != 1 || !strings.Contains(warning[0], "REPLICA IDENTITY FULL") {
		t.Errorf("the warnings are %q", warning)
	}
}
