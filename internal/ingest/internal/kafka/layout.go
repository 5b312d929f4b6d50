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

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/table"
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

// replaces reports whether this is another topic than the one of the same name that a cursor was read from.
func (l *layout) replaces(c table.Cursor) bool { return areOtherTopics(l.topicID, c.TopicID) }

// areOtherTopics reports whether two ids are known, and differ.
func areOtherTopics(a, b [16]byte) bool { return a != b && a != [16]byte{} && b != [16]byte{} }

// predates says how the layout is older than one that the table has been read under, or returns nil. A broker that has
// lost touch with its cluster goes on describing the past, and may still take itself for a leader.
func (l *layout) predates(cursors []table.Cursor, readFrom map[int32]int32) error {
	for _, c := range cursors {
		switch at, epoch := l.leaders[c.Partition], readFrom[c.Partition]; {
		case c.TopicID != l.topicID || l.topicID == [16]byte{}:
		case c.Partition >= l.size:
			return fmt.Errorf("it has %d partitions, but the table has read partition %d", l.size, c.Partition)
		case l.has(c.Partition) && at.epoch >= 0 && at.epoch < epoch:
			return fmt.Errorf("the leader of partition %d is of epoch %d, but the table has read from epoch %d", c.Partition, at.epoch, epoch)
		}
	}
	return nil
}

// describe returns the layout of those of the stream's partitions that exist now.
func (c *cluster) describe(ctx context.Context) (*layout, error) { return c.describeFor(ctx, nil, nil) }

// describeFor asks other brokers if one does not know the topic, or knows less of it than a table does.
func (c *cluster) describeFor(ctx context.Context, cursors []table.Cursor, readFrom map[int32]int32) (*layout, error) {
	response, err := c.metadata(ctx, []kmsg.MetadataRequestTopic{{Topic: &c.stream.Topic}}, func(response *kmsg.MetadataResponse) bool {
		l, err := c.layoutOf(response, &response.Topics[0])
		return errors.Is(err, errNoTopic) || err == nil && l.predates(cursors, readFrom) != nil
	})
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
