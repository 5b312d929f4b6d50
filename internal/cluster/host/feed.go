package host

import (
	"context"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A reach is how far a feed reads.
type reach uint8

const (
	nowhere reach = iota // it only tells the lag
	toStep               // up to the step after its own
	freely
)

// A feed is an ingest.Feed under one step. To read otherwise, a replica starts another.
type feed struct {
	*ingest.Feed
	store    *table.Table
	reach    reach
	paused   bool
	handover bool            // the pause is only for the moment that a rebuild's swap takes
	life     context.Context // ends just before the feed is closed
	end      context.CancelFunc
}

func (f *feed) isFree() bool { return f != nil && f.reach == freely }

// startFeed sees to it that the store has a feed of a reach, under the definition of the record's step.
func (r *replica) startFeed(wanted reach) error {
	if f := r.standing.feed; f != nil && f.reach == wanted {
		return nil
	}
	r.stopFeed()
	g, store, number := r.latest.Load().generation, r.standing.store, r.record.Step
	step, next := g.Step(number), g.Step(number+1)
	if step == nil || wanted == freely && next != nil {
		return errNews
	}
	if err := define.CheckTopic(store.Cursors(), store.Definition().Stream); err != nil {
		return err
	}
	options := r.host.Ingest
	options.Paused = step.Paused
	options.AddColumns = func(ctx context.Context, fields []infer.Field) error { return r.addColumns(ctx, number, fields) }
	options.Replica = r.asReplica(g, store)
	switch wanted {
	case nowhere:
		options.Replica.Until = &table.Offsets{}
	case toStep:
		options.Replica.Until = (*table.Offsets)(next.At)
	}
	started, err := ingest.Start(store, options, r.host.Log.With("shard", r.shard.Number))
	if err != nil {
		return err
	}
	f := &feed{Feed: started, store: store, reach: wanted, paused: step.Paused && store.Definition().Stream != nil, handover: step.Action == state.Handover}
	f.life, f.end = context.WithCancel(context.Background())
	r.standing.feed = f
	r.publish()
	return nil
}

func (r *replica) asReplica(g *state.Generation, store *table.Table) *ingest.Replica {
	stream := store.Definition().Stream
	return &ingest.Replica{
		Shard: r.shard.Number, Shards: r.shards, Generation: g.ID, Created: g.Created, Pushes: r.host.Pushes,
		Agree: func(ctx context.Context, proposed map[int32]int64) (map[int32]int64, error) {
			return r.host.registry.AgreeStarts(ctx, g.ID, stream.Topic, proposed)
		},
		Truncated: func(upsert.Position) { turn.Nudge(r.truncated) },
		Stopped:   func(error) { turn.Nudge(r.nudged) },
	}
}

// stopFeed returns once nothing more is applied to the store.
func (r *replica) stopFeed() {
	if f := r.standing.feed; f != nil {
		f.end()
		f.Close()
		r.standing.feed = nil
		r.publish()
	}
}
