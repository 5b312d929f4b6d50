package admission

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
)

// A Gate admits the queries of one pool. None of them may wait for another to pass the same gate.
type Gate struct {
	pool                     *memory.Pool
	mostRunning, mostWaiting int
	mostTrials               int
	starved, startedOver     atomic.Int64

	mu       sync.Mutex
	arrivals uint64
	running  []*ticket
	waiting  []*ticket // by arrival
	trials   int
}

// A ticket is one query's standing at a gate. Its fields are under the gate's lock, or its holder's while it is out.
type ticket struct {
	number  uint64
	company int // the most queries that may run while it does, itself among them
	crowd   int // the most that have, in its latest run
	chances int // the trials that it may still have
	onTrial bool
	called  chan struct{} // closed when it may go on; nil if it never had to wait
}

// NewGate returns a gate that lets so many queries run, and so many more wait.
func NewGate(pool *memory.Pool, running, waiting int) *Gate {
	return &Gate{pool: pool, mostRunning: running, mostWaiting: waiting, mostTrials: max(1, running/8)}
}

// Load is how a gate stands, and what it has done.
type Load struct {
	Waiting     int
	Starved     int // queries that wait for answers to be read, whose memory they need
	StartedOver int64
}

// Load returns the gate's figures.
func (g *Gate) Load() Load {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Load{Waiting: len(g.waiting), Starved: int(g.starved.Load()), StartedOver: g.startedOver.Load()}
}

// join starts a query or queues it. It reports false for a new one if the queue is full.
func (g *Gate) join(t *ticket) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.joinLocked(t)
}

func (g *Gate) joinLocked(t *ticket) bool {
	isNew := t.number == 0
	if t.called = nil; isNew {
		g.arrivals++
		t.number = g.arrivals
	}
	if len(g.waiting) == 0 && g.hasRoomLocked(t) {
		g.startLocked(t)
		return true
	} else if isNew && len(g.waiting) >= g.mostWaiting {
		return false
	}
	t.called = make(chan struct{})
	place, _ := slices.BinarySearchFunc(g.waiting, t.number, func(w *ticket, number uint64) int { return cmp.Compare(w.number, number) })
	g.waiting = slices.Insert(g.waiting, place, t)
	g.callLocked()
	return true
}

// leave ends a query's run, its trial or its wait.
func (g *Gate) leave(t *ticket) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.removeLocked(t)
	g.callLocked()
}

// rejoin is leave and join in one step, so that no later query takes the turn in between.
func (g *Gate) rejoin(t *ticket) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.removeLocked(t)
	g.joinLocked(t)
}

// thin halves a running query's company, and reports false if it has had none.
func (g *Gate) thin(t *ticket) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	t.company, t.chances = max(1, t.crowd/2), 0
	return t.crowd > 1
}

func (g *Gate) removeLocked(t *ticket) {
	if t.onTrial {
		t.onTrial, g.trials = false, g.trials-1
	} else if at := slices.Index(g.running, t); at >= 0 {
		g.running = slices.Delete(g.running, at, at+1)
	} else if at := slices.Index(g.waiting, t); at >= 0 {
		g.waiting = slices.Delete(g.waiting, at, at+1)
	}
}

// callLocked starts the earliest queries for which there is room, and the trials of the latest.
func (g *Gate) callLocked() {
	for len(g.waiting) > 0 && g.hasRoomLocked(g.waiting[0]) {
		t := g.waiting[0]
		g.waiting = slices.Delete(g.waiting, 0, 1)
		g.startLocked(t)
		close(t.called)
	}
	for at := len(g.waiting) - 1; at >= 0 && g.trials < g.mostTrials; at-- {
		if t := g.waiting[at]; t.chances > 0 {
			g.waiting = slices.Delete(g.waiting, at, at+1)
			t.chances, t.onTrial, g.trials = t.chances-1, true, g.trials+1
			close(t.called)
		}
	}
}

func (g *Gate) hasRoomLocked(t *ticket) bool {
	running := len(g.running)
	return running < t.company && !slices.ContainsFunc(g.running, func(other *ticket) bool { return running >= other.company })
}

func (g *Gate) startLocked(t *ticket) {
	t.crowd, g.running = 0, append(g.running, t)
	for _, other := range g.running {
		other.crowd = max(other.crowd, len(g.running))
	}
}
