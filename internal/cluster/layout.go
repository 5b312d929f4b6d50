package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/service"
)

const (
	// describePatience leaves a replica the second that it waits for Kafka.
	describePatience = 2 * time.Second
	askedAtOnce      = 128
)

// Members returns the members by name.
func (m *Member) Members() []service.Member { return membersOf(m.registry.View()) }

func membersOf(v *registry.View) []service.Member {
	members, counts := make([]service.Member, 0, len(v.Members)), replicaCounts(v)
	for id, record := range v.Members {
		member := service.Member{
			ID: id, Name: cmp.Or(record.Name, id), URL: record.HTTP, BrokerURL: record.Broker, PeerAddress: record.Peer, Version: record.Release,
			Roles: []string{}, Live: v.IsPresent(id), Draining: record.Draining, Replicas: counts[id],
		}
		for _, role := range record.Roles {
			member.Roles = append(member.Roles, string(role))
		}
		members = append(members, member)
	}
	slices.SortFunc(members, func(a, b service.Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return members
}

// replicaCounts returns how many replicas are placed on each member.
func replicaCounts(v *registry.View) map[string]int {
	counts := map[string]int{}
	for _, g := range v.Generations {
		for _, placement := range g.Shards {
			for _, member := range placement.Members {
				counts[member]++
			}
		}
	}
	return counts
}

// Layout returns the members and where the tables lie, and asks nobody.
func (m *Member) Layout() service.Layout { return m.layoutOf(m.registry.View()) }

func (m *Member) layoutOf(v *registry.View) service.Layout {
	layout := service.Layout{
		Clustered: true, ID: v.Cluster.ID, Self: m.id, Controller: v.Controller.Member,
		Members: membersOf(v), Warnings: m.warnings(v), Tables: []service.TableLayout{},
	}
	for _, name := range catalog.Names(v.Tables) {
		g := v.GenerationOf(name)
		if g == nil {
			continue
		}
		layout.Tables = append(layout.Tables, service.TableLayout{
			Name: name, Replication: g.Replication, Shards: shardsOf(v, g), Rebuild: shardsOf(v, v.Generations[v.Tables[name].Rebuild.Generation]),
		})
		layout.Warnings = append(layout.Warnings, warningsOf(v, g)...)
	}
	return layout
}

func shardsOf(v *registry.View, g *state.Generation) (shards []service.Shard) {
	if g == nil {
		return nil
	}
	for number, placement := range g.Shards {
		shard := service.Shard{Number: number, Replicas: []service.Replica{}}
		for _, member := range placement.Members {
			replica := state.Replica{Shard: g.Shard(number), Member: member}
			report := v.Reports[replica]
			shard.Replicas = append(shard.Replicas, service.Replica{Member: member, State: stateOf(v, replica), Problem: report.Problem})
			shard.CheckpointProblem = cmp.Or(shard.CheckpointProblem, report.StoreProblem)
		}
		if saved, found := v.Checkpoints[g.Shard(number)]; found {
			shard.Checkpoint = &service.Checkpoint{Taken: saved.Time.UTC(), Age: max(0, int64(time.Since(saved.Time).Seconds())), Bytes: saved.Bytes}
		}
		shards = append(shards, shard)
	}
	return shards
}

var stateOfPhase = map[state.Phase]service.ReplicaState{
	state.Restoring: service.ReplicaRestoring, state.CatchingUp: service.ReplicaCatchingUp,
	state.Ready: service.ReplicaReady, state.Failed: service.ReplicaFailed,
}

func stateOf(v *registry.View, replica state.Replica) service.ReplicaState {
	if !v.IsPresent(replica.Member) {
		return service.ReplicaAbsent
	}
	return cmp.Or(stateOfPhase[v.Reports[replica].Phase], service.ReplicaStarting)
}

// Describe is Layout with the rows and lag of those replicas that answer in time.
func (m *Member) Describe(ctx context.Context) service.Layout {
	ctx, cancel := context.WithTimeout(ctx, describePatience)
	defer cancel()
	v := m.registry.View()
	layout := m.layoutOf(v)
	var asking errgroup.Group
	asking.SetLimit(askedAtOnce)
	ask := func(generation string, shards []service.Shard) {
		for _, shard := range shards {
			for i := range shard.Replicas {
				if replica := &shard.Replicas[i]; replica.State != service.ReplicaAbsent {
					asking.Go(func() error {
						return m.askReplica(ctx, state.Shard{Generation: generation, Number: shard.Number}, replica)
					})
				}
			}
		}
	}
	for _, t := range layout.Tables {
		ask(v.Tables[t.Name].Generation, t.Shards)
		ask(v.Tables[t.Name].Rebuild.Generation, t.Rebuild)
	}
	_ = asking.Wait() // a replica that has not answered says so itself
	return layout
}

func (m *Member) askReplica(ctx context.Context, shard state.Shard, replica *service.Replica) error {
	status, err := m.router.ReplicaStatus(ctx, state.Replica{Shard: shard, Member: replica.Member})
	switch {
	case err == nil:
		replica.Rows, replica.Lag, replica.Problem = &status.Rows, &status.Lag, cmp.Or(replica.Problem, status.Problem)
	case replica.State == service.ReplicaReady:
		replica.Problem = cmp.Or(replica.Problem, "it does not answer: "+err.Error())
	}
	return err
}

// Standing returns the figures of this member.
func (m *Member) Standing() service.Standing {
	follows := m.registry.Contact().Problem == nil
	return service.Standing{
		Member: m.id, FollowsEtcd: follows, Elected: follows && m.registry.View().Controller.Member == m.id,
		Retries: m.router.Retries(), Hedges: m.router.Hedges(), Received: m.pool.Received(),
	}
}
