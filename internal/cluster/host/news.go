package host

import (
	"math"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// news is all in a view that a replica acts on. It is comparable, so that a change to one table wakes no other.
type news struct {
	generation *state.Generation
	checkpoint string // the index of the latest
	holder     state.Holder

	// Of the shard's other replicas:
	healthySibling bool   // one is ready, and reads on
	currentSibling bool   // and its source is not even held up
	needySibling   bool   // one cannot get on without a new checkpoint
	slowestStep    uint64 // the least step among those that are ready
}

func newsOf(v *registry.View, g *state.Generation, number int, self string) news {
	shard := g.Shard(number)
	n := news{generation: g, checkpoint: v.Checkpoints[shard].Index, holder: v.Holders[shard], slowestStep: math.MaxUint64}
	for _, member := range g.Shards[number].Members {
		switch report, reports := v.Reports[state.Replica{Shard: shard, Member: member}]; {
		case member == self || !reports:
		case report.Phase == state.Ready:
			n.healthySibling, n.slowestStep = n.healthySibling || !report.Stopped, min(n.slowestStep, report.Step)
			n.currentSibling = n.currentSibling || report.Problem == ""
		case report.Stopped, report.Phase == state.Restoring && report.Problem != "":
			n.needySibling = true
		}
	}
	return n
}
