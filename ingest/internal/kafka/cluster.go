package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/schema"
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

var errNoTopic = errors.New("does not exist")

// A layout is some partitions of a topic, and where they are. It never changes.
type layout struct {
	topicID [16]byte // zero from brokers before Kafka 2.8
	size    int32    // how many partitions the whole topic has
	leaders map[int32]leader
	hosts   map[int32]string // by broker
}

type leader struct{ broker, epoch int32 } // each is -1 if there is none

func (l *layout) equal(other *layout) bool {
	return other != nil && l.topicID == other.topicID && maps.Equal(l.leaders, other.leaders)
}

func (l *layout) has(partition int32) bool {
	_, found := l.leaders[partition]
	return found
}

func (l *layout) byLeader() map[int32][]int32 {
	partitions := map[int32][]int32{}
	for _, partition := range slices.Sorted(maps.Keys(l.leaders)) {
		broker := l.leaders[partition].broker
		partitions[broker] = append(partitions[broker], partition)
	}
	return partitions
}

func (l *layout) where(keep func(partition int32) bool) *layout {
	part := *l
	part.leaders = maps.Clone(l.leaders)
	maps.DeleteFunc(part.leaders, func(partition int32, _ leader) bool { return !keep(partition) })
	return &part
}

// metadata describes the given topics, or with nil all of them.
func (c *cluster) metadata(ctx context.Context, topics []kmsg.MetadataRequestTopic) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = topics
	response, err := request.RequestWith(ctx, c.client)
	if err == nil && len(response.Topics) < len(topics) {
		err = errors.New("its answer leaves the topic out")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach Kafka at %s: %w", strings.Join(c.stream.Brokers, ","), c.explain(err))
	}
	return response, nil
}

// Topics returns the names of the topics that a stream's settings let it see, sorted.
func Topics(ctx context.Context, stream *schema.Stream, o Options) ([]string, error) {
	c, err := connect(stream, o, "gamay")
	if err != nil {
		return nil, err
	}
	defer c.client.Close()
	response, err := c.metadata(ctx, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, topic := range response.Topics {
		if topic.Topic != nil {
			names = append(names, *topic.Topic)
		}
	}
	slices.Sort(names)
	return names, nil
}

// describe returns the layout of those of the stream's partitions that exist now.
func (c *cluster) describe(ctx context.Context) (*layout, error) {
	response, err := c.metadata(ctx, []kmsg.MetadataRequestTopic{{Topic: &c.stream.Topic}})
	if err != nil {
		return nil, err
	}
	return c.layoutOf(response, &response.Topics[0])
}

func (c *cluster) layoutOf(response *kmsg.MetadataResponse, topic *kmsg.MetadataResponseTopic) (*layout, error) {
	if err := kerr.ErrorForCode(topic.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil, fmt.Errorf("the topic %q %w", c.stream.Topic, errNoTopic)
	} else if err != nil {
		return nil, fmt.Errorf("cannot describe the topic %q: %w", c.stream.Topic, c.explain(err))
	}
	l := &layout{topicID: topic.TopicID, size: int32(len(topic.Partitions)), leaders: map[int32]leader{}, hosts: map[int32]string{}}
	for _, b := range response.Brokers {
		l.hosts[b.NodeID] = net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
	}
	for _, p := range topic.Partitions {
		if c.reads(p.Partition) {
			l.leaders[p.Partition] = leader{p.Leader, p.LeaderEpoch}
		}
	}
	if l.has(math.MaxUint16) {
		return nil, fmt.Errorf("the topic %q has more than %d partitions", c.stream.Topic, math.MaxUint16)
	}
	return l, nil
}

func (c *cluster) reads(partition int32) bool {
	return c.replica.Reads(c.stream, partition)
}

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
