package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
)

// Do implements peer.Host.
func (h *Host) Do(ctx context.Context, request peer.Request) (reply peer.Reply, err error) {
	if request.Target.View != "" {
		return h.describeView(ctx, request)
	}
	r, err := h.find(ctx, request.Target)
	if err != nil {
		return reply, err
	}
	if request.Action == peer.Progress {
		reply.Status = r.status(ctx)
		return reply, nil
	}
	err = bug.Guard(func() error { return r.do(ctx, request, &reply) })
	reply.Revision = h.registry.View().Revision
	switch {
	case errors.Is(err, table.ErrClosed):
		return reply, peer.NotNow("it was closed meanwhile")
	case r.noteDamage(err):
		return reply, peer.Unable(err)
	}
	return reply, err
}

// do works on a replica that is at the request's least position, and then describes a snapshot.
func (r *replica) do(ctx context.Context, request peer.Request, reply *peer.Reply) error {
	snapshot, at, err := r.pin(ctx, request.Target.Least)
	if err != nil {
		return err
	}
	defer snapshot.Release()
	switch reply.Position = at; request.Action {
	case peer.Segments:
		reply.Segments = service.SegmentsOf(snapshot)
	case peer.Indexes:
		reply.Indexes = service.IndexesOf(snapshot)
	case peer.Rejections:
		reply.Rejections = service.RejectionsOf(snapshot)
	case peer.History:
		reply.History, err = service.HistoryOf(ctx, snapshot, request.Key, request.Most)
	case peer.Statistics:
		reply.Statistics, err = r.measurer.Statistics(snapshot).MarshalBinary()
	case peer.CheckNothingPushed:
		err = define.CheckNothingPushed(snapshot)
	default:
		snapshot.Release() // or a compaction would wait for it
		return r.work(ctx, request, reply)
	}
	return err
}

// work does the actions that take time, after which the replica stands further.
func (r *replica) work(ctx context.Context, request peer.Request, reply *peer.Reply) (err error) {
	switch request.Action {
	case peer.Status:
		reply.Status = r.status(ctx)
	case peer.Seal:
		err = r.reshape(ctx, (*table.Table).Seal)
	case peer.Compact:
		err = r.reshape(ctx, (*table.Table).Compact)
	case peer.AwaitSource:
		err = r.awaitSource(ctx, request)
	case peer.AwaitPush:
		err = r.useFeed(ctx, anyFeed, func(ctx context.Context, f *feed) (err error) {
			reply.Accepted, reply.Rejected, err = f.AwaitPush(ctx, request.Receipt)
			return err
		})
	default:
		return peer.Unable(fmt.Errorf("it does not know the action %q", request.Action))
	}
	if err != nil {
		return err
	}
	snapshot, at, err := r.pin(ctx, reply.Position)
	if err == nil {
		snapshot.Release()
		reply.Position = at
	}
	return err
}

func (r *replica) reshape(ctx context.Context, change func(*table.Table, context.Context) error) error {
	store := r.now.Load().store
	if store == nil {
		return table.ErrClosed
	}
	err := change(store, ctx)
	if err == nil {
		r.keeper.ask()
	}
	return err
}

func (r *replica) awaitSource(ctx context.Context, request peer.Request) error {
	return r.useFeed(ctx, func(f *feed) bool { return f.isFree() && !f.handover }, func(ctx context.Context, f *feed) error {
		if f.paused {
			return service.ErrPaused(r.table)
		}
		if request.Patience > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, request.Patience)
			defer cancel()
		}
		return f.AwaitSource(ctx)
	})
}

func anyFeed(*feed) bool { return true }

// useFeed runs work on a feed that suits it, and again on the next if that one is closed meanwhile. It waits out a
// change to the table, however long that takes.
func (r *replica) useFeed(ctx context.Context, suits func(*feed) bool, work func(context.Context, *feed) error) error {
	for {
		now := r.now.Load()
		if f := now.feed; f != nil && suits(f) {
			using, cancel := context.WithCancel(ctx)
			forget := context.AfterFunc(f.life, cancel)
			err := work(using, f)
			forget()
			cancel()
			switch {
			case f.life.Err() != nil:
			case err == nil, refusal.KindOf(err) != nil, errors.Is(err, context.DeadlineExceeded), ctx.Err() != nil:
				return err
			default:
				return peer.Unable(err)
			}
		} else if now.report.Stopped || now.report.Phase == state.Failed {
			return peer.Unable(errors.New(now.report.Problem))
		} else if now.gone || now.report.Phase == state.Restoring {
			return peer.NotNow("it is being dropped or restored")
		}
		select {
		case <-now.outdated:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// status says how the replica is doing, in any phase.
func (r *replica) status(ctx context.Context) (status service.Status) {
	err := r.useFeed(ctx, anyFeed, func(ctx context.Context, f *feed) (err error) {
		status, err = service.StatusOf(ctx, f.store, f.Feed)
		status.Paused = f.paused && !f.handover
		return err
	})
	now := r.now.Load()
	if err == nil {
		return status
	}
	status.Problem, status.Stopped = cmp.Or(now.report.Problem, err.Error()), now.report.Stopped
	status.Failed = now.store == nil && now.report.Phase == state.Failed || now.store != nil && now.store.Err() != nil
	if now.store != nil {
		_ = service.Read(now.store, func(snapshot *table.Snapshot) error { // if it has closed, the problem above stands
			status.Rows, status.Rejected = snapshot.Rows, snapshot.Rejected
			return nil
		})
	}
	return status
}

// A Replica is one that runs here.
type Replica struct {
	Table string
	Shard state.Shard
	// Status asks its source and its storage how they are.
	Status func(context.Context) service.Status
}

// Replicas returns those that run here, by table, generation and shard.
func (h *Host) Replicas() (replicas []Replica) {
	for r := range maps.Values(h.roster.Load().replicas) {
		replicas = append(replicas, Replica{r.table, r.shard, r.status})
	}
	slices.SortFunc(replicas, func(a, b Replica) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Shard.Generation, b.Shard.Generation), cmp.Compare(a.Shard.Number, b.Shard.Number))
	})
	return replicas
}
