package live

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

var capture = flag.Bool("capture", false, "rewrite internal/ingest/testdata/captures")

// capture writes the records of the route's last small table, with what the database holds after them.
// internal/ingest/captures_test.go describes the format.
func (r *route) capture(t *testing.T) {
	tables := r.tables()
	tb := tables[len(tables)-1]
	records, err := live.Kafka.Read(ctx, r.topic(tb.name))
	check(t, err)
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return a.Timestamp.Compare(b.Timestamp) })
	text := func(b []byte) *string {
		if b == nil {
			return nil
		}
		return new(string(b))
	}
	var list, rows []object
	for _, record := range records {
		var headers [][2]string
		for _, header := range record.Headers {
			headers = append(headers, [2]string{header.Key, string(header.Value)})
		}
		list = append(list, object{
			"partition": record.Partition, "millis": record.Timestamp.UnixMilli(), "headers": headers, "key": text(record.Key), "value": text(record.Value),
		})
	}
	columns := r.source.columnsOf(tb)
	for _, cells := range r.source.read(t, tb) {
		fields := object{}
		for i, c := range columns {
			if fields[c.name] = cells[i]; cells[i] != nil && (c.gamay == "BOOLEAN" || strings.HasSuffix(c.gamay, "_ARRAY")) {
				fields[c.name] = json.RawMessage(canonical(c.gamay, cells[i]))
			}
		}
		rows = append(rows, fields)
	}

	var file bytes.Buffer
	packer := must(gzip.NewWriterLevel(&file, gzip.BestCompression))
	encoder := json.NewEncoder(packer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	check(t, encoder.Encode(object{
		"schema": schemaOf(tb, columns), "debeziumConfig": r.debeziumConfig(tb), "partitions": r.partitions, "records": list, "rows": rows,
	}))
	check(t, packer.Close())
	check(t, os.WriteFile("../../internal/ingest/testdata/captures/"+r.name+".json.gz", file.Bytes(), 0o644))
}
