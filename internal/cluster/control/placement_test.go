package control

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/state"
)

func layoutOf(servers int) *layout {
	l := &layout{servers: map[string]server{}}
	for range servers {
		l.addServer()
	}
	return l
}

func (l *layout) addServer() { l.servers[fmt.Sprint("s", len(l.servers))] = server{standing: up} }

func (l *layout) addTable(shards, want, weight int) {
	id := fmt.Sprint("g", len(l.slots))
	for number := range shards {
		l.slots = append(l.slots, &slot{
			Shard: state.Shard{Generation: id, Number: number}, table: id, want: want, weight: weight, isAlone: shards == 1, conditions: map[string]condition{},
		})
	}
}

func (l *layout) placements() (all []state.Placement) {
	for _, s := range l.slots {
		all = append(all, s.Clone())
	}
	return all
}

// passTime lets some replicas come one condition nearer to settled.
func (l *layout) passTime(advances func() bool) {
	for _, s := range l.slots {
		next := map[string]condition{}
		for _, id := range s.Members {
			if l.servers[id].standing != up {
				continue
			}
			if next[id] = max(s.conditions[id], filling); advances() {
				next[id] = min(next[id]+1, settled)
			}
		}
		s.conditions = next
	}
	l.buildViews(advances)
}

// improveSafely checks what must hold of every single improvement, and returns how many replicas it has added.
func (l *layout) improveSafely(t *testing.T) (added int) {
	t.Helper()
	before := l.placements()
	l.tally()
	busy, given, started, moving := maps.Clone(l.filling), map[string]int{}, 0, 0
	l.improve()
	l.checkViewsAnswer(t)
	for i, s := range l.slots {
		was := before[i]
		if len(slices.Compact(slices.Sorted(slices.Values(s.Members)))) != len(s.Members) {
			t.Fatalf("two replicas on one server: %v", s.Members)
		}
		if left, had := s.count(s.Members, settled), s.count(was.Members, settled); left < min(had, s.want) {
			t.Fatalf("%+v became %+v, with %d of %d settled replicas", was, s.Placement, left, had)
		}
		if slices.ContainsFunc(was.Members, func(id string) bool { return !s.Has(id) }) && s.count(s.Members, settled) == 0 {
			t.Fatalf("%+v became %+v, which has no copy that is known to be good", was, s.Placement)
		}
		for _, id := range s.Members {
			if was.Has(id) {
				continue
			}
			if added++; l.servers[id] != (server{standing: up}) {
				t.Fatalf("placed on %+v", l.servers[id])
			}
			if slices.Contains(s.Founders, id) != (len(was.Members) == 0) {
				t.Fatalf("%+v became %+v", was, s.Placement)
			}
			// A bundle moves whole, but only to a server that is not busy.
			if isBundleMove := s.bundle != nil && s.Leaving != was.Leaving && busy[id] < maxFilling; len(was.Members) > 0 && !isBundleMove {
				given[id]++
			}
			if s.Leaving != "" && s.bundle == nil {
				started++
			}
		}
		if s.Leaving != "" && s.bundle == nil {
			moving++
		}
	}
	if started > 0 && moving > maxMoves {
		t.Fatalf("%d replicas are on the move", moving)
	}
	l.tally()
	for id, n := range given {
		if n > maxFilling || busy[id] >= maxFilling && l.filling[id] >= busy[id] {
			t.Fatalf("%s was filling %d replicas and is given %d more", id, busy[id], n)
		}
	}
	return added
}

// settle runs until nothing changes any more.
func (l *layout) settle(t *testing.T) (added int) {
	t.Helper()
	for round, quiet := 0, 0; quiet < 4; round++ {
		before := fmt.Sprint(l.placements())
		l.passTime(func() bool { return true })
		added += l.improveSafely(t)
		if quiet++; fmt.Sprint(l.placements()) != before {
			quiet = 0
		}
		if round > 1000 {
			t.Fatal("the placement never comes to rest")
		}
	}
	return added
}

func (l *layout) disturb(r *rand.Rand) {
	id := fmt.Sprint("s", r.IntN(len(l.servers)))
	switch s := l.servers[id]; r.IntN(8) {
	case 0:
		l.addServer()
	case 1:
		l.addTable([]int{1, 1, 1, 2, 4, 7}[r.IntN(6)], 1+r.IntN(3), []int{1, 1, 1, 9}[r.IntN(4)])
	case 2:
		l.servers[id] = server{s.standing, !s.draining}
	case 3:
		generation, want := l.slots[r.IntN(len(l.slots))].Generation, 1+r.IntN(3)
		for _, s := range l.slots {
			if s.Generation == generation {
				s.want = want
			}
		}
	case 4, 5:
		if s.standing != lost {
			l.servers[id] = server{[]standing{lost, gone, away, away, up, up, up}[r.IntN(7)], s.draining}
		}
	case 6:
		l.addOrDropView(r)
	}
}

func TestPlacementIsSafeAndComesToRestBalanced(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			l := layoutOf(1 + r.IntN(4))
			l.addTable(1+r.IntN(6), 2, 1)
			for range 40 {
				l.disturb(r)
				l.passTime(func() bool { return r.IntN(2) == 0 })
				l.improveSafely(t)
			}
			for id, s := range l.servers {
				if s.standing == away {
					l.servers[id] = server{up, s.draining}
				}
			}
			l.settle(t)
			l.checkBalanced(t)
			l.checkViewsAreWhole(t)
		})
	}
}

func (l *layout) checkBalanced(t *testing.T) {
	l.tally()
	for _, s := range l.slots {
		keepers := l.keepers(s)
		if len(keepers) != min(s.want, len(l.targets)) || len(keepers) == s.want && len(s.Members) != s.want {
			t.Fatalf("a shard that wants %d replicas, of %d servers, has %+v", s.want, len(l.targets), s.Placement)
		}
		if s.bundle != nil {
			continue
		}
		for _, from := range keepers {
			for _, to := range l.candidates(s, true) {
				crowding := l.siblings[s.Generation][from] - l.siblings[s.Generation][to]
				if crowding > 1 || crowding == 1 && l.load[from]-l.load[to] > max(slack, s.weight) {
					t.Fatalf("%s has %d more of %s than %s, with loads %v", from, crowding, s.Generation, to, l.load)
				}
			}
		}
	}
}

func TestLoneShardsStayTogetherWhileLoadAllows(t *testing.T) {
	l := layoutOf(2)
	var got string
	for range 3 * slack {
		l.addTable(1, 1, 1)
		if added := l.settle(t); added != 1 {
			t.Fatalf("a new table moved %d others", added-1)
		}
		got += l.slots[len(l.slots)-1].Members[0][1:]
	}
	if want := "000011111111"; got != want {
		t.Errorf("the tables are on %s, want %s", got, want)
	}
}

func TestANewServerTakesItsShareAndNoMore(t *testing.T) {
	l := layoutOf(3)
	l.addTable(12, 2, 1)
	l.settle(t)
	l.addServer()
	if added := l.settle(t); added != 6 || l.load["s3"] != 6 {
		t.Errorf("%d moves led to %v", added, l.load)
	}
}

func TestNothingMovesWhileAServerIsExpectedBack(t *testing.T) {
	l := layoutOf(3)
	l.addTable(6, 2, 1)
	l.settle(t)
	l.servers["s0"] = server{standing: away}
	l.addServer()
	if added := l.settle(t); added != 0 {
		t.Errorf("%d replicas moved", added)
	}
}
