package ingest

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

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
