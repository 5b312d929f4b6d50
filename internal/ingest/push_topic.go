package ingest

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

var errNoPushes = errors.New("this replica reads no pushes: its server has no --kafka, or it is not of shard 0")

// Pushes carries the pushes of a cluster's tables through Kafka, in a topic for each generation of each. A process
// needs one, which is safe for concurrent use.
type Pushes struct {
	client *kafka.Pushes
	limits decode.Limits
}

// OpenPushes opens no connection yet. brokers is a list as in a stream's settings, and properties, which may be empty,
// is a Java properties file with a stream's keys for TLS and SASL.
func OpenPushes(brokers string, properties []byte, o Options, log *slog.Logger) (*Pushes, error) {
	stream, ignored, err := schema.ParseConnection(brokers, properties)
	if err != nil {
		return nil, err
	}
	if len(ignored) > 0 {
		log.Warn("some Kafka properties have no effect", "keys", ignored)
	}
	client, err := kafka.OpenPushes(stream, o.kafka())
	if err != nil {
		return nil, err
	}
	return &Pushes{client, o.limits()}, nil
}

// Close fails the pushes that are under way. The feeds that use p are closed first.
func (p *Pushes) Close() { p.client.Close() }

// A Receipt says where the messages of a push are in its topic.
type Receipt struct {
	ID          uint64
	TopicID     [16]byte
	First, Next int64 // offsets: of the first message, and after the last
	Messages    int64
}

// Produce splits a body as [Feed.Push] does, and returns once Kafka has its messages. Beside an error the receipt
// covers those that it has; a *BodyError's counts are left to the caller, who has them from [Feed.AwaitPush].
func (p *Pushes) Produce(ctx context.Context, generation string, body io.Reader, o PushOptions) (Receipt, error) {
	receipt, err := p.client.Write(ctx, generation, o.Backfill, o.Recent, func(w *kafka.PushWriter) error {
		return newPush(w, p.limits).read(ctx, body)
	})
	return Receipt(receipt), asBodyError(err, pipeline.Totals{})
}

// Create makes a generation's topic ahead of the first push, which otherwise does.
func (p *Pushes) Create(ctx context.Context, generation string) error {
	_, err := p.client.Create(ctx, generation)
	return err
}

// End returns the offset after a generation's last pushed message.
func (p *Pushes) End(ctx context.Context, generation string) (int64, error) {
	_, end, err := p.client.End(ctx, generation)
	return end, err
}

// Trim deletes a generation's messages before an offset. A replica that has yet to read them then has a gap.
func (p *Pushes) Trim(ctx context.Context, generation string, before int64) error {
	return p.client.Trim(ctx, generation, before)
}

// Delete removes a generation's topic, if it has one.
func (p *Pushes) Delete(ctx context.Context, generation string) error {
	return p.client.Delete(ctx, generation)
}

// AwaitPush returns a push's counts once it is durable and visible in a replica. They are stored with the rows, so
// any replica of shard 0 can be asked. It outlasts Close, since the next feed goes on.
func (f *Feed) AwaitPush(ctx context.Context, r Receipt) (accepted, rejected int64, err error) {
	reader := f.pushReader()
	if reader == nil {
		return 0, 0, errNoPushes
	} else if r.Messages == 0 {
		return 0, 0, nil
	}
	if err := reader.Await(ctx, r.TopicID, r.Next); err != nil {
		return 0, 0, err
	}
	rejected, known := table.RejectedOf(f.table.Cursors(), r.ID, r.First)
	if !known {
		err = errors.New("the push has been applied, but so many others have had rejections since that its own count may be too low")
	}
	return r.Messages - rejected, rejected, err
}
