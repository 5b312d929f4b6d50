package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/ingest/internal/convert"
	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/ingest/internal/mongo"
	"github.com/gamay-db/gamay/internal/schema"
)

// A Record is a Kafka record as JSON. A tombstone has a nil Value.
type Record struct {
	Partition  int32
	Offset     int64
	Key, Value []byte
}

// Sample returns up to n of the topic's records, half of them its oldest and half its newest, by partition and offset.
// It waits for no record. Those that cannot be converted are left out, and are an error only if none is left.
func Sample(ctx context.Context, def *schema.Definition, o Options, n int) ([]Record, error) {
	if def.Stream == nil {
		return nil, errNoStream
	}
	stage, err := convert.New(def)
	if err != nil {
		return nil, err
	}
	messages, err := kafka.Peek(ctx, def.Stream, o.kafka(), n-n/2, n/2)
	if err != nil {
		return nil, err
	}
	var converter *convert.Converter // never reset, since the records keep what it lends
	if stage != nil {
		converter = stage.NewConverter()
	}
	var records []Record
	var fault error
	for _, m := range messages {
		key, values := m.Key, [][]byte{m.Value}
		if converter != nil {
			key, values, err = converter.Convert(ctx, m.Key, m.Value, true)
		}
		if _, stalled := errors.AsType[*convert.Unavailable](err); stalled {
			return nil, err
		} else if err != nil {
			fault = cmp.Or(fault, fmt.Errorf("cannot read offset %d of partition %d: %w", m.Offset, m.Partition, err))
			continue
		}
		for _, value := range values {
			records = append(records, withPlainDocuments(Record{m.Partition, m.Offset, key, value}))
		}
	}
	if len(records) == 0 {
		return nil, fault
	}
	return records, nil
}

// withPlainDocuments turns the strings that hold MongoDB's documents into objects, as the decoder does.
func withPlainDocuments(r Record) Record {
	type envelope struct{ Source struct{ Connector string } }
	var message struct {
		envelope
		Payload envelope
	}
	if json.Unmarshal(r.Value, &message) != nil || cmp.Or(message.Source.Connector, message.Payload.Source.Connector) != "mongodb" {
		return r
	}
	if value, err := mongo.Rewrite(nil, r.Value); err == nil {
		r.Value = value
	}
	if key, ok := mongo.RewriteKey(nil, r.Key); ok {
		r.Key = key
	}
	return r
}
