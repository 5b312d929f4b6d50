package kafka

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/bug"
)

// An earlyFetch is the request that is expected next, sent while the response before it is still being unpacked.
// Without it every core would idle for a round trip. It is only a guess: unless the fetcher comes to ask for exactly
// the same, the answer is dropped.
type earlyFetch struct {
	partitions []kmsg.FetchRequestTopicPartition
	done       chan struct{} // closed once answer and err are set
	answer     kmsg.Response
	err        error
}

// send returns the answer to a request, and whether that was fetched early.
func (f *fetcher) send(ctx context.Context, request *kmsg.FetchRequest) (answer kmsg.Response, early bool, err error) {
	if e := f.awaitEarly(); e != nil && slices.EqualFunc(e.partitions, request.Topics[0].Partitions, askTheSame) {
		return e.answer, true, e.err
	}
	answer, err = f.ask(ctx, f.layout, f.broker, request)
	return answer, false, err
}

func askTheSame(a, b kmsg.FetchRequestTopicPartition) bool {
	return a.Partition == b.Partition && a.FetchOffset == b.FetchOffset && a.PartitionMaxBytes == b.PartitionMaxBytes
}

func (f *fetcher) awaitEarly() *earlyFetch {
	e := f.early
	if f.early = nil; e != nil {
		<-e.done
	}
	return e
}

// fetchEarly asks for what follows a response if the broker already has more, and so will not keep the request waiting.
func (f *fetcher) fetchEarly(ctx context.Context, request *kmsg.FetchRequest, response *kmsg.FetchResponse) {
	asked := request.Topics[0].Partitions
	if len(response.Topics) != 1 || f.unpacker.writer.IsHolding() {
		return
	}
	e, more := &earlyFetch{partitions: slices.Concat(asked[1:], asked[:1]), done: make(chan struct{})}, false
	for i := range response.Topics[0].Partitions {
		p := &response.Topics[0].Partitions[i]
		at := slices.IndexFunc(e.partitions, func(wanted kmsg.FetchRequestTopicPartition) bool { return wanted.Partition == p.Partition })
		if at < 0 || p.ErrorCode != 0 {
			return
		}
		next := &e.partitions[at].FetchOffset
		*next = max(*next, offsetAfter(p.RecordBatches))
		more = more || *next < min(f.endOf(p), f.replica.limitOf(p.Partition))
	}
	if f.table.NoteBacklog(more); !more || responses.IsWanted() {
		return
	}
	topic, following := request.Topics[0], *request
	topic.Partitions = e.partitions
	following.Topics, f.early = []kmsg.FetchRequestTopic{topic}, e
	go func() {
		defer close(e.done)
		defer bug.Contain(&e.err)
		e.answer, e.err = f.ask(ctx, f.layout, f.broker, &following)
	}()
}

// offsetAfter returns the offset that follows the last whole batch, or 0.
func offsetAfter(batches []byte) (next int64) {
	for batch := range wholeBatches(batches) {
		next = lastOffsetOf(batch) + 1
	}
	return next
}

// lastOffsetOf also suits the message sets of Kafka before 0.11, which give that offset itself.
func lastOffsetOf(batch []byte) int64 {
	last := int64(binary.BigEndian.Uint64(batch))
	if hasHeader(batch) {
		last += int64(binary.BigEndian.Uint32(batch[lastDeltaAt:]))
	}
	return last
}
