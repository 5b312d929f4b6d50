package control

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// bytesPerWeight is the size of checkpoint that counts as much toward a server's load as one more replica.
const bytesPerWeight = 1 << 30

// A stopwatch times how long things have been true, as far as it has been told.
type stopwatch[K comparable] map[K]time.Time

// note stops timing all but the keys given, and starts timing those that are new.
func (s *stopwatch[K]) note(now time.Time, keys []K) {
	next := make(stopwatch[K], len(keys))
	for _, key := range keys {
		next[key] = cmp.Or((*s)[key], now)
	}
	*s = next
}

func (s stopwatch[K]) hasRun(key K, now time.Time, d time.Duration) bool {
	since, timed := s[key]
	return timed && now.Sub(since) >= d
}

// An observer turns views into layouts. Its clocks are its own, so no two members' need agree. The zero value has
// timed nothing, and so gives no server up.
type observer struct {
	grace, notice time.Duration

	now    time.Time
	absent stopwatch[string]
	ready  stopwatch[state.Replica]
	unwell stopwatch[state.Replica] // have been failing, and not ready since
}

func (o *observer) observe(v *registry.View, now time.Time) {
	var ready, unwell []state.Replica
	for replica, report := range v.Reports {
		if isReady(report) {
			ready = append(ready, replica)
		} else if _, was := o.unwell[replica]; was || isFailing(report) {
			unwell = append(unwell, replica)
		}
	}
	o.now = now
	o.ready.note(now, ready)
	o.unwell.note(now, unwell)
	o.absent.note(now, slices.DeleteFunc(slices.Collect(maps.Keys(v.Members)), v.IsPresent))
}

func (o *observer) standing(v *registry.View, id string) standing {
	member, known := v.Members[id]
	switch {
	case !known:
		return lost
	case v.IsPresent(id):
		return up
	}
	for other := range v.Present {
		if member.Peer != "" && v.Members[other].Peer == member.Peer {
			return lost // a process at its address has started on an empty folder
		}
	}
	if o.absent.hasRun(id, o.now, o.grace) {
		return gone
	}
	return away
}

func (o *observer) layout(v *registry.View) *layout {
	l := &layout{servers: map[string]server{}}
	for id, member := range v.Members {
		if member.Is(state.Server) {
			l.servers[id] = server{o.standing(v, id), member.Draining}
		}
	}
	for _, g := range oldestFirst(v) {
		l.slots = append(l.slots, o.slots(v, g)...)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Views)) {
		if view := v.Views[name]; view.IsMaterialized() {
			kept := keptView{view.Inputs, map[string]condition{}}
			for _, id := range v.HomesOf(view) {
				kept.conditions[id] = o.condition(v, state.Replica{Shard: view.Shard(), Member: id})
			}
			l.views = append(l.views, kept)
		}
	}
	return l
}

func oldestFirst(v *registry.View) []*state.Generation {
	return slices.SortedFunc(maps.Values(v.Generations), func(a, b *state.Generation) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
}

func (o *observer) slots(v *registry.View, g *state.Generation) []*slot {
	slots := make([]*slot, len(g.Shards))
	for number, placement := range g.Shards {
		s := &slot{
			Shard: g.Shard(number), table: g.Table, Placement: placement.Clone(), want: g.Replication, isAlone: len(g.Shards) == 1, isRebuilt: g.Rebuilt,
			weight: 1 + int(v.Checkpoints[g.Shard(number)].Bytes/bytesPerWeight), conditions: map[string]condition{},
		}
		for _, id := range s.Members {
			replica := state.Replica{Shard: s.Shard, Member: id}
			s.conditions[id] = o.condition(v, replica)
			// The bound is for a fault that is the table's or the store's, which would else be tried on every server.
			if isFailing(v.Reports[replica]) && o.unwell.hasRun(replica, o.now, o.grace) && len(s.Members) <= 2*s.want {
				s.givenUp = append(s.givenUp, id)
			}
		}
		slots[number] = s
	}
	return slots
}

// isFailing reports whether a replica cannot get ready, for a cause that may be its server's. A stopped stream is not.
func isFailing(r state.Report) bool { return !isReady(r) && !r.Stopped && r.Problem != "" }

// condition counts a replica that cannot get ready as broken, so that it holds up no other.
func (o *observer) condition(v *registry.View, replica state.Replica) condition {
	switch report := v.Reports[replica]; {
	case !isServing(v, replica.Member) || hasFailed(report) || isFailing(report) || report.Stopped && !isReady(report):
		return broken
	case !isReady(report):
		return filling
	case o.ready.hasRun(replica, o.now, o.notice):
		return settled
	}
	return ready
}

// placeNew places a generation that is not in the view yet.
func placeNew(v *registry.View, g *state.Generation) {
	var o observer
	l, slots := o.layout(v), o.slots(v, g)
	l.slots = append(l.slots, slots...)
	l.tally()
	for number, s := range slots {
		l.fill(s)
		g.Shards[number] = s.Placement
	}
}

// A move is a change of placement, for the log.
type move struct {
	table    string
	shard    int
	from, to []string
}

// arrange writes what the controller can decide from a view alone: placements, and which steps and members to forget.
func (o *observer) arrange(v *registry.View, w *registry.Writes) (moves []move) {
	l := o.layout(v)
	l.improve()
	slots, holdsAny := l.slots, map[string]bool{}
	for _, old := range oldestFirst(v) {
		g, changed := old.Clone(), false
		for number, was := range old.Shards {
			now := slots[number].Placement
			for _, id := range slices.Concat(was.Members, now.Members) {
				holdsAny[id] = true
			}
			if !w.IsHalfFull() && (!slices.Equal(was.Members, now.Members) || was.Leaving != now.Leaving) {
				g.Shards[number], changed = now, true
				moves = append(moves, move{g.Table, number, was.Members, now.Members})
			}
		}
		slots = slots[len(old.Shards):]
		if first := firstNeededStep(v, old, l); first > g.Steps[0].Number && !w.IsHalfFull() {
			g.Steps, changed = g.Steps[first-g.Steps[0].Number:], true
		}
		if changed {
			w.PutGeneration(g)
		}
	}
	for id := range v.Members {
		if !holdsAny[id] && o.standing(v, id) < away && !w.IsHalfFull() {
			w.DeleteMember(id)
		}
	}
	return moves
}

// firstNeededStep returns the earliest step at which a checkpoint or a replica stands. A replica that has failed, or
// has been given up, is left to start again from the checkpoint.
func firstNeededStep(v *registry.View, g *state.Generation, l *layout) uint64 {
	first := uint64(math.MaxUint64)
	for number := range g.Shards {
		first = min(first, v.Checkpoints[g.Shard(number)].Step)
	}
	for _, replica := range g.Replicas() {
		if report := v.Reports[replica]; l.servers[replica.Member].standing >= away && !hasFailed(report) {
			first = min(first, report.Step)
		}
	}
	return first
}
