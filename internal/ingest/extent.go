package ingest

import (
	"context"

	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/schema"
)

// An Extent is where the partitions of a stream, of all shards, begin and end.
type Extent struct {
	TopicID    [16]byte
	First, End map[int32]int64 // End is the last stable offset

	watermarks map[int32]int64
}

// Survey asks Kafka for a stream's extent, which has no partitions if the topic does not exist.
func Survey(ctx context.Context, stream *schema.Stream, o Options) (Extent, error) {
	e, err := kafka.Survey(ctx, stream, o.kafka())
	return Extent{e.TopicID, e.First, e.End, e.Watermarks}, err
}

// StartOffsets resolves a stream's start now, as replicas would propose it to [Replica.Agree].
func StartOffsets(ctx context.Context, stream *schema.Stream, o Options) (map[int32]int64, error) {
	return kafka.StartOffsets(ctx, stream, o.kafka())
}

// Topics returns the names of all topics that the stream's settings can see, sorted. It ignores the stream's topic.
func Topics(ctx context.Context, stream *schema.Stream, o Options) ([]string, error) {
	return kafka.Topics(ctx, stream, o.kafka())
}
