package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

var (
	// ErrPaused is the error of waiting for a paused stream.
	ErrPaused = kafka.ErrPaused
	// ErrOverrun is the error of waiting for a limit that the table has already read past.
	ErrOverrun = errors.New("the replica has read past a step")
)

// A Replica is what a feed needs to hold the same rows as the other copies of its shard, each of which reads on its own.
type Replica struct {
	// The feed reads the partitions that are Shard modulo Shards. Shard 0 also reads the pushes.
	Shard, Shards int
	// Generation names this filling of the table, and Created is when that began.
	Generation string
	Created    time.Time
	Pushes     *Pushes // nil if the cluster takes none

	// Until, unless it is nil, has the feed read exactly up to there and no further. A partition that it lacks is not
	// read at all. Those of other shards are ignored, and so is the whole stream if that is paused.
	Until *table.Offsets

	// Agree stores each proposed start unless its key has one, and returns those that are stored. A key is a partition,
	// or -1 for the number of partitions when the topic was first looked at. It is called again after an error.
	Agree func(ctx context.Context, proposed map[int32]int64) (map[int32]int64, error)
	// Truncated, in a table of several shards, is told the floor at the start and whenever it has risen durably.
	// Stopped is told why a source cannot go on. Each may be nil, and Close waits for it.
	Truncated func(floor upsert.Position)
	Stopped   func(cause error)
}

func (r *Replica) kafka() kafka.Replica {
	if r == nil {
		return kafka.Replica{}
	}
	return kafka.Replica{Shard: r.Shard, Shards: max(r.Shards, 1), Until: r.Until, Agree: r.Agree, Stopped: r.Stopped}
}

func (r *Replica) pipeline() *pipeline.Replica {
	if r == nil {
		return nil
	}
	return &pipeline.Replica{Shard: r.Shard, Shards: r.Shards, Created: r.Created}
}

// A follower is what a replica's feed has besides its stream.
type follower struct {
	kafka.Replica
	paused   bool
	pushes   *kafka.PushReader // nil if it reads none
	stop     context.CancelFunc
	watching sync.WaitGroup
}

func (f *Feed) follow(o Options, log *slog.Logger) *follower {
	r := o.Replica
	ctx, stop := context.WithCancel(context.Background())
	w := &follower{Replica: r.kafka(), paused: o.Paused, stop: stop}
	if r.Pushes != nil && r.Shard == 0 {
		w.pushes = r.Pushes.client.Read(r.Generation, f.table, f.pipeline, w.Replica, log)
	}
	if truncated := r.Truncated; truncated != nil && r.Shards > 1 {
		w.watching.Go(func() { watchFloor(ctx, f.table, truncated) })
	}
	return w
}

func (w *follower) close() {
	if w.stop(); w.pushes != nil {
		w.pushes.Close()
	}
	w.watching.Wait()
}

func watchFloor(ctx context.Context, t *table.Table, truncated func(upsert.Position)) {
	var told, floor upsert.Position
	for t.Await(ctx, func(s *table.Snapshot) bool { floor = s.Floor; return floor != told }) == nil {
		told = floor
		truncated(floor)
	}
}

func (f *Feed) pushReader() *kafka.PushReader {
	if f.replica == nil {
		return nil
	}
	return f.replica.pushes
}

// Await returns once a replica's queries see at least up to the given offsets, as far as those are its shard's. It
// fails if a source that is not there has stopped. It outlasts Close, since the next feed goes on.
func (f *Feed) Await(ctx context.Context, least table.Offsets) error {
	if r := f.pushReader(); r != nil {
		if err := r.Await(ctx, [16]byte{}, least.Pushes); err != nil {
			return err
		}
	} else if f.replica.Shard == 0 && table.OffsetsOf(f.table.Cursors()).Pushes < least.Pushes {
		return errNoPushes
	}
	if f.source == nil || len(least.Stream) == 0 {
		return nil
	}
	return f.source.AwaitOffsets(ctx, least.Stream)
}

// AwaitHeld returns once a replica's queries see exactly up to its Until.
func (f *Feed) AwaitHeld(ctx context.Context) error {
	if f.replica == nil || f.replica.Until == nil {
		return errors.New("the feed has no limit")
	}
	until, stream := *f.replica.Until, f.table.Definition().Stream
	if f.replica.paused || f.source == nil {
		until.Stream, stream = nil, nil
	}
	for _, c := range f.table.Cursors() {
		switch {
		case c.Millis == 0: // it was put there, and has read nothing since
		case c.Partition == table.PushCursor && c.Next > until.Pushes:
			return fmt.Errorf("%w: its pushes are at offset %d, and the step at %d", ErrOverrun, c.Next, until.Pushes)
		case stream != nil && f.replica.Reads(stream, c.Partition) && c.Next > until.Stream[c.Partition]:
			return fmt.Errorf("%w: partition %d is at offset %d, and the step at %d", ErrOverrun, c.Partition, c.Next, until.Stream[c.Partition])
		}
	}
	return f.Await(ctx, until)
}
