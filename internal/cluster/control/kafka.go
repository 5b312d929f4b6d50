package control

import (
	"context"
	"fmt"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
)

// kafka is what a Control asks of Kafka.
type kafka interface {
	survey(context.Context, *schema.Stream) (ingest.Extent, error)
	starts(context.Context, *schema.Stream) (map[int32]int64, error)
	pushEnd(ctx context.Context, generation string) (int64, error)
	deletePushes(ctx context.Context, generation string) error
}

type realKafka struct {
	options ingest.Options
	pushes  *ingest.Pushes
}

func (k realKafka) survey(ctx context.Context, stream *schema.Stream) (ingest.Extent, error) {
	return ingest.Survey(ctx, stream, k.options)
}

func (k realKafka) starts(ctx context.Context, stream *schema.Stream) (map[int32]int64, error) {
	return ingest.StartOffsets(ctx, stream, k.options)
}

func (k realKafka) pushEnd(ctx context.Context, generation string) (int64, error) {
	if k.pushes == nil {
		return 0, nil
	}
	return k.pushes.End(ctx, generation)
}

func (k realKafka) deletePushes(ctx context.Context, generation string) error {
	if k.pushes == nil {
		return nil
	}
	return k.pushes.Delete(ctx, generation)
}

func (c *Control) survey(ctx context.Context, stream *schema.Stream) (ingest.Extent, error) {
	ctx, cancel := context.WithTimeout(ctx, c.patience.kafka)
	defer cancel()
	return c.kafka.survey(ctx, stream)
}

// surveyExisting also fails if there is no such topic.
func (c *Control) surveyExisting(ctx context.Context, stream *schema.Stream) (ingest.Extent, error) {
	extent, err := c.survey(ctx, stream)
	if err == nil && len(extent.End) == 0 {
		err = fmt.Errorf("the topic %q does not exist", stream.Topic)
	}
	return extent, err
}

func (c *Control) pushEnd(ctx context.Context, generation string) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, c.patience.kafka)
	defer cancel()
	return c.kafka.pushEnd(ctx, generation)
}

func (c *Control) deletePushes(ctx context.Context, generation string) error {
	ctx, cancel := context.WithTimeout(ctx, c.patience.kafka)
	defer cancel()
	return c.kafka.deletePushes(ctx, generation)
}
