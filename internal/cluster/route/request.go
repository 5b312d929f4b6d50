package route

import (
	"context"
	"errors"
	"sync"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/service"
)

// requestOf returns the question that puts a request to any replica of a shard.
func (r *Router) requestOf(g *state.Generation, shard int, request peer.Request) *question {
	return &question{
		generations: []*state.Generation{g}, shard: shard, patience: r.Patience,
		call: func(ctx context.Context, host peer.Host, targets []peer.Target) (answer, error) {
			request := request
			if request.Target = targets[0]; request.Action == peer.AwaitSource {
				request.Patience = patienceOf(ctx)
			}
			reply, err := host.Do(ctx, request)
			if request.Action == peer.Progress { // which may be of a replica that is anywhere
				return answer{reply: reply}, err
			}
			return answer{reply: reply, positions: []peer.Position{reply.Position}}, err
		},
	}
}

// askAll returns the reply of one replica of each shard.
func (r *Router) askAll(ctx context.Context, g *state.Generation, request peer.Request) ([]peer.Reply, error) {
	replies := make([]peer.Reply, len(g.Shards))
	return replies, eachShard(ctx, allShards(g), func(ctx context.Context, shard int) error {
		a, err := r.ask(ctx, r.requestOf(g, shard, request))
		replies[shard] = a.reply
		return err
	})
}

// tellAll has every ready replica do something that changes no row. One of each shard must; others may be away.
func (r *Router) tellAll(ctx context.Context, g *state.Generation, action peer.Action) error {
	v := r.Registry.View()
	return eachShard(ctx, allShards(g), func(ctx context.Context, shard int) error {
		var asking sync.WaitGroup
		candidates := r.candidates(v, []*state.Generation{g}, nil, shard)
		errs := make([]error, len(candidates))
		for i, c := range candidates {
			if errs[i] = errNoReplica; c.rank != notReady && v.IsPresent(c.member) {
				q := r.requestOf(g, shard, peer.Request{Action: action})
				q.only, q.patience = c.member, r.Patience/5 // since it can do without this one
				asking.Go(func() { _, errs[i] = r.ask(ctx, q) })
			}
		}
		asking.Wait()
		done := false
		for _, err := range errs {
			if done = done || err == nil; err != nil && !errors.Is(err, errNoReplica) {
				return err
			}
		}
		if done {
			return nil
		}
		_, err := r.ask(ctx, r.requestOf(g, shard, peer.Request{Action: action}))
		return err
	})
}

// ReplicaStatus asks one replica how it is doing, whether or not it answers queries.
func (r *Router) ReplicaStatus(ctx context.Context, replica state.Replica) (service.Status, error) {
	g := r.Registry.View().Generations[replica.Generation]
	if g == nil {
		return service.Status{}, errDropped
	}
	q := r.requestOf(g, replica.Number, peer.Request{Action: peer.Progress})
	q.only, q.patience = replica.Member, 0
	a, err := r.ask(ctx, q)
	return a.reply.Status, err
}

// GenerationStatus is a table's Status for a generation that a rebuild is still filling.
func (r *Router) GenerationStatus(ctx context.Context, generation string) service.Status {
	g := r.Registry.View().Generations[generation]
	if g == nil {
		return service.Status{}
	}
	status, _ := r.status(ctx, g, peer.Progress) // a rebuild that has ended has nothing to tell
	return status
}

// status has the figures of the shards that answer, and as its problem the first that does not.
func (r *Router) status(ctx context.Context, g *state.Generation, action peer.Action) (service.Status, error) {
	shards := make([]service.Status, len(g.Shards))
	err := eachShard(ctx, allShards(g), func(ctx context.Context, shard int) error {
		q := r.requestOf(g, shard, peer.Request{Action: action})
		q.patience /= 2
		a, err := r.ask(ctx, q)
		if errors.Is(err, errDropped) {
			return err
		} else if err != nil {
			a.reply.Status.Problem, a.reply.Status.Failed = err.Error(), true
		}
		shards[shard] = a.reply.Status
		return nil
	})
	return service.MergeStatus(shards), err
}
