package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"testing"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

// Messages whose names are data, such as ids, bring new fields for ever.
func TestDeclinedFieldsAreRememberedUpToABound(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	def, err := schema.Define(`{"schemaName": "t", "dimensionFieldSpecs": [{"name": "id", "dataType": "INT"}]}`,
		`{"tableName": "t", "tableType": "REALTIME", "ingestionConfig": {"debeziumConfig": {"autoAddColumns": true}}}`)
	check(err)
	quiet := slog.New(slog.DiscardHandler)
	store, err := table.Open(vfs.NewMem(), "t", def, quiet)
	check(err)
	defer func() { check(store.Close()) }()

	offered := 0
	decline := func(_ context.Context, fields []infer.Field) error { offered += len(fields); return nil }
	p, err := New(store, Options{Limits: decode.Limits{MessageBytes: 1 << 20, JSONNesting: 8}, AddColumns: decline}, quiet)
	check(err)

	const fields = 200
	offersFor := func(message int) int {
		value := []byte(`{"id":1`)
		for i := range fields {
			value = fmt.Appendf(value, `,"f%d_%d":1`, message, i)
		}
		offered = 0
		_, err := p.Run(t.Context(), nil, func(_ context.Context, run *Run) error {
			w := run.NewWriter()
			if err := w.Write(&decode.Message{Value: append(value, '}'), Partition: -1}); err != nil {
				return err
			}
			return w.Flush()
		})
		check(err)
		return offered
	}
	if first, again := offersFor(0), offersFor(0); first != fields || again != 0 {
		t.Fatalf("%d new fields were offered %d times, and then %d", fields, first, again)
	}
	const others = 60
	for message := range others {
		offersFor(1 + message)
	}
	if offersFor(0) != fields {
		t.Errorf("the first names are still held after %d others", others*fields)
	}
}
