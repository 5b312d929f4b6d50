package route

import (
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// A memory is what the router has learnt of one generation from the answers that it has passed on.
type memory struct {
	statistics statisticsCache
	succession succession

	mu     sync.Mutex
	floor  state.Floor // of all shards
	shards []shardMemory
}

type shardMemory struct {
	least    peer.Position
	answered string               // the member that did last
	since    time.Time            // when its turn began
	isOver   bool                 // its turn
	declined map[string]time.Time // by member: until when it is tried after the others
}

// turn is how long a shard's calls stay with one replica. Only by asking another does the router learn that it lags.
const turn = 5 * time.Second

// affinity is negative for the member to ask first, other things being equal, and positive for the one to ask last.
func (s *shardMemory) affinity(member string) int {
	switch {
	case member != s.answered:
		return 0
	case s.isOver:
		return +1
	}
	return -1
}

func (s *shardMemory) noteAnswer(member string, at peer.Position, now time.Time) {
	if member != s.answered || s.isOver {
		s.since = now
	}
	s.least, s.answered, s.isOver = s.least.Max(at), member, now.Sub(s.since) > turn
	delete(s.declined, member)
}

func (r *Router) memoryOf(g *state.Generation) *memory {
	return r.memories.get(g.ID, func() *memory { return &memory{shards: make([]shardMemory, len(g.Shards))} })
}

// forgetDeparted looks at the view anew for each key, so that it never takes a new generation for a dropped one.
func (r *Router) forgetDeparted() {
	r.memories.keep(func(id string) bool { return r.Registry.View().Generations[id] != nil })
	r.forgetDepartedViews()
	r.serving.keep(func(table string) bool { return r.Registry.View().GenerationOf(table) != nil })
	r.servers.keep(func(id string) bool { return r.Registry.View().Members[id].ID != "" })
}

// target returns what a call to a shard asks of the replica, or of a view's reading of it.
func (r *Router) target(v *registry.View, g *state.Generation, shard int, view string) peer.Target {
	m, inherited := r.memoryThrough(g, view), r.inherited(v, g, r.memoryOf(g))
	m.mu.Lock()
	defer m.mu.Unlock()
	least := m.shards[shard].least
	if inherited.Stream != nil {
		least.Offsets = least.Offsets.Max(inherited.OfShard(shard, len(g.Shards)))
	}
	if least.Step = max(least.Step, g.LeastStep); len(g.Shards) > 1 {
		least.Floor = m.floor.Max(g.Floor)
	}
	if view != "" { // which takes no notice of a step that changes no row
		least.Step = max(least.Step, g.Steps[0].Number)
	}
	return peer.Target{Shard: g.Shard(shard), Revision: v.Revision, Least: least, View: view}
}

// accept takes note of where a member answered from, unless that is somewhere that it should never have been.
func (r *Router) accept(target peer.Target, member string, at peer.Position) error {
	shard := target.Shard
	g := r.Registry.View().Generations[shard.Generation]
	if g == nil {
		return errDropped // and its successor may have been asked for no more than it had before this answer
	}
	if order, _ := g.Next(shard.Number, at.Step, at.Offsets); order == state.Restore && at.Step < g.LastStep().Number {
		return peer.NotNow("it has missed a change to the table")
	}
	if target.View != "" {
		r.memoryThrough(g, target.View).noteAnswer(shard.Number, member, at)
	}
	r.memoryOf(g).noteAnswer(shard.Number, member, at) // so a table never shows less than a view of it has
	return nil
}

func (m *memory) noteAnswer(shard int, member string, at peer.Position) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.floor = m.floor.Max(at.Floor)
	m.shards[shard].noteAnswer(member, at, time.Now())
}
