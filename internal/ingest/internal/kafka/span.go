package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A span is what is left to read of one partition.
type span struct {
	partition int32
	next, end int64         // next is the first offset that has not been fetched
	fetched   []*kgo.Record // and not yet taken
}

func (s *span) first() int64 {
	if len(s.fetched) > 0 {
		return s.fetched[0].Offset
	}
	return min(s.next, s.end)
}

// refill fetches about so many bytes of a span, and waits for none.
func (c *cluster) refill(ctx context.Context, l *layout, s *span, size int32) error {
	at := l.leaders[s.partition]
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes, p.CurrentLeaderEpoch = s.partition, s.next, size, at.epoch
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes, request.IsolationLevel = size, c.isolationLevel()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: c.stream.Topic, TopicID: l.topicID, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	answer, err := c.ask(ctx, l, at.broker, request)
	if err != nil {
		return err
	}
	response := answer.(*kmsg.FetchResponse)
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return cmp.Or(kerr.ErrorForCode(response.ErrorCode), errDamagedBatch)
	}
	options := kgo.ProcessFetchPartitionOpts{Offset: s.next, IsolationLevel: recordIsolation(c.stream)}
	fetched, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], &sparingInflater{max(c.messageBytes, 64<<20) + recordSlack}, nil)
	if fetched.Err != nil {
		return c.explain(fetched.Err)
	}
	if next <= s.next {
		next = s.end // compaction has left nothing up to there
	}
	s.next, s.fetched = next, fetched.Records
	return nil
}
