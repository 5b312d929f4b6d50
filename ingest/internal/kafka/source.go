package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/schema"
)

const (
	surveyEvery    = 5 * time.Second // how soon a new partition is found when no query asks
	requestTimeout = 5 * time.Second
	firstPause     = 50 * time.Millisecond
	longestPause   = time.Second
)

var (
	errClosed = errors.New("the source is closed")
	errMoved  = errors.New("the topic's partitions or their leaders have changed")
)

// A Source reads one topic into one table until it is closed, or stops at a gap.
type Source struct {
	table    *table.Table
	def      *schema.Definition
	stream   *schema.Stream
	pipeline *pipeline.Pipeline
	client   *kgo.Client
	log      *slog.Logger

	life     context.Context // its cause is why the source has stopped
	stop     context.CancelCauseFunc
	running  sync.WaitGroup
	resurvey chan struct{} // asks for a look at the topic's partitions now
	placed   chan struct{} // closed once the table has its start offsets

	reading    atomic.Pointer[layout]
	sawNoTopic atomic.Bool
	health     health
}

// Start begins to read the stream of the table's present definition. It does not wait for Kafka.
func Start(t *table.Table, p *pipeline.Pipeline, messageBytes int, log *slog.Logger) (*Source, error) {
	def := t.Definition()
	client, err := kgo.NewClient(
		kgo.SeedBrokers(def.Stream.Brokers...), kgo.ClientID("gamay-"+def.Name), kgo.DisableClientMetrics(),
		kgo.DialTimeout(requestTimeout), kgo.RequestRetries(len(def.Stream.Brokers)),
		kgo.RetryBackoffFn(func(int) time.Duration { return firstPause }),
		// A message over the limit must still arrive, to be rejected.
		kgo.BrokerMaxReadBytes(int32(min(max(4*int64(messageBytes), 256<<20), 1<<30))),
	)
	if err != nil {
		return nil, fmt.Errorf("the Kafka settings are not valid: %w", err)
	}
	s := &Source{
		table: t, def: def, stream: def.Stream, pipeline: p, client: client, log: log.With("table", def.Name, "topic", def.Stream.Topic),
		resurvey: make(chan struct{}, 1), placed: make(chan struct{}),
	}
	s.health.log = s.log
	s.life, s.stop = context.WithCancelCause(context.Background())
	s.running.Go(func() {
		s.stop(s.run(s.life))
		if cause := context.Cause(s.life); !errors.Is(cause, errClosed) {
			s.log.Error("the source has stopped", "cause", cause)
		}
	})
	return s, nil
}

// Close stops the source. What it had read but not applied is read again by the next.
func (s *Source) Close() {
	s.stop(errClosed)
	s.running.Wait()
	s.client.Close()
}

// run returns why the source cannot go on.
func (s *Source) run(ctx context.Context) (err error) {
	defer bug.Contain(&err)
	markPlaced := sync.OnceFunc(func() { close(s.placed) })
	for retry := (backoff{}); ctx.Err() == nil; {
		l, err := s.survey(ctx)
		if err == nil {
			err = s.place(ctx, l)
		}
		if s.health.report(ctx, surveyor, err); err != nil {
			s.sleep(ctx, retry.next())
			continue
		}
		markPlaced()
		retry = backoff{}
		if err := s.read(ctx, l); !errors.Is(err, errMoved) {
			return err
		}
	}
	return context.Cause(ctx)
}

// read fetches from every leader at once, until the layout no longer holds.
func (s *Source) read(ctx context.Context, l *layout) error {
	s.reading.Store(l)
	defer s.health.forgetBrokers()
	cursors := s.cursors()
	_, err := s.pipeline.Run(ctx, cursors, func(ctx context.Context, run *pipeline.Run) error {
		group, ctx := errgroup.WithContext(ctx)
		for leader, partitions := range l.byLeader() {
			f := newFetcher(s, l, leader, run.NewWriter())
			for _, c := range cursors {
				if slices.Contains(partitions, c.Partition) {
					f.add(c.Partition, c.Next)
				}
			}
			group.Go(func() error { return f.run(ctx) })
		}
		group.Go(func() error { return s.watch(ctx, l) })
		return group.Wait()
	})
	return err
}

func (s *Source) watch(ctx context.Context, l *layout) error {
	for wait := surveyEvery; s.sleep(ctx, wait); {
		now, err := s.survey(ctx)
		if s.health.report(ctx, surveyor, err); err != nil {
			wait = longestPause
		} else if wait = surveyEvery; !now.equal(l) {
			return errMoved
		}
	}
	return context.Cause(ctx)
}

// sleep waits until the next survey is due or asked for, and reports whether to go on.
func (s *Source) sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-s.resurvey:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (s *Source) askForSurvey() {
	select {
	case s.resurvey <- struct{}{}:
	default:
	}
}

// cursors returns the table's cursors in this topic, as applied.
func (s *Source) cursors() []table.Cursor {
	return slices.DeleteFunc(s.table.Cursors(), func(c table.Cursor) bool { return c.Topic != s.stream.Topic })
}

// place gives every partition that has no cursor its first, durably, so that "latest" is resolved only once.
func (s *Source) place(ctx context.Context, l *layout) error {
	cursors := s.cursors()
	fresh := l.without(cursors)
	if len(fresh.leaders) == 0 {
		return nil
	}
	// All that is in a new partition, or in a topic that came after its table, was written after the table's start.
	start := s.stream.Start
	if len(cursors) > 0 || s.sawNoTopic.Load() {
		start = schema.Start{}
	}
	offsets, err := s.startOffsets(ctx, fresh, start)
	if err != nil {
		return err
	}
	batch := &table.Batch{Definition: s.def}
	for partition, offset := range offsets {
		batch.Cursors = append(batch.Cursors, table.Cursor{Topic: s.stream.Topic, TopicID: l.topicID, Partition: partition, Next: offset})
		s.log.Info("starting to read a partition", "partition", partition, "offset", offset)
	}
	ticket, err := s.table.Apply(ctx, batch)
	if err == nil {
		err = s.table.AwaitVisible(ctx, ticket)
	}
	if err != nil {
		s.stop(err)
	}
	return err
}

func (s *Source) startOffsets(ctx context.Context, l *layout, start schema.Start) (map[int32]int64, error) {
	if start.Ago > 0 {
		start.At = time.Now().Add(-start.Ago)
	}
	if !start.AtEnd && start.At.UnixMilli() <= 0 {
		return s.listOffsets(ctx, l, earliest)
	}
	// The ends come first, so that a record which arrives between the two questions is not passed over.
	offsets, err := s.listOffsets(ctx, l, latest)
	if err != nil || start.AtEnd {
		return offsets, err
	}
	found, err := s.listOffsets(ctx, l, start.At.UnixMilli())
	for partition, offset := range found {
		if offset >= 0 {
			offsets[partition] = offset
		}
	}
	return offsets, err
}

// A backoff is the pause between attempts that keep failing.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, firstPause), longestPause)
	return b.last
}

func (b *backoff) wait(ctx context.Context) {
	select {
	case <-time.After(b.next()):
	case <-ctx.Done():
	}
}
