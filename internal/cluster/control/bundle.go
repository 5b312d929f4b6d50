package control

import (
	"cmp"
	"slices"
)

// A keptView is a materialized view, as placement sees it.
type keptView struct {
	tables     []string
	conditions map[string]condition // by server
}

// A bundle is the shards that materialized views tie together, with the rebuilds of their tables.
//
// Its servers stand in one order, and each shard belongs on as many of the first as it wants replicas. So a view has
// as many copies as the least replicated of its tables. The order is not stored: those that hold the most come first.
type bundle struct {
	slots   []*slot
	views   []keptView
	homes   []string
	isWhole bool // what lies anywhere else is not needed
}

// tie finds the bundles, and the homes that they have among the servers that hold some of them.
func (l *layout) tie() {
	byTable := map[string][]*slot{}
	for _, s := range l.slots {
		if s.bundle = nil; s.isAlone {
			byTable[s.table] = append(byTable[s.table], s)
		}
	}
	l.bundles = nil
	for _, view := range l.views {
		b := &bundle{views: []keptView{view}}
		for _, table := range view.tables {
			for _, s := range byTable[table] {
				l.enlist(b, s)
			}
		}
		l.bundles = append(l.bundles, b)
	}
	for _, b := range l.bundles {
		b.homes = l.rankHolders(b)
		b.isWhole = b.hasArrived()
	}
}

// enlist adds a shard to a bundle, with all that it is tied to already.
func (l *layout) enlist(b *bundle, s *slot) {
	joining := []*slot{s}
	if old := s.bundle; old == b {
		return
	} else if old != nil {
		joining, b.views = old.slots, append(b.views, old.views...)
		l.bundles = slices.DeleteFunc(l.bundles, func(other *bundle) bool { return other == old })
	}
	for _, s := range joining {
		s.bundle, b.slots = b, append(b.slots, s)
	}
}

// rankHolders puts first the servers to which the least must be copied. One that the bundle is leaving comes last,
// and so is a home again only if what it was moving to has gone.
func (l *layout) rankHolders(b *bundle) (holders []string) {
	weight, health, leaving := map[string]int{}, map[string]int{}, map[string]int{}
	for _, s := range b.slots {
		leaving[s.Leaving] = 1
		for _, id := range s.Members {
			if weight[id] == 0 && l.servers[id].standing >= away && !l.servers[id].draining && !b.hasGivenUp(id) {
				holders = append(holders, id)
			}
			weight[id] += s.weight
			health[id] += int(s.conditions[id])
		}
	}
	slices.SortFunc(holders, func(x, y string) int {
		return cmp.Or(cmp.Compare(leaving[x], leaving[y]), cmp.Compare(weight[y], weight[x]), cmp.Compare(health[y], health[x]), cmp.Compare(x, y))
	})
	return holders
}

func (b *bundle) hasGivenUp(id string) bool {
	return slices.ContainsFunc(b.slots, func(s *slot) bool { return slices.Contains(s.givenUp, id) })
}

func (b *bundle) first(n int) []string { return b.homes[:min(n, len(b.homes))] }

// homes returns the servers on which a bundled shard belongs.
func (s *slot) homes() []string { return s.bundle.first(s.want) }

// homesOf returns the servers on which all of a view's tables belong.
func (b *bundle) homesOf(view keptView) []string {
	homes := b.homes
	for _, s := range b.slots {
		if slices.Contains(view.tables, s.table) {
			homes = homes[:min(s.want, len(homes))]
		}
	}
	return homes
}

// hasArrived reports whether every shard has settled in its homes, and every view that answers anywhere else.
// A view that fails everywhere holds nothing up.
func (b *bundle) hasArrived() bool {
	for _, s := range b.slots {
		if s.count(s.homes(), settled) < len(s.homes()) {
			return false
		}
	}
	for _, view := range b.views {
		homes := b.homesOf(view)
		isAwaited := slices.ContainsFunc(homes, func(id string) bool { return view.conditions[id] < settled })
		for id, c := range view.conditions {
			if isAwaited && c >= ready && !slices.Contains(homes, id) {
				return false
			}
		}
	}
	return true
}

// nextHome returns a server on which a bundled shard belongs and is not, and that can take it now.
func (l *layout) nextHome(s *slot, evenIfBusy bool) (id string, found bool) {
	b, candidates := s.bundle, l.candidates(s, evenIfBusy)
	if at := slices.IndexFunc(s.homes(), func(id string) bool { return slices.Contains(candidates, id) }); at >= 0 {
		return b.homes[at], true
	}
	if id, found = l.leastLoadedStranger(b, candidates); !found || len(b.homes) >= s.want {
		return "", false
	}
	b.homes = append(b.homes, id)
	return id, true
}

func (l *layout) leastLoadedStranger(b *bundle, servers []string) (best string, found bool) {
	for _, id := range servers {
		if !slices.Contains(b.homes, id) && !b.hasGivenUp(id) && (!found || l.load[id] < l.load[best]) {
			best, found = id, true
		}
	}
	return best, found
}

// moveBundle starts to move all that one server has of a bundle at rest, if that spreads the load more evenly.
func (l *layout) moveBundle(b *bundle) (started bool) {
	to, found := l.leastLoadedStranger(b, l.targets)
	if !found || slices.ContainsFunc(b.slots, func(s *slot) bool { return !l.isAtRest(s) }) {
		return false
	}
	for _, from := range b.homes {
		moving, weight := slices.DeleteFunc(slices.Clone(b.slots), func(s *slot) bool { return !s.Has(from) }), 0
		for _, s := range moving {
			weight += s.weight
		}
		// A bundle that is more than a server should fill at a time goes to one that fills nothing else.
		if l.load[from]-l.load[to] > max(slack, weight) && l.filling[to]+len(moving) <= max(maxFilling, len(moving)) {
			for _, s := range moving {
				l.startMove(s, from, to)
			}
			return true
		}
	}
	return false
}
