package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/gamay-db/gamay/ingest/internal/convert"
	"github.com/gamay-db/gamay/ingest/internal/decode"
	"github.com/gamay-db/gamay/ingest/internal/kafka"
	"github.com/gamay-db/gamay/ingest/internal/mongo"
	"github.com/gamay-db/gamay/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/schema"
)

// errNoStream is the error of asking for the topic of a table that has none.
var errNoStream = errors.New("the table has no stream")

// From says where a repositioned stream goes on.
type From uint8

const (
	// Smallest is the oldest record that Kafka has and the table has not read.
	Smallest From = iota
	// Largest is the end of the topic.
	Largest
)

// Reposition accepts a gap: it moves the table's cursors, and starts an epoch whose events win over all earlier
// ones. No feed may be running. If it fails, nothing has changed.
func Reposition(ctx context.Context, t *table.Table, o Options, from From) error {
	if t.Definition().Stream == nil {
		return errNoStream
	}
	return kafka.Reposition(ctx, t, o.kafka(), from == Largest)
}

// Topics returns the names of all topics that the stream's settings can see, sorted. It ignores the stream's topic.
func Topics(ctx context.Context, stream *schema.Stream, o Options) ([]string, error) {
	return kafka.Topics(ctx, stream, o.kafka())
}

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

// Preview returns a table in memory that has taken up to n records from the beginnings of the topic's partitions,
// and how many there were. It waits for no record and adds no column. The caller closes the table.
func Preview(ctx context.Context, def *schema.Definition, o Options, n int) (*table.Table, int, error) {
	if def.Stream == nil {
		return nil, 0, errNoStream
	}
	messages, err := kafka.Peek(ctx, def.Stream, o.kafka(), n, 0)
	if err != nil {
		return nil, 0, err
	}
	var cursors []table.Cursor
	for _, m := range slices.CompactFunc(slices.Clone(messages), func(a, b decode.Message) bool { return a.Partition == b.Partition }) {
		cursors = append(cursors, table.Cursor{Topic: def.Stream.Topic, Partition: m.Partition, Next: m.Offset})
	}
	t, err := preview(ctx, def, o, cursors, messages)
	return t, len(messages), err
}

// PreviewPush is Preview for the values of some records, as the messages of one push.
func PreviewPush(ctx context.Context, def *schema.Definition, o Options, records []Record) (*table.Table, error) {
	messages := make([]decode.Message, len(records))
	for i, r := range records {
		messages[i] = decode.Message{Value: r.Value, Partition: -1, Offset: int64(i), Millis: time.Now().UnixMilli()}
	}
	return preview(ctx, def, o, nil, messages)
}

func preview(ctx context.Context, def *schema.Definition, o Options, cursors []table.Cursor, messages []decode.Message) (*table.Table, error) {
	silent := slog.New(slog.DiscardHandler)
	t, err := table.Open(vfs.NewMem(), "preview", def, silent)
	if err != nil {
		return nil, err
	}
	p, err := pipeline.New(t, pipeline.Options{Limits: o.limits()}, silent)
	if err == nil {
		err = replay(ctx, t, p, cursors, messages)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// replay applies messages as if they came from the partitions of the cursors, or without any from a push.
func replay(ctx context.Context, t *table.Table, p *pipeline.Pipeline, cursors []table.Cursor, messages []decode.Message) error {
	totals, err := p.Run(ctx, cursors, func(_ context.Context, run *pipeline.Run) error {
		w := run.NewWriter()
		for i := range messages {
			if err := w.Write(&messages[i]); err != nil {
				return err
			}
		}
		return w.Flush()
	})
	if err != nil {
		return err
	}
	return t.AwaitVisible(ctx, totals.Ticket)
}
