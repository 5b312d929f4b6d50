package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
)

const (
	// What is sent at once stays under the megabyte that brokers take by default, unless one message is longer.
	chunkBytes   = 512 << 10
	chunkRecords = 8192
	// keptOfTooLong is more than a rejection shows of a message.
	keptOfTooLong = 16 << 10
)

// A Receipt says where a push's messages are. Those of other pushes may lie between them.
type Receipt struct {
	ID          uint64
	TopicID     [16]byte
	First, Next int64 // offsets: of the first, and after the last
	Messages    int64
}

// A writtenTopic is one that the producer has state for.
type writtenTopic struct {
	turn chan struct{} // holds a token while a push is written; it guards id
	id   [16]byte
}

// A PushWriter writes one push to its topic, under the contract of a pipeline.Writer.
type PushWriter struct {
	Receipt // of what Kafka has acknowledged

	pushes *Pushes
	ctx    context.Context
	topic  string
	push   pipeline.Push

	*pushMemory
	bytes int
	fault error
}

type pushMemory struct {
	buffer, keys []byte
	records      []kgo.Record
}

var pushMemories = sync.Pool{New: func() any { return &pushMemory{} }}

// Write has produce write one push to a generation's topic, which it creates if need be. One process's pushes to a
// topic take turns.
func (p *Pushes) Write(ctx context.Context, generation string, backfill, recent bool, produce func(*PushWriter) error) (Receipt, error) {
	w := &PushWriter{
		pushes: p, ctx: ctx, topic: pushTopicPrefix + generation,
		push: pipeline.Push{ID: rand.Uint64() | 1, Backfill: backfill, Recent: backfill && recent},
	}
	written, err := p.takeTurn(ctx, w.topic)
	if err != nil {
		return Receipt{}, err
	}
	defer func() { <-written.turn }()
	if w.TopicID, err = p.Create(ctx, generation); err != nil {
		return Receipt{}, err
	}
	if written.id != w.TopicID && written.id != [16]byte{} {
		p.client.PurgeTopicsFromProducing(w.topic)
	}
	written.id, w.ID, w.pushMemory = w.TopicID, w.push.ID, pushMemories.Get().(*pushMemory)
	// After a fault the producer may still hold the records.
	if err = produce(w); w.fault == nil && cap(w.buffer) <= 2*pipeline.JobBytes {
		pushMemories.Put(w.pushMemory)
	}
	return w.Receipt, err
}

func (p *Pushes) takeTurn(ctx context.Context, topic string) (*writtenTopic, error) {
	p.mu.Lock()
	written := p.written[topic]
	if written == nil {
		written = &writtenTopic{turn: make(chan struct{}, 1)}
		p.written[topic] = written
	}
	p.mu.Unlock()
	select {
	case written.turn <- struct{}{}:
		return written, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Buffer returns memory for the bytes of messages, which is the writer's until the next Flush.
func (w *PushWriter) Buffer() *[]byte { return &w.buffer }

// Write adds a message.
func (w *PushWriter) Write(message *decode.Message) error {
	m := *message
	if len(m.Value) > max(w.pushes.messageBytes, keptOfTooLong) {
		m.Value, m.Size = m.Value[:keptOfTooLong], max(m.Size, len(m.Value))
	}
	if w.bytes+len(m.Value) > chunkBytes || len(w.records) == chunkRecords {
		if err := w.Flush(); err != nil {
			return err
		}
	}
	from := len(w.keys)
	w.keys = appendPushKey(w.keys, &w.push, &m)
	w.records = append(w.records, kgo.Record{Topic: w.topic, Key: slices.Clip(w.keys[from:]), Value: m.Value, Timestamp: time.UnixMilli(m.Millis)})
	w.bytes += len(m.Value)
	return nil
}

// Flush returns once Kafka has all that was written. Nothing is sent after a failure, so the topic has a prefix.
func (w *PushWriter) Flush() error {
	if w.fault != nil || len(w.records) == 0 {
		return w.fault
	}
	if err := w.send(); errors.Is(err, kerr.MessageTooLarge) {
		w.fault = fmt.Errorf("the topic %q does not take a message of %d bytes; raise its max.message.bytes", w.topic, w.bytes)
	} else if err != nil {
		w.fault = fmt.Errorf("cannot write to the topic %q, though more of the push than is counted may yet be applied: %w", w.topic, err)
	} else {
		w.records, w.keys, w.bytes = w.records[:0], w.keys[:0], 0
	}
	return w.fault
}

// send has a deadline of its own, since an idempotent producer never gives up on what a broker may have taken.
func (w *PushWriter) send() error {
	ctx, cancel := context.WithTimeoutCause(w.ctx, writeTimeout, fmt.Errorf("no answer from Kafka in %v", writeTimeout))
	defer cancel()
	records := make([]*kgo.Record, len(w.records))
	for i := range records {
		records[i] = &w.records[i]
	}
	done := make(chan kgo.ProduceResults, 1)
	go func() { done <- w.pushes.client.ProduceSync(ctx, records...) }() // ends with the client at the latest
	select {
	case results := <-done:
		for _, result := range results {
			if result.Err == nil {
				if w.Messages++; w.Messages == 1 {
					w.First = result.Record.Offset
				}
				w.Next = max(w.Next, result.Record.Offset+1)
			}
		}
		if err := results.FirstErr(); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
