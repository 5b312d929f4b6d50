package kafka

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/schema"
)

// peekBytes is small because a response is inflated whole, and one is held for each partition.
const peekBytes = 128 << 10

// Peek returns up to so many of a topic's oldest records and of its newest, by partition and offset. The partitions
// have equal shares as far as they can fill them. It reads only what is there already, and retries nothing.
func Peek(ctx context.Context, stream *schema.Stream, o Options, oldest, newest int) ([]decode.Message, error) {
	c, err := connect(stream, o, "gamay")
	if err != nil {
		return nil, err
	}
	defer c.client.Close()
	l, err := c.describe(ctx)
	if err != nil {
		return nil, err
	}
	firsts, ends, err := c.bounds(ctx, l)
	if err != nil {
		return nil, err
	}
	var spans []*span
	for _, partition := range slices.Sorted(maps.Keys(firsts)) {
		spans = append(spans, &span{partition: partition, next: firsts[partition], end: ends[partition]})
	}
	head, err := c.takeInTurns(ctx, l, spans, oldest)
	if err != nil {
		return nil, err
	}
	keepTails(spans, int64(newest))
	tail, err := c.takeInTurns(ctx, l, spans, newest)
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(slices.Values(append(head, tail...)), func(a, b decode.Message) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
	}), nil
}

// keepTails cuts spans down to their last offsets, n in all. What a short one cannot give, longer ones do.
func keepTails(spans []*span, n int64) {
	length := func(s *span) int64 { return s.end - s.first() }
	for i, s := range slices.SortedFunc(slices.Values(spans), func(a, b *span) int { return cmp.Compare(length(a), length(b)) }) {
		share := min(length(s), n/int64(len(spans)-i))
		s.next, s.fetched, n = s.end-share, nil, n-share
	}
}

func (c *cluster) takeInTurns(ctx context.Context, l *layout, spans []*span, n int) (messages []decode.Message, err error) {
	room := machine.Bodies.Bytes() // a sample of long messages has fewer
	for queue := slices.Clone(spans); len(queue) > 0 && len(messages) < n && room > 0; queue = queue[1:] {
		s := queue[0]
		for len(s.fetched) == 0 && s.next < s.end {
			if err := c.refill(ctx, l, s, peekBytes); err != nil {
				return nil, fmt.Errorf("cannot read partition %d of the topic %q at offset %d: %w", s.partition, c.stream.Topic, s.next, err)
			}
		}
		if len(s.fetched) > 0 {
			r := s.fetched[0]
			m := decode.Message{Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value), Offset: r.Offset, Millis: r.Timestamp.UnixMilli(), Partition: s.partition}
			for _, h := range r.Headers {
				m.Headers = append(m.Headers, decode.Header{Name: h.Key, Value: bytes.Clone(h.Value)})
			}
			room -= int64(len(m.Value))
			messages, s.fetched, queue = append(messages, m), s.fetched[1:], append(queue, s)
		}
	}
	return messages, nil
}
