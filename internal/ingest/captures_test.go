package ingest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/schema"
)

// A capture is all that real Debezium sent for one table, and what the database held in the end. Each has a snapshot,
// key changes, a replay, an added column and an incremental snapshot; PostgreSQL's have unchanged TOAST, and envelopes a
// truncate. `make test-live ARGS=-capture` rewrites them.
type capture struct {
	Schema, DebeziumConfig json.RawMessage
	Partitions             int32
	Records                []struct { // in the order in which they were sent
		Partition  int32
		Millis     int64
		Headers    [][2]string
		Key, Value *string
	}
	Rows json.RawMessage // plain objects, with the values as the database prints them
}

func readCapture(path string) (c capture) {
	if err := json.NewDecoder(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))).Decode(&c); err != nil {
		panic(err)
	}
	return c
}

// batches returns the records a few at a time. It never parts two of one millisecond, whose order is not known.
func (c capture) batches() (batches [][]*kgo.Record) {
	bytesOf := func(text *string) []byte {
		if text == nil {
			return nil
		}
		return []byte(*text)
	}
	var batch []*kgo.Record
	for i, captured := range c.Records {
		record := &kgo.Record{Partition: captured.Partition, Key: bytesOf(captured.Key), Value: bytesOf(captured.Value)}
		for _, header := range captured.Headers {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: header[0], Value: []byte(header[1])})
		}
		batch = append(batch, record)
		if i+1 == len(c.Records) || len(batch) >= 10 && c.Records[i+1].Millis != captured.Millis {
			batches, batch = append(batches, batch), nil
		}
	}
	return batches
}

func (c capture) open(t *testing.T, ingestion object) *rig {
	var named struct{ SchemaName string }
	if err := json.Unmarshal(c.Schema, &named); err != nil {
		t.Fatal(err)
	}
	config := object{"tableName": named.SchemaName, "tableType": "REALTIME", "upsertConfig": object{"mode": "FULL"}, "ingestionConfig": ingestion}
	return newRig(t, must(schema.Define(string(c.Schema), string(must(json.Marshal(config))))), Limits{})
}

func (c capture) follow(t *testing.T, b *broker) *rig {
	return c.open(t, object{"debeziumConfig": c.DebeziumConfig, "streamIngestionConfig": object{"streamConfigMaps": []object{b.settings(nil)}}})
}

func TestCapturesEndAsTheirDatabases(t *testing.T) {
	paths := must(filepath.Glob("testdata/captures/*.json.gz"))
	if len(paths) == 0 {
		t.Fatal("there are no captures")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			c := readCapture(path)
			database := c.open(t, object{})
			if _, _, err := database.Push(t.Context(), bytes.NewReader(c.Rows), PushOptions{}); err != nil {
				t.Fatal(err)
			}
			want := database.visibleRows()
			if len(want) == 0 || len(database.rejections()) > 0 {
				t.Fatalf("the database's state gives %d rows, and %d rejections", len(want), len(database.rejections()))
			}

			// One table follows batch by batch, and is reopened after each. The other meets them all at once.
			b := newBroker(t).create(c.Partitions)
			early := c.follow(t, b)
			for _, batch := range c.batches() {
				b.produce(batch)
				early.rows()
				early.close()
				early.open()
			}
			for _, r := range []*rig{early, c.follow(t, b)} {
				if r.want(want...); len(r.rejections()) > 0 {
					t.Errorf("rejected: %s", r.rejections()[0].Reason)
				}
			}
		})
	}
}
