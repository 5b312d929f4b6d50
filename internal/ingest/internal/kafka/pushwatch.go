package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// lookEvery is how late a replica learns of a push that nobody asks it about. A reader does not poll, so a look
	// is all that idle tables cost: one request for metadata, and one to each leader.
	lookEvery   = 200 * time.Millisecond
	forgetEvery = time.Minute
)

func (p *Pushes) watch(ctx context.Context) {
	look, forget := time.NewTicker(lookEvery), time.NewTicker(forgetEvery)
	defer look.Stop()
	defer forget.Stop()
	for {
		select {
		case <-look.C:
			p.mu.Lock()
			readers := slices.Collect(maps.Keys(p.readers))
			p.mu.Unlock()
			fault := p.look(ctx, readers)
			p.mu.Lock()
			p.fault = fault
			p.mu.Unlock()
		case <-forget.C:
			p.forgetDeleted(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (p *Pushes) lastFault() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fault
}

func (p *Pushes) describeAll(ctx context.Context, names []string) (*kmsg.MetadataResponse, error) {
	if len(names) == 0 { // to Kafka, none is all
		return &kmsg.MetadataResponse{}, nil
	}
	topics := make([]kmsg.MetadataRequestTopic, len(names))
	for i := range names {
		topics[i].Topic = &names[i]
	}
	return p.metadata(ctx, topics, nil)
}

// look tells each reader where its topic ends. A reader finds out for itself what is wrong with one topic.
func (p *Pushes) look(ctx context.Context, readers []*PushReader) error {
	byTopic := map[string][]*PushReader{}
	for _, r := range readers {
		byTopic[r.stream.Topic] = append(byTopic[r.stream.Topic], r)
	}
	response, err := p.describeAll(ctx, slices.Collect(maps.Keys(byTopic)))
	if err != nil {
		return err
	}
	ids, byLeader := map[string][16]byte{}, map[int32][]kmsg.ListOffsetsRequestTopic{}
	for _, topic := range response.Topics {
		name := *cmp.Or(topic.Topic, new(""))
		at := slices.IndexFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == 0 && p.Leader >= 0 })
		if topic.ErrorCode != 0 || at < 0 {
			for _, r := range byTopic[name] {
				r.saw([16]byte{}, 0)
			}
			continue
		}
		partition, leader := kmsg.NewListOffsetsRequestTopicPartition(), topic.Partitions[at].Leader
		partition.Timestamp, ids[name] = latest, topic.TopicID
		byLeader[leader] = append(byLeader[leader], kmsg.ListOffsetsRequestTopic{Topic: name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}})
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for leader, topics := range byLeader {
		asking.Go(func() {
			ends := p.endsAt(ctx, leader, topics)
			for _, topic := range topics {
				for _, r := range byTopic[topic.Topic] {
					if end, known := ends[topic.Topic]; known {
						r.saw(ids[topic.Topic], end)
					} else {
						r.wakeUp()
					}
				}
			}
		})
	}
	asking.Wait()
	return nil
}

// endsAt returns those ends that a leader tells.
func (p *Pushes) endsAt(ctx context.Context, leader int32, topics []kmsg.ListOffsetsRequestTopic) map[string]int64 {
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = p.isolationLevel(), topics
	response, err := request.RequestWith(ctx, p.client.Broker(int(leader)))
	if err != nil {
		return nil
	}
	ends := map[string]int64{}
	for _, topic := range response.Topics {
		if len(topic.Partitions) == 1 && topic.Partitions[0].ErrorCode == 0 {
			ends[topic.Topic] = topic.Partitions[0].Offset
		}
	}
	return ends
}

// forgetDeleted frees the producer's state for topics that are gone. It must keep that of the others, however idle:
// a broker would take sequence numbers that begin again for duplicates.
func (p *Pushes) forgetDeleted(ctx context.Context) {
	p.mu.Lock()
	idle := maps.Clone(p.written)
	p.mu.Unlock()
	response, err := p.describeAll(ctx, slices.Collect(maps.Keys(idle)))
	if err != nil {
		return
	}
	for _, topic := range response.Topics {
		name := *cmp.Or(topic.Topic, new(""))
		if written := idle[name]; written != nil && errors.Is(kerr.ErrorForCode(topic.ErrorCode), kerr.UnknownTopicOrPartition) {
			p.forgetIfGone(ctx, name, written)
		}
	}
}

// forgetIfGone looks again in the topic's turn, since a push may have been creating it.
func (p *Pushes) forgetIfGone(ctx context.Context, name string, written *writtenTopic) {
	select {
	case written.turn <- struct{}{}:
		defer func() { <-written.turn }()
	default:
		return
	}
	if _, err := p.topicOf(name[len(pushTopicPrefix):]).describe(ctx); errors.Is(err, errNoTopic) {
		p.client.PurgeTopicsFromProducing(name)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.written, name)
	}
}
