package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/machine"
)

// responses is the memory of all fetchers' responses, and of the batches that they are unpacking.
var responses = machine.NewBudget(machine.Fetches.Bytes(), machine.LeaseTerm)

// An allowance keeps one fetcher within that. One that is behind waits for memory before it asks. One that has caught
// up spends its time in long polls, which must hold none, so it asks for little and waits when something has come.
type allowance struct {
	caughtUp bool
	expected int // bytes; a broker sends one whole batch, whatever it is asked for
	lease    *machine.Lease
}

// begin sizes a request, and returns once it may be sent. The caller ends the allowance when the response is unpacked.
func (a *allowance) begin(ctx context.Context, request *kmsg.FetchRequest) (err error) {
	const (
		manyPolls = 256
		leastAsk  = 64 << 10
		noPoll    = 5 * time.Millisecond
	)
	share := responses.Size() / manyPolls
	if !a.caughtUp {
		share, request.MaxWaitMillis = responses.Size()/8, min(request.MaxWaitMillis, int32(noPoll.Milliseconds()))
	}
	if request.MaxBytes = int32(min(int64(request.MaxBytes), max(share, leastAsk))); !a.caughtUp {
		asked := min(int(request.MaxBytes), len(request.Topics[0].Partitions)*partitionBytes)
		a.lease, err = responses.Take(ctx, 2*max(asked, a.expected)+pipeline.JobBytes) // with the one that is fetched early
	}
	a.caughtUp = true // if the request fails, the next must not hold memory while it fails too
	return err
}

// receive returns once a response may be unpacked.
func (a *allowance) receive(ctx context.Context, response *kmsg.FetchResponse, endOf func(*kmsg.FetchResponseTopicPartition) int64) (err error) {
	a.expected = 0
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			if p := &topic.Partitions[i]; len(p.RecordBatches) > 0 {
				a.expected, a.caughtUp = a.expected+len(p.RecordBatches), a.caughtUp && offsetAfter(p.RecordBatches) >= endOf(p)
			}
		}
	}
	if a.lease == nil && a.expected > 0 {
		a.lease, err = responses.Take(ctx, a.expected+pipeline.JobBytes)
	}
	return err
}

func (a *allowance) end() {
	a.lease.End()
	a.lease = nil
}
