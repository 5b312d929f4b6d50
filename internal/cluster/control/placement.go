package control

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/cluster/state"
)

const (
	// slack is by how much the loads of two servers may differ. Within it, tables of one shard are kept together, so
	// that their joins run on one server, and nothing moves for a small gain.
	slack = 4
	// maxFilling is how many replicas one server may be given to fill at a time.
	maxFilling = 4
	// maxMoves is how many replicas may be on the move for balance alone.
	maxMoves = 2
)

// A standing is what can be expected of a server. The zero value is for one that is not known.
type standing uint8

const (
	lost standing = iota // its disk is gone, or it was removed
	gone                 // absent for longer than the grace period
	away                 // absent, and expected back
	up
)

type server struct {
	standing standing
	draining bool
}

// A condition is how a replica is doing.
type condition uint8

const (
	broken  condition = iota // or absent
	filling                  // restoring, or catching up
	ready
	settled // ready for long enough that brokers know
)

// A slot is one shard and where it lies.
type slot struct {
	state.Shard
	state.Placement
	table      string
	bundle     *bundle // nil unless a materialized view reads the table
	want       int
	weight     int  // its share of a server's load, at least 1
	isAlone    bool // the only shard of its generation
	isRebuilt  bool // so it has no founders: each replica is to catch up
	conditions map[string]condition
	givenUp    []string // whose replicas have been failing for longer than the grace period
}

// A layout is the input and the output of placement, which depends on nothing else.
type layout struct {
	servers map[string]server
	slots   []*slot // the oldest generation first
	views   []keptView

	bundles  []*bundle
	targets  []string // the servers that can take replicas, sorted
	load     map[string]int
	siblings map[string]map[string]int // by generation and server
	newest   map[string]int            // by server: how late its last lone shard comes among the slots
	filling  map[string]int
}

// improve takes the layout one move nearer to what is wanted, for each shard that it can.
//
// A replica is dropped only when enough others have settled, so a server that is given up for gone keeps its place,
// and its copy, until then. Replicas move for balance only while every server is accounted for.
func (l *layout) improve() {
	l.tally()
	for _, s := range l.slots {
		l.shed(s)
	}
	l.tally()
	neediest := slices.Clone(l.slots)
	slices.SortStableFunc(neediest, func(a, b *slot) int { return cmp.Compare(a.count(a.Members, ready), b.count(b.Members, ready)) })
	for _, s := range neediest {
		l.fill(s)
	}
	l.balance()
}

// keepers returns the members of a shard that are meant to stay.
func (l *layout) keepers(s *slot) []string {
	if s.bundle != nil {
		return slices.DeleteFunc(slices.Clone(s.homes()), func(id string) bool { return !s.Has(id) })
	}
	return slices.DeleteFunc(slices.Clone(s.Members), func(id string) bool {
		return l.servers[id].standing < away || l.servers[id].draining || id == s.Leaving || slices.Contains(s.givenUp, id)
	})
}

func (s *slot) count(members []string, least condition) (n int) {
	for _, id := range members {
		if s.conditions[id] >= least {
			n++
		}
	}
	return n
}

func (l *layout) tally() {
	l.targets = slices.DeleteFunc(slices.Sorted(maps.Keys(l.servers)), func(id string) bool { return l.servers[id].standing != up || l.servers[id].draining })
	l.load, l.siblings, l.newest, l.filling = map[string]int{}, map[string]map[string]int{}, map[string]int{}, map[string]int{}
	l.tie()
	for i, s := range l.slots {
		for _, id := range l.keepers(s) {
			if l.weigh(s, id, +1); s.isAlone {
				l.newest[id] = i + 1
			}
			if s.conditions[id] == filling && !slices.Contains(s.Founders, id) {
				l.filling[id]++
			}
		}
	}
}

func (l *layout) weigh(s *slot, id string, sign int) {
	if l.siblings[s.Generation] == nil {
		l.siblings[s.Generation] = map[string]int{}
	}
	l.siblings[s.Generation][id] += sign
	l.load[id] += sign * s.weight
}

// shed picks a replica to leave if there are too many, and drops those that are no longer needed.
func (l *layout) shed(s *slot) {
	keepers := l.keepers(s)
	if s.bundle == nil && len(keepers) < s.want || slices.Contains(keepers, s.Leaving) { // what it was moving to has gone
		s.Leaving = ""
		keepers = l.keepers(s)
	}
	if len(keepers) > s.want && s.Leaving == "" {
		s.Leaving = slices.MinFunc(keepers, func(a, b string) int {
			return cmp.Or(cmp.Compare(s.conditions[a], s.conditions[b]), l.byUse(s)(b, a))
		})
		l.weigh(s, s.Leaving, -1)
		keepers = l.keepers(s)
	}
	isWhole := s.count(keepers, settled) >= s.want && (s.bundle == nil || s.bundle.isWhole)
	isServed := s.count(s.Members, settled) > 0
	s.Members = slices.DeleteFunc(s.Members, func(id string) bool {
		return isWhole && !slices.Contains(keepers, id) || isServed && l.servers[id].standing == lost
	})
	s.Founders = slices.DeleteFunc(s.Founders, func(id string) bool { return !s.Has(id) })
	if !s.Has(s.Leaving) {
		s.Leaving = ""
	}
}

// fill adds the replicas that a shard lacks. Its first ones have nothing to copy, and need not wait their turn.
func (l *layout) fill(s *slot) {
	isFirst := len(s.Members) == 0
	for range s.want - len(l.keepers(s)) {
		id, found := l.bestServer(s, isFirst)
		if !found {
			return
		}
		if l.add(s, id); isFirst && !s.isRebuilt {
			s.Founders = append(s.Founders, id)
		} else {
			l.filling[id]++
		}
	}
}

func (l *layout) add(s *slot, id string) {
	s.Members = append(s.Members, id)
	if l.weigh(s, id, +1); s.isAlone {
		l.newest[id] = len(l.slots) + 1
	}
}

func (l *layout) candidates(s *slot, evenIfBusy bool) []string {
	return slices.DeleteFunc(slices.Clone(l.targets), func(id string) bool { return s.Has(id) || !evenIfBusy && l.filling[id] >= maxFilling })
}

// byUse orders servers by how many shards of a slot's generation they hold, and then by their load.
func (l *layout) byUse(s *slot) func(a, b string) int {
	siblings := l.siblings[s.Generation]
	return func(a, b string) int {
		return cmp.Or(cmp.Compare(siblings[a], siblings[b]), cmp.Compare(l.load[a], l.load[b]))
	}
}

// bestServer puts a lone shard in its bundle's homes, or else beside the latest other one, if the load allows.
func (l *layout) bestServer(s *slot, evenIfBusy bool) (best string, found bool) {
	if s.bundle != nil {
		// A new table does not wait for a home that is away.
		if best, found = l.nextHome(s, evenIfBusy); found || len(s.Members) > 0 {
			return best, found
		}
	}
	candidates := l.candidates(s, evenIfBusy)
	if len(candidates) == 0 {
		return "", false
	}
	best = slices.MinFunc(candidates, l.byUse(s))
	limit := l.load[best] + slack
	for _, id := range candidates {
		if s.isAlone && l.load[id]+s.weight <= limit && l.newest[id] > l.newest[best] {
			best = id
		}
	}
	return best, true
}

// balance starts moves that spread a generation more evenly, or the load without spreading a generation less evenly.
// So moves come to an end. It prefers the newest shards, which are the likeliest to be small.
func (l *layout) balance() {
	moves := 0
	for _, s := range l.slots {
		if s.Leaving != "" {
			moves++
		}
	}
	for _, server := range l.servers {
		if server.standing == away {
			return
		}
	}
	for _, s := range slices.Backward(l.slots) {
		if moves >= maxMoves || s.bundle != nil || !l.isAtRest(s) {
			continue
		}
		if from, to, found := l.bestMove(s, l.keepers(s)); found {
			l.startMove(s, from, to)
			moves++
		}
	}
	for _, b := range l.bundles {
		if moves == 0 && l.moveBundle(b) { // last and alone, since its views are built again too
			return
		}
	}
}

func (l *layout) isAtRest(s *slot) bool {
	return len(s.Members) == s.want && s.count(l.keepers(s), settled) == s.want
}

func (l *layout) startMove(s *slot, from, to string) {
	s.Leaving = from
	l.weigh(s, from, -1)
	l.add(s, to)
	l.filling[to]++
}

func (l *layout) bestMove(s *slot, keepers []string) (from, to string, found bool) {
	candidates, siblings := l.candidates(s, false), l.siblings[s.Generation]
	if len(candidates) == 0 {
		return "", "", false
	}
	from, to = slices.MaxFunc(keepers, l.byUse(s)), slices.MinFunc(candidates, l.byUse(s))
	crowding := siblings[from] - siblings[to]
	return from, to, crowding > 1 || crowding == 1 && l.load[from]-l.load[to] > max(slack, s.weight)
}
