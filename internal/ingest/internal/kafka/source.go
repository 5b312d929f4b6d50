package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest/internal/convert"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/vfs"
)

const (
	surveyEvery    = 5 * time.Second // how soon a new partition is found when no query asks
	requestTimeout = 5 * time.Second
)

var (
	// ErrPaused is the error of waiting for a source that is.
	ErrPaused = errors.New("the source is paused")

	errClosed = errors.New("the source is closed")
	errMoved  = errors.New("the topic's partitions or their leaders have changed")
)

// A Source reads one topic into one table until it is closed, or stops at a gap.
type Source struct {
	*cluster
	ledger
	name     string // the table's
	paused   bool
	pipeline *pipeline.Pipeline
	log      *slog.Logger

	life     context.Context // its cause is why the source has stopped
	stop     context.CancelCauseFunc
	running  sync.WaitGroup
	resurvey chan struct{} // asks for a look at the topic's partitions now
	inquirer *inquirer

	reading   atomic.Pointer[layout]
	hasLooked atomic.Bool // the memo has Initial
	health    health
}

// Start begins to read the stream of the table's present definition, unless it is paused. It does not wait for Kafka.
func Start(t *table.Table, p *pipeline.Pipeline, o Options, log *slog.Logger) (*Source, error) {
	def := t.Definition()
	s := &Source{
		ledger: ledger{table: t, topic: def.Stream.Topic}, name: def.Name, paused: o.Paused, pipeline: p,
		log: log.With("table", def.Name, "topic", def.Stream.Topic), resurvey: make(chan struct{}, 1),
	}
	m, err := s.memo()
	if err == nil {
		s.cluster, err = connect(def.Stream, o, "gamay-"+def.Name)
	}
	if err != nil {
		return nil, err
	}
	s.health.log = s.log
	s.hasLooked.Store(m.Initial != nil)
	switch s.life, s.stop = context.WithCancelCause(context.Background()); {
	case m.Gap != "" && !s.isAtLimit(m.GapIn): // else the other partitions may still go to theirs
		s.stop(s.gapError(m.Gap))
	case m.Uneven != 0 && o.Until == nil:
		s.stop(s.unevenError(m.Uneven))
	}
	s.startInquirer()
	if o.Stopped != nil {
		s.running.Go(func() {
			if <-s.life.Done(); s.HasStopped() {
				o.Stopped(s.Err())
			}
		})
	}
	if !s.paused {
		s.running.Go(func() {
			if s.stop(s.run(s.life)); s.HasStopped() {
				s.log.Error("the source has stopped", "cause", context.Cause(s.life))
			}
		})
	}
	return s, nil
}

// Close stops the source. What it had read but not applied is read again by the next.
func (s *Source) Close() {
	s.stop(errClosed)
	s.inquirer.close()
	s.running.Wait()
	s.client.Close()
}

// HasStopped reports whether the source cannot go on without an operator.
func (s *Source) HasStopped() bool {
	return s.table.Err() != nil || s.life.Err() != nil && !errors.Is(context.Cause(s.life), errClosed)
}

// Err returns why the source has stopped, or nil.
func (s *Source) Err() error {
	if !s.HasStopped() {
		return nil
	}
	return cmp.Or(s.table.Err(), context.Cause(s.life))
}

// Trouble returns the fault that the source is retrying, or nil.
func (s *Source) Trouble() error { return s.health.problem() }

// run returns why the source cannot go on.
func (s *Source) run(ctx context.Context) (err error) {
	defer bug.Contain(&err)
	for retry, stall := (backoff{}), (backoff{}); ctx.Err() == nil && s.table.Err() == nil; {
		l, err := s.survey(ctx)
		if s.health.report(ctx, surveyor, err); err != nil {
			s.sleep(ctx, retry.next())
			continue
		}
		retry = backoff{}
		ready, err := s.place(ctx, l)
		s.health.report(ctx, placer, err)
		err = s.read(ctx, l, ready)
		// A replica's columns are added through etcd, which may be away, and others on a disk, which may be full.
		if _, stalled := errors.AsType[*convert.Unavailable](err); stalled || (s.replica.Shards > 0 || vfs.IsFull(err)) && errors.Is(err, pipeline.ErrNoColumn) {
			s.health.stall(ctx, err, s.cursors())
			stall.wait(ctx)
		} else if !errors.Is(err, errMoved) {
			return s.withRemedy(err)
		}
	}
	return cmp.Or(context.Cause(ctx), s.table.Err())
}

func (s *Source) withRemedy(err error) error {
	if gap, ok := errors.AsType[*pipeline.Gap](err); ok {
		return s.gapError(gap.Error())
	} else if _, ok := errors.AsType[*pipeline.Halt](err); ok {
		return fmt.Errorf("%w. Change the config so that the record passes, or skip to the topic's end with "+
			"POST /tables/%s/resumeConsumption?consumeFrom=largest", err, s.name)
	} else if _, ok := errors.AsType[*pipeline.Stray](err); ok {
		return fmt.Errorf("%w. Set segmentsConfig.shards to 1 and run `gamay rebuild %s`", err, s.name)
	}
	return err
}

// read fetches the partitions that are ready from every leader at once, until the layout no longer holds.
func (s *Source) read(ctx context.Context, l, ready *layout) error {
	s.reading.Store(ready)
	defer s.health.forgetBrokers()
	// The pipeline is told of the waiting ones too, since one of them may have the other half of a key change.
	cursors := slices.DeleteFunc(s.cursors(), func(c table.Cursor) bool { return !l.has(c.Partition) })
	_, err := s.pipeline.Run(ctx, cursors, func(ctx context.Context, run *pipeline.Run) error {
		group, ctx := errgroup.WithContext(ctx)
		for leader, partitions := range ready.byLeader() {
			f := newFetcher(s, ready, leader, run.NewWriter())
			for _, c := range cursors {
				if slices.Contains(partitions, c.Partition) {
					f.add(c.Partition, c.Next)
				}
			}
			group.Go(func() error { return f.run(ctx) })
		}
		group.Go(func() error {
			return s.watch(ctx, l, l.where(func(partition int32) bool { return !ready.has(partition) }))
		})
		group.Go(func() error { return s.watchTransactions(ctx, ready) })
		return group.Wait()
	})
	return err
}

// watch returns errMoved when the layout has changed, or a waiting partition has become ready.
func (s *Source) watch(ctx context.Context, l, waiting *layout) (err error) {
	defer bug.Contain(&err)
	for retry := (backoff{}); ; {
		wait := surveyEvery
		if err != nil || len(waiting.leaders) > 0 {
			wait = retry.next()
		}
		if !s.sleep(ctx, wait) {
			return context.Cause(ctx)
		}
		var now *layout
		now, err = s.survey(ctx)
		if s.health.report(ctx, surveyor, err); err != nil {
			continue
		} else if !now.equal(l) {
			return errMoved
		}
		if len(waiting.leaders) > 0 {
			ready, err := s.place(ctx, waiting)
			if s.health.report(ctx, placer, err); len(ready.leaders) > 0 {
				return errMoved
			}
		}
		s.health.checkStall(ctx, s.cursors())
	}
}

// watchTransactions leaves faults to the fetchers, which meet the same ones.
func (s *Source) watchTransactions(ctx context.Context, l *layout) error {
	for {
		select {
		case <-time.After(surveyEvery):
			s.lookForOpenTransactions(ctx, l, time.Now())
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *Source) lookForOpenTransactions(ctx context.Context, l *layout, now time.Time) {
	// In this order, a record that arrives in between does not look like an open transaction.
	watermarks, _ := s.listOffsetsAt(ctx, l, latest, readUncommitted)
	stable, _ := s.listOffsets(ctx, l, latest)
	s.health.sawTransactions(stable, watermarks, now)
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
	turn.Nudge(s.resurvey)
}
