package route

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// A succession ties a rebuilt generation's memory to that of the one before.
//
// The controller has the new generation read as far as the old one was told to. But a replica and a broker that both
// missed that order may have gone further together, and only the broker knows. It asks for as much for a while, and
// not for good: a table is also rebuilt because its topic has lost records, and then never gets there.
type succession struct {
	once   sync.Once
	before atomic.Pointer[memory] // nil once the while is over
	until  time.Time
}

// inherited returns how far the answers of a generation's predecessor had come in its stream, while that counts.
func (r *Router) inherited(v *registry.View, g *state.Generation, m *memory) (reached state.Offsets) {
	if v.Tables[g.Table].Generation != g.ID {
		return reached
	}
	s := &m.succession
	s.once.Do(func() {
		if before := r.serving.get(g.Table, func() *atomic.Pointer[memory] { return new(atomic.Pointer[memory]) }).Swap(m); before != nil && g.Rebuilt {
			before.succession.before.Store(nil)
			s.before.Store(before)
			s.until = time.Now().Add(r.Patience / 2)
		}
	})
	before := s.before.Load()
	if before == nil {
		return reached
	} else if time.Now().After(s.until) {
		s.before.Store(nil)
		return reached
	}
	before.mu.Lock()
	defer before.mu.Unlock()
	for _, shard := range before.shards {
		reached = reached.Max(shard.least.Offsets)
	}
	reached.Pushes = 0 // which a rebuild does not carry over
	for _, step := range g.Steps {
		if step.At != nil && step.At.TopicID != [16]byte{} && step.At.TopicID != reached.TopicID {
			return state.Offsets{}
		}
	}
	return reached
}
