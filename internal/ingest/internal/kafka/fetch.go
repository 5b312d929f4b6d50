package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
)

// A response holds at most this much, compressed, except that a broker always sends one whole batch.
const (
	fetchBytes     = 16 << 20
	partitionBytes = 1 << 20
	fetchWait      = 500 * time.Millisecond // a broker answers sooner as soon as it has a record
)

// While partitions wait for each other, much of what is read is thrown away, and each wait should be short.
const (
	holdingBytes = 64 << 10
	holdingWait  = 5 * time.Millisecond
)

// A fetcher reads the partitions that one broker leads.
type fetcher struct {
	*Source
	layout     *layout
	broker     int32
	partitions []int32 // rotated, since a broker fills its response from the first
	next       map[int32]int64
	unpacker   *unpacker
	allowance  allowance
	early      *earlyFetch // nil unless one is under way
}

func newFetcher(s *Source, l *layout, broker int32, w *pipeline.Writer) *fetcher {
	return &fetcher{Source: s, layout: l, broker: broker, next: map[int32]int64{}, unpacker: newUnpacker(w, s.stream, s.messageBytes)}
}

func (f *fetcher) add(partition int32, next int64) {
	f.partitions, f.next[partition] = append(f.partitions, partition), next
}

// run retries whatever fails. A gap, or a table that refuses a batch, ends its context.
func (f *fetcher) run(ctx context.Context) (err error) {
	defer bug.Contain(&err)
	defer f.awaitEarly()
	for retry, failures := (backoff{}), 0; ctx.Err() == nil; {
		began := time.Now()
		moved, err := f.fetch(ctx)
		if err == nil {
			retry, failures = backoff{}, 0
			f.health.report(ctx, f.broker, nil)
			continue
		}
		// One quick failure is routine: a leader has moved, or an idle connection was closed.
		if failures++; failures > 1 || time.Since(began) > requestTimeout {
			f.health.report(ctx, f.broker, err)
		}
		if f.askForSurvey(); !moved {
			retry.wait(ctx)
		}
	}
	return context.Cause(ctx)
}

// fetch reads every partition that it can, reports whether any moved, and returns the first fault.
func (f *fetcher) fetch(ctx context.Context) (moved bool, err error) {
	request := f.request()
	if len(request.Topics[0].Partitions) == 0 {
		err := f.unpacker.writer.Flush()
		if time.Sleep(holdingWait); f.isHeld() {
			<-ctx.Done()
		}
		return false, err
	}
	defer f.allowance.end()
	if err := f.allowance.begin(ctx, request); err != nil {
		return false, err
	}
	answer, early, err := f.send(ctx, request)
	if err != nil {
		return false, err
	}
	response := answer.(*kmsg.FetchResponse)
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return false, fmt.Errorf("cannot fetch from Kafka's broker %d: %w", f.broker, err)
	}
	if err := f.allowance.receive(ctx, response, f.endOf); err != nil {
		return false, err
	}
	f.fetchEarly(ctx, request, response)
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			p := &topic.Partitions[i]
			from, asked := f.next[p.Partition]
			if !asked {
				continue
			}
			if fault := f.take(ctx, p, from, early); ctx.Err() != nil {
				return moved, context.Cause(ctx)
			} else if fault != nil {
				err = cmp.Or(err, fmt.Errorf("cannot read partition %d of the topic %q at offset %d: %w", p.Partition, f.stream.Topic, f.next[p.Partition], fault))
			}
			moved = moved || f.next[p.Partition] > from
		}
	}
	return moved, cmp.Or(f.unpacker.writer.Flush(), err)
}

func (f *fetcher) request() *kmsg.FetchRequest {
	f.partitions = append(f.partitions[1:], f.partitions[0])
	topic := kmsg.FetchRequestTopic{Topic: f.stream.Topic, TopicID: f.layout.topicID}
	bytes, wait := int32(partitionBytes), fetchWait
	if f.unpacker.writer.IsHolding() {
		bytes, wait = holdingBytes, holdingWait
	}
	for _, partition := range f.partitions {
		var wanted bool
		if f.next[partition], wanted = f.unpacker.writer.Resume(partition, f.next[partition]); !wanted {
			continue
		} else if f.next[partition] >= f.replica.limitOf(partition) {
			if wait == holdingWait {
				f.unpacker.writer.Exhausted(partition)
			}
			continue
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = partition, f.next[partition], bytes
		p.CurrentLeaderEpoch = f.layout.leaders[partition].epoch
		topic.Partitions = append(topic.Partitions, p)
	}
	request := kmsg.NewPtrFetchRequest()
	request.MinBytes, request.MaxBytes, request.MaxWaitMillis = 1, fetchBytes, int32(wait.Milliseconds())
	request.IsolationLevel, request.Topics = f.isolationLevel(), []kmsg.FetchRequestTopic{topic}
	return request
}

func (f *fetcher) take(ctx context.Context, p *kmsg.FetchResponseTopicPartition, from int64, early bool) (err error) {
	switch err = kerr.ErrorForCode(p.ErrorCode); {
	case errors.Is(err, kerr.OffsetOutOfRange):
		return cmp.Or(f.outOfRange(ctx, f.layout, p.Partition, from), err)
	case err != nil:
		return err
	}
	end := f.endOf(p)
	f.health.sawEnd(p.Partition, end)
	f.next[p.Partition], err = f.unpacker.unpack(p, from, f.replica.limitOf(p.Partition))
	// An early answer is too old to say that the partition has no more now.
	if w := f.unpacker.writer; err == nil && !early && f.next[p.Partition] >= end && w.IsHolding() {
		w.Reached(p.Partition)
	}
	return err
}

func (f *fetcher) endOf(p *kmsg.FetchResponseTopicPartition) int64 {
	if f.stream.ReadUncommitted {
		return p.HighWatermark
	}
	return p.LastStableOffset
}
