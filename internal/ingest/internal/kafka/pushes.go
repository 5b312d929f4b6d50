package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/schema"
)

const (
	pushTopicPrefix = "gamay-pushes-"
	// batchOverhead is room for a record's key and a batch's header beside the longest message.
	batchOverhead = 64 << 10
	// writeTimeout is how long a push waits for Kafka to take its records or to create its topic.
	writeTimeout = 30 * time.Second
)

// Pushes is a process's one client for the push topics of all tables. A table's topic is named after its generation,
// and has one partition.
type Pushes struct {
	*cluster
	batchBytes int

	life     context.Context
	stop     context.CancelFunc
	watching sync.WaitGroup

	mu      sync.Mutex
	readers map[*PushReader]bool
	written map[string]*writtenTopic
	fault   error // of the latest look at the readers' topics
}

// OpenPushes opens nothing yet.
func OpenPushes(stream *schema.Stream, o Options) (*Pushes, error) {
	p := &Pushes{
		batchBytes: min(max(o.MessageBytes, 1<<20)+batchOverhead, 1<<30-batchOverhead),
		readers:    map[*PushReader]bool{}, written: map[string]*writtenTopic{},
	}
	var err error
	// franz-go's producer is idempotent, and waits for all in-sync replicas.
	p.cluster, err = connect(stream, Options{MessageBytes: o.MessageBytes, Rewrite: o.Rewrite}, "gamay-pushes",
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.RecordDeliveryTimeout(writeTimeout),
		kgo.ProducerBatchMaxBytes(int32(p.batchBytes)), kgo.BrokerMaxWriteBytes(1<<30), kgo.MetadataMinAge(firstPause))
	if err != nil {
		return nil, err
	}
	p.life, p.stop = context.WithCancel(context.Background())
	p.watching.Go(func() { p.watch(p.life) })
	return p, nil
}

// Close fails the pushes that are under way.
func (p *Pushes) Close() {
	p.stop()
	p.watching.Wait()
	p.client.Close()
}

// topicOf returns the shared connections as those of one generation's topic.
func (p *Pushes) topicOf(generation string) *cluster {
	c, stream := *p.cluster, *p.stream
	c.stream, stream.Topic = &stream, pushTopicPrefix+generation
	return &c
}

// Create returns the id of a generation's topic once that exists and has a leader.
func (p *Pushes) Create(ctx context.Context, generation string) ([16]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	c := p.topicOf(generation)
	for retry, created := (backoff{}), false; ; {
		l, err := c.describe(ctx)
		missing := errors.Is(err, errNoTopic)
		switch {
		case err == nil && l.leaders[0].broker >= 0:
			return l.topicID, nil
		case missing && !created:
			if err, created = p.create(ctx, c), true; err != nil {
				return [16]byte{}, fmt.Errorf("cannot create the topic %q for pushes: %w", c.stream.Topic, err)
			}
			continue
		case ctx.Err() != nil || err != nil && !missing && !errors.Is(err, kerr.LeaderNotAvailable):
			return [16]byte{}, cmp.Or(err, fmt.Errorf("the topic %q has no leader", c.stream.Topic))
		}
		retry.wait(ctx)
	}
}

// create leaves the replication factor to the brokers, and the size of a message too if they insist.
func (p *Pushes) create(ctx context.Context, c *cluster) error {
	configs := []kmsg.CreateTopicsRequestTopicConfig{
		{Name: "cleanup.policy", Value: new("delete")}, {Name: "retention.ms", Value: new("-1")}, {Name: "retention.bytes", Value: new("-1")},
		{Name: "max.message.bytes", Value: new(strconv.Itoa(p.batchBytes))},
	}
	err := c.createWith(ctx, configs)
	if errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig) {
		err = c.createWith(ctx, configs[:len(configs)-1])
	}
	return err
}

func (c *cluster) createWith(ctx context.Context, configs []kmsg.CreateTopicsRequestTopicConfig) error {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: c.stream.Topic, NumPartitions: 1, ReplicationFactor: -1, Configs: configs}}
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return c.explain(err)
	}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("%w %s", err, *cmp.Or(topic.ErrorMessage, new("")))
		}
	}
	return nil
}

// End returns a topic's id and its end now: zeros if it does not exist.
func (p *Pushes) End(ctx context.Context, generation string) (id [16]byte, end int64, err error) {
	c := p.topicOf(generation)
	l, err := c.describe(ctx)
	if errors.Is(err, errNoTopic) {
		return id, 0, nil
	} else if err != nil {
		return id, 0, err
	}
	ends, err := c.listOffsets(ctx, l, latest)
	return l.topicID, ends[0], err
}

// Trim deletes the records before an offset.
func (p *Pushes) Trim(ctx context.Context, generation string, before int64) error {
	if before <= 0 { // to Kafka, -1 is the end
		return nil
	}
	c := p.topicOf(generation)
	l, err := c.describe(ctx)
	if errors.Is(err, errNoTopic) {
		return nil
	} else if err != nil {
		return err
	}
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: c.stream.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: before}}}}
	response, err := c.ask(ctx, l, l.leaders[0].broker, request)
	if err != nil {
		return err
	}
	for _, topic := range response.(*kmsg.DeleteRecordsResponse).Topics {
		for _, partition := range topic.Partitions {
			if err := kerr.ErrorForCode(partition.ErrorCode); errors.Is(err, kerr.OffsetOutOfRange) && c.beginsAtOrAfter(ctx, l, before) {
				return nil
			} else if err != nil {
				return fmt.Errorf("cannot trim the topic %q to offset %d: %w", c.stream.Topic, before, err)
			}
		}
	}
	return nil
}

func (c *cluster) beginsAtOrAfter(ctx context.Context, l *layout, offset int64) bool {
	firsts, err := c.listOffsets(ctx, l, earliest)
	return err == nil && firsts[0] >= offset
}

// Delete removes a topic, if it exists.
func (p *Pushes) Delete(ctx context.Context, generation string) error {
	name := pushTopicPrefix + generation
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames, request.Topics = []string{name}, []kmsg.DeleteTopicsRequestTopic{{Topic: &name}} // by the request's version
	response, err := request.RequestWith(ctx, p.client)
	if err != nil {
		return fmt.Errorf("cannot delete the topic %q: %w", name, p.explain(err))
	}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return fmt.Errorf("cannot delete the topic %q: %w", name, err)
		}
	}
	return nil
}
