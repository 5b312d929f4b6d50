package exec

import (
	"sync"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
)

// A Handover carries groups, as they are, from a partial aggregate to the final one within a process.
// If they are all from one server they are finished where they lie, without being exported and merged.
type Handover struct {
	mu      sync.Mutex
	awaited map[plan.Node][]*spread // by the partial aggregate
}

// await calls run, and returns the groups that the partial aggregate has left meanwhile.
func (h *Handover) await(partial plan.Node, run func()) []*spread {
	h.mu.Lock()
	if h.awaited == nil {
		h.awaited = map[plan.Node][]*spread{}
	}
	h.awaited[partial] = nil
	h.mu.Unlock()
	run()
	h.mu.Lock()
	defer h.mu.Unlock()
	defer delete(h.awaited, partial)
	return h.awaited[partial]
}

// leave reports whether a final aggregate awaits the groups, and so has taken them.
func (h *Handover) leave(partial plan.Node, s *spread) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	left, awaited := h.awaited[partial]
	if awaited {
		h.awaited[partial] = append(left, s)
	}
	return awaited
}
