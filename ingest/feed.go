package ingest

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/gamay-db/gamay/ingest/internal/decode"
	"github.com/gamay-db/gamay/ingest/internal/kafka"
	"github.com/gamay-db/gamay/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/schema"
)

// Limits bound one message. A message over a limit is rejected.
type Limits struct {
	MessageBytes int // 0 for 64 MiB
	JSONNesting  int // 0 for 512
}

// Check compiles a definition's transforms and filter. Its error names the config key and the cause.
func Check(def *schema.Definition) error {
	_, err := decode.Compile(def)
	return err
}

// A Feed fills one table. It is safe for concurrent use.
type Feed struct {
	table    *table.Table
	limits   decode.Limits
	pipeline *pipeline.Pipeline
	source   *kafka.Source // nil without a stream
	pushing  chan struct{} // holds a token while a push is under way
}

// Start returns a feed for the table's present definition, and consumes its stream in the background if it has
// one. It never waits for Kafka.
func Start(t *table.Table, limits Limits, log *slog.Logger) (*Feed, error) {
	f := &Feed{table: t, pushing: make(chan struct{}, 1), limits: decode.Limits{
		MessageBytes: cmp.Or(limits.MessageBytes, 64<<20), JSONNesting: cmp.Or(limits.JSONNesting, jsonpath.DefaultNesting),
	}}
	var err error
	if f.pipeline, err = pipeline.New(t, f.limits, log); err == nil && t.Definition().Stream != nil {
		f.source, err = kafka.Start(t, f.pipeline, f.limits.MessageBytes, log)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Close stops consuming the stream. A push that is under way goes on, under the definition that it began with.
func (f *Feed) Close() {
	if f.source != nil {
		f.source.Close()
	}
}

// AwaitSource returns once queries see all that the stream held when it was called. It fails at once if the source
// has stopped. If ctx ends first, the error wraps ctx's and names what is holding the source up.
func (f *Feed) AwaitSource(ctx context.Context) error {
	if f.source == nil {
		return nil
	}
	return f.source.Await(ctx)
}

// Status is the state of a feed's stream.
type Status struct {
	Problem    string // empty when healthy
	Lag        int64  // of all partitions
	Partitions []PartitionStatus
}

// PartitionStatus is how far queries see into one partition.
type PartitionStatus struct {
	Partition int32
	Next      int64 // the first offset that queries do not see yet
	End       int64 // the last stable offset, or the last one known while Kafka is away
	Lag       int64
}

// Status asks Kafka where the topic ends, but waits for it no longer than a second.
func (f *Feed) Status(ctx context.Context) (status Status) {
	if f.source == nil {
		return status
	}
	progress, problem := f.source.Status(ctx)
	if problem != nil {
		status.Problem = problem.Error()
	}
	for _, p := range progress {
		status.Lag += p.End - p.Next
		status.Partitions = append(status.Partitions, PartitionStatus{p.Partition, p.Next, p.End, p.End - p.Next})
	}
	return status
}
