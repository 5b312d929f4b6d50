package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/control"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/service"
)

// warnings returns what is wrong with the cluster as a whole.
func (m *Member) warnings(v *registry.View) []string {
	if contact := m.registry.Contact(); contact.Problem != nil {
		// Whatever else the view says of members may be long out of date.
		return []string{fmt.Sprintf("this member does not follow etcd, so changes are refused and it shows the cluster as it was at %s: %v",
			contact.Since.UTC().Format(time.RFC3339), contact.Problem)}
	}
	warnings := []string{}
	if v.Controller.Member == "" {
		warnings = append(warnings, "no controller is elected, so replicas are not moved or replaced, and rebuilds do not finish")
	}
	return append(append(warnings, disagreements(v)...), viewWarnings(v)...)
}

// disagreements names running members whose flags differ where that would go unnoticed until a replica is lost.
func disagreements(v *registry.View) (warnings []string) {
	var running []state.Member
	for _, id := range catalog.Names(v.Present) {
		if member, found := v.Members[id]; found {
			running = append(running, member)
		}
	}
	with := slices.IndexFunc(running, func(m state.Member) bool { return m.Pushes })
	without := slices.IndexFunc(running, func(m state.Member) bool { return !m.Pushes })
	if with >= 0 && without >= 0 {
		warnings = append(warnings, fmt.Sprintf("%v has --kafka and %v has not; pushes need it on every member", running[with], running[without]))
	}
	running = slices.DeleteFunc(running, func(m state.Member) bool { return m.Store == "" })
	if other := slices.IndexFunc(running, func(m state.Member) bool { return m.Store != running[0].Store }); other >= 0 {
		warnings = append(warnings, fmt.Sprintf("%v has the deep store %s and %v has %s, so neither may find the other's checkpoints",
			running[0], running[0].Store, running[other], running[other].Store))
	}
	return warnings
}

// warningsOf returns what is wrong with how a table is kept.
func warningsOf(v *registry.View, g *state.Generation) []string {
	warnings, unsaved := control.Warnings(v, g.ID), ""
	for _, shard := range shardsOf(v, g) {
		// One that is absent or missing has been named.
		if unready := slices.IndexFunc(shard.Replicas, isPresentButUnready); unready >= 0 && shard.Ready() < g.Replication {
			replica := shard.Replicas[unready]
			warning := fmt.Sprintf("shard %d of table %q has %d of its %d replicas ready; the one on %v is %s",
				shard.Number, g.Table, shard.Ready(), g.Replication, v.Members[replica.Member], replica.State.InWords())
			if replica.Problem != "" {
				warning += ": " + replica.Problem
			}
			warnings = append(warnings, warning)
		}
		unsaved = cmp.Or(unsaved, shard.CheckpointProblem)
	}
	if unsaved != "" {
		warnings = append(warnings, fmt.Sprintf("checkpoints fail for table %q: %s", g.Table, unsaved))
	}
	return warnings
}

func isPresentButUnready(r service.Replica) bool {
	return r.State != service.ReplicaReady && r.State != service.ReplicaAbsent
}
