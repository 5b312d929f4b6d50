package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// What ListOffsets takes in place of a time.
const (
	latest   = -1
	earliest = -2
)

// Kafka's isolation levels.
const (
	readUncommitted = 0
	readCommitted   = 1
)

// ask sends a request to one broker.
func (c *cluster) ask(ctx context.Context, l *layout, broker int32, request kmsg.Request) (kmsg.Response, error) {
	if broker < 0 {
		return nil, fmt.Errorf("partitions %v of the topic %q have no leader", l.byLeader()[broker], c.stream.Topic)
	}
	response, err := c.client.Broker(int(broker)).Request(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Kafka's broker %d at %s, the address that it advertises: %w", broker, l.hosts[broker], c.explain(err))
	}
	return response, nil
}

func (c *cluster) isolationLevel() int8 {
	if c.stream.ReadUncommitted {
		return readUncommitted
	}
	return readCommitted
}

// An answer is what a leader says of one partition.
type answer struct {
	partition int32
	offset    int64
	err       error
}

// poll asks all leaders at once, so that one that is away does not hide the others. Beside an error, the offsets
// are those that could be had.
func (c *cluster) poll(ctx context.Context, l *layout, request func([]int32) kmsg.Request, read func(kmsg.Response) []answer) (map[int32]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	partitions := l.byLeader()
	brokers := slices.Sorted(maps.Keys(partitions))
	responses, faults := make([]kmsg.Response, len(brokers)), make([]error, len(brokers))
	var asking sync.WaitGroup
	for i, broker := range brokers {
		asking.Go(func() { responses[i], faults[i] = c.ask(ctx, l, broker, request(partitions[broker])) })
	}
	asking.Wait()
	offsets, fault := map[int32]int64{}, cmp.Or(faults...)
	for _, response := range slices.DeleteFunc(responses, func(r kmsg.Response) bool { return r == nil }) {
		for _, a := range read(response) {
			if a.err != nil {
				fault = cmp.Or(fault, fmt.Errorf("cannot get the offsets of partition %d of the topic %q: %w", a.partition, c.stream.Topic, c.explain(a.err)))
			} else if l.has(a.partition) {
				offsets[a.partition] = a.offset
			}
		}
	}
	if fault == nil && len(offsets) != len(l.leaders) {
		fault = fmt.Errorf("cannot get the offsets of the topic %q: Kafka's answer leaves partitions out", c.stream.Topic)
	}
	return offsets, fault
}

// listOffsets polls each partition's first offset at or after a time, or -1 if it has none.
// Under read_committed, latest is the last stable offset.
func (c *cluster) listOffsets(ctx context.Context, l *layout, millis int64) (map[int32]int64, error) {
	return c.listOffsetsAt(ctx, l, millis, c.isolationLevel())
}

func (c *cluster) listOffsetsAt(ctx context.Context, l *layout, millis int64, isolation int8) (map[int32]int64, error) {
	return c.poll(ctx, l, func(partitions []int32) kmsg.Request {
		topic := kmsg.ListOffsetsRequestTopic{Topic: c.stream.Topic}
		for _, partition := range partitions {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp, p.CurrentLeaderEpoch = partition, millis, l.leaders[partition].epoch
			topic.Partitions = append(topic.Partitions, p)
		}
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel, request.Topics = isolation, []kmsg.ListOffsetsRequestTopic{topic}
		return request
	}, func(response kmsg.Response) (answers []answer) {
		for _, topic := range response.(*kmsg.ListOffsetsResponse).Topics {
			for _, p := range topic.Partitions {
				answers = append(answers, answer{p.Partition, p.Offset, kerr.ErrorForCode(p.ErrorCode)})
			}
		}
		return answers
	})
}

// bounds polls where each partition begins and ends.
func (c *cluster) bounds(ctx context.Context, l *layout) (firsts, ends map[int32]int64, err error) {
	if firsts, err = c.listOffsets(ctx, l, earliest); err == nil {
		ends, err = c.listOffsets(ctx, l, latest)
	}
	return firsts, ends, err
}
