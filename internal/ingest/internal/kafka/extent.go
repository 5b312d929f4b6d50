package kafka

import (
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/schema"
)

// An Extent is where the partitions of a stream begin and end.
type Extent struct {
	TopicID                [16]byte
	First, End, Watermarks map[int32]int64
}

// look calls work with the layout of all of a stream's shards, which is empty if the topic does not exist.
func look(ctx context.Context, stream *schema.Stream, o Options, work func(*cluster, *layout) error) error {
	o.Replica = Replica{}
	c, err := connect(stream, o, "gamay")
	if err != nil {
		return err
	}
	defer c.client.Close()
	l, err := c.describe(ctx)
	if errors.Is(err, errNoTopic) {
		l = &layout{}
	} else if err != nil {
		return err
	}
	return work(c, l)
}

// Survey asks for a stream's extent now.
func Survey(ctx context.Context, stream *schema.Stream, o Options) (e Extent, err error) {
	err = look(ctx, stream, o, func(c *cluster, l *layout) (err error) {
		e, err = c.extent(ctx, l)
		return err
	})
	return e, err
}

func (c *cluster) extent(ctx context.Context, l *layout) (e Extent, err error) {
	e.TopicID = l.topicID
	if e.First, e.End, err = c.bounds(ctx, l); err == nil {
		e.Watermarks, err = c.listOffsetsAt(ctx, l, latest, readUncommitted)
	}
	return e, err
}

// StartOffsets returns what replicas that first looked now would agree on.
func StartOffsets(ctx context.Context, stream *schema.Stream, o Options) (starts map[int32]int64, err error) {
	err = look(ctx, stream, o, func(c *cluster, l *layout) (err error) {
		if starts, err = c.startOffsets(ctx, l, stream.Start); err == nil {
			starts[firstLook] = int64(l.size)
		}
		return err
	})
	return starts, err
}
