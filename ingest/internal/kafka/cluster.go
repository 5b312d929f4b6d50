package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/table"
)

// What ListOffsets takes in place of a time.
const (
	latest   = -1
	earliest = -2
)

const remedy = "To fill the table afresh, delete it and create it again"

var (
	errNoTopic  = errors.New("does not exist")
	errNoAnswer = errors.New("no answer in time; it may be down, or the address may not be a Kafka listener")
)

// worded replaces the many ways in which a request times out with one that a person can act on.
func worded(err error) error {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errNoAnswer
	}
	return err
}

// A layout is the partitions that a source reads, and where they are. It never changes.
type layout struct {
	topicID [16]byte // zero from brokers before Kafka 2.8
	leaders map[int32]leader
	hosts   map[int32]string // by broker
}

type leader struct{ broker, epoch int32 }

func (l *layout) equal(other *layout) bool {
	return other != nil && l.topicID == other.topicID && maps.Equal(l.leaders, other.leaders)
}

func (l *layout) byLeader() map[int32][]int32 {
	partitions := map[int32][]int32{}
	for partition, at := range l.leaders {
		partitions[at.broker] = append(partitions[at.broker], partition)
	}
	return partitions
}

// without returns the layout of the partitions that have no cursor.
func (l *layout) without(cursors []table.Cursor) *layout {
	rest := &layout{topicID: l.topicID, leaders: maps.Clone(l.leaders), hosts: l.hosts}
	for _, c := range cursors {
		delete(rest.leaders, c.Partition)
	}
	return rest
}

// survey asks Kafka for the topic's layout now. It stops the source if that is not the topic that was being read.
func (s *Source) survey(ctx context.Context) (*layout, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &s.stream.Topic}}
	response, err := request.RequestWith(ctx, s.client)
	if err == nil && len(response.Topics) != 1 {
		err = errors.New("its answer leaves the topic out")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach Kafka at %s: %w", strings.Join(s.stream.Brokers, ","), worded(err))
	}
	topic := response.Topics[0]
	if err := kerr.ErrorForCode(topic.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
		s.sawNoTopic.Store(true)
		return nil, fmt.Errorf("waiting for the topic %q, which %w", s.stream.Topic, errNoTopic)
	} else if err != nil {
		return nil, fmt.Errorf("cannot describe the topic %q: %w", s.stream.Topic, err)
	}
	l := &layout{topicID: topic.TopicID, leaders: map[int32]leader{}, hosts: map[int32]string{}}
	for _, b := range response.Brokers {
		l.hosts[b.NodeID] = net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
	}
	for _, p := range topic.Partitions {
		if s.stream.Partitions == nil || slices.Contains(s.stream.Partitions, p.Partition) {
			l.leaders[p.Partition] = leader{p.Leader, p.LeaderEpoch}
		}
	}
	if err := s.checkIdentity(l); err != nil {
		s.stop(err)
		return nil, err
	}
	for _, partition := range s.stream.Partitions {
		if _, exists := l.leaders[partition]; !exists {
			return nil, fmt.Errorf("waiting for partition %d of the topic %q, which has %d", partition, s.stream.Topic, len(topic.Partitions))
		}
	}
	return l, nil
}

func (s *Source) checkIdentity(l *layout) error {
	var unknown [16]byte
	for _, c := range s.cursors() {
		if c.TopicID != l.topicID && c.TopicID != unknown && l.topicID != unknown {
			return fmt.Errorf("stopped at a gap: the topic %q has been deleted and created again (its id was %x and is %x), "+
				"so the table's offsets mean nothing in it. %s", s.stream.Topic, c.TopicID, l.topicID, remedy)
		}
	}
	if _, tooMany := l.leaders[math.MaxUint16]; tooMany {
		return fmt.Errorf("the topic %q has more than %d partitions", s.stream.Topic, math.MaxUint16)
	}
	return nil
}

// ask sends a request to one broker.
func (s *Source) ask(ctx context.Context, l *layout, broker int32, request kmsg.Request) (kmsg.Response, error) {
	if broker < 0 {
		return nil, fmt.Errorf("partitions %v of the topic %q have no leader", slices.Sorted(slices.Values(l.byLeader()[broker])), s.stream.Topic)
	}
	response, err := s.client.Broker(int(broker)).Request(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Kafka's broker %d at %s, the address that it advertises: %w", broker, l.hosts[broker], worded(err))
	}
	return response, nil
}

func (s *Source) isolationLevel() int8 {
	if s.stream.ReadUncommitted {
		return 0
	}
	return 1
}

// listOffsets returns each partition's first offset at or after a time, or -1 if it has none.
// Under read_committed, latest is the last stable offset.
func (s *Source) listOffsets(ctx context.Context, l *layout, millis int64) (map[int32]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	offsets := map[int32]int64{}
	for broker, partitions := range l.byLeader() {
		topic := kmsg.ListOffsetsRequestTopic{Topic: s.stream.Topic}
		for _, partition := range partitions {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp, p.CurrentLeaderEpoch = partition, millis, l.leaders[partition].epoch
			topic.Partitions = append(topic.Partitions, p)
		}
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel, request.Topics = s.isolationLevel(), []kmsg.ListOffsetsRequestTopic{topic}
		response, err := s.ask(ctx, l, broker, request)
		if err != nil {
			return nil, err
		}
		for _, topic := range response.(*kmsg.ListOffsetsResponse).Topics {
			for _, p := range topic.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					return nil, fmt.Errorf("cannot get the offsets of partition %d of the topic %q: %w", p.Partition, s.stream.Topic, err)
				}
				offsets[p.Partition] = p.Offset
			}
		}
	}
	if len(offsets) != len(l.leaders) {
		return nil, fmt.Errorf("cannot get the offsets of the topic %q: Kafka's answer leaves partitions out", s.stream.Topic)
	}
	return offsets, nil
}
