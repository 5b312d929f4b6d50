package control

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// A shardStatus is what a view says of the replicas of one shard.
type shardStatus struct {
	state.Shard
	table  string
	live   []liveReplica
	absent []string // what to call the servers of the others
}

// A liveReplica is on a server that is present. Its report is empty until it has written one.
type liveReplica struct {
	state.Report
	server string // what to call it
}

// shardsOf returns nothing for a generation that has been dropped.
func shardsOf(v *registry.View, generation string) []shardStatus {
	g := v.Generations[generation]
	if g == nil {
		return nil
	}
	shards := make([]shardStatus, len(g.Shards))
	for number, placement := range g.Shards {
		s := shardStatus{Shard: g.Shard(number), table: g.Table}
		for _, id := range placement.Members {
			if isServing(v, id) {
				s.live = append(s.live, liveReplica{v.Reports[state.Replica{Shard: s.Shard, Member: id}], v.NameOf(id)})
			} else {
				s.absent = append(s.absent, v.NameOf(id))
			}
		}
		shards[number] = s
	}
	return shards
}

func isServing(v *registry.View, member string) bool {
	return v.IsPresent(member) && v.Members[member].Is(state.Server)
}

func (s shardStatus) String() string { return fmt.Sprintf("shard %d of table %q", s.Number, s.table) }

// any reports whether a live replica passes a test.
func (s shardStatus) any(test func(state.Report) bool) bool {
	return slices.ContainsFunc(s.live, func(r liveReplica) bool { return test(r.Report) })
}

// all reports whether no live replica fails a test.
func (s shardStatus) all(test func(state.Report) bool) bool {
	return !s.any(func(r state.Report) bool { return !test(r) })
}

// failure describes the first live replica that has failed, or is nil.
func (s shardStatus) failure() error {
	for _, r := range s.live {
		if hasFailed(r.Report) {
			return fmt.Errorf("%v is unavailable on %s: %s", s, r.server, r.Problem)
		}
	}
	return nil
}

func isReady(r state.Report) bool   { return r.Phase == state.Ready }
func hasFailed(r state.Report) bool { return r.Phase == state.Failed }
func isStuck(r state.Report) bool   { return hasFailed(r) || r.Stopped }

func hasDone(step uint64) func(state.Report) bool {
	return func(r state.Report) bool { return r.Step >= step }
}

// Warnings says what an operator should know about how a generation is placed, and about a change that is held up.
func Warnings(v *registry.View, generation string) (warnings []string) {
	for _, s := range shardsOf(v, generation) {
		g := v.Generations[generation]
		switch placed := len(s.live) + len(s.absent); {
		case placed == 0:
			warnings = append(warnings, fmt.Sprintf("%v is on no server, because none is running", s))
		case placed < g.Replication:
			warnings = append(warnings, fmt.Sprintf("%v has %d of its %d replicas; each needs a server of its own", s, placed, g.Replication))
		}
		for _, server := range s.absent {
			warnings = append(warnings, fmt.Sprintf("%v has a replica on %s, which is not running", s, server))
		}
		if step := g.Unfixed(); step != nil && len(s.absent) > 0 && !s.any(isHolding(step.Number)) {
			warnings = append(warnings, fmt.Sprintf("a change waits until a replica of %v or Kafka says how far it may have read", s))
		}
	}
	return warnings
}
