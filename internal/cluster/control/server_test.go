package control

import (
	"context"
	"sync"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
)

// A fakeServer follows the steps of its shards. Left to itself, a replica reads up to the server's reach.
type fakeServer struct {
	world   *world
	session *registry.Session
	stop    func()

	mu       sync.Mutex
	reach    state.Offsets
	silent   bool                                   // it looks at no view
	lagging  bool                                   // it reads nothing to get to a step
	amend    func(*state.Generation, *state.Report) // before a report is sent
	replicas map[state.Shard]*state.Report
}

func (w *world) server(id string, reach state.Offsets) *fakeServer {
	return w.serverAt(id, id+":1", reach)
}

func (w *world) serverAt(id, peer string, reach state.Offsets) *fakeServer {
	m := w.member()
	s := &fakeServer{world: m, reach: reach, replicas: map[state.Shard]*state.Report{}}
	s.session = must(m.registry.Join(w.ctx, state.Member{ID: id, Peer: peer, Roles: []state.Role{state.Server}}, 0))
	s.stop = m.run(s.session, func(ctx context.Context) {
		for ctx.Err() == nil {
			v := m.registry.View()
			s.set(func() {})
			select {
			case <-v.Outdated():
			case <-ctx.Done():
			}
		}
	})
	return s
}

// set changes the server, and has it act on the latest view.
func (s *fakeServer) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if change(); s.silent {
		return
	}
	v := s.world.registry.View()
	for shard := range s.replicas {
		if g := v.Generations[shard.Generation]; g == nil || !g.Shards[shard.Number].Has(s.session.ID()) {
			delete(s.replicas, shard)
			s.session.Withdraw(shard)
		}
	}
	for _, g := range v.Generations {
		for number, placement := range g.Shards {
			if placement.Has(s.session.ID()) {
				s.follow(v, g, g.Shard(number))
			}
		}
	}
}

func (s *fakeServer) follow(v *registry.View, g *state.Generation, shard state.Shard) {
	if s.replicas[shard] == nil {
		s.replicas[shard] = &state.Report{Phase: state.Ready, Step: v.Checkpoints[shard].Step, Cursors: v.Checkpoints[shard].Cursors}
	}
	r, own := s.replicas[shard], func(o state.Offsets) state.Offsets { return o.OfShard(shard.Number, len(g.Shards)) }
	for moved := true; moved; {
		switch order, step := g.Next(shard.Number, r.Step, r.Cursors); {
		case order == state.Approach && !s.lagging:
			r.Cursors = r.Cursors.Max(own(*step.At))
		case order == state.Perform:
			if r.Step = step.Number; step.Action == state.Reposition {
				r.Cursors = own(step.To)
			}
			r.Outcomes = append(r.Outcomes, state.Outcome{Step: r.Step, Ended: time.Now(), Rows: 10})
		case order == state.Restore:
			r.Phase, r.Problem, moved = state.Failed, "overrun", false
		case order == state.Consume && !g.LastStep().Paused:
			r.Cursors, moved = r.Cursors.Max(own(s.reach)), false
		default:
			moved = false
		}
	}
	report := *r
	if step := g.Unfixed(); step != nil {
		report.Holding = step.Number
	}
	if s.amend != nil {
		s.amend(g, &report)
	}
	s.session.Report(shard, report)
}

// checkpoint commits where the server's replica of a shard stands.
func (s *fakeServer) checkpoint(shard state.Shard) {
	w := s.world
	var r state.Report
	s.set(func() { r = *s.replicas[shard] })
	term := must(s.session.TakeShard(w.ctx, shard))
	w.ok(w.registry.CommitCheckpoint(w.ctx, shard, w.view().Checkpoints[shard].Index, state.Checkpoint{Index: state.NewID(), Step: r.Step, Cursors: r.Cursors, Term: term}))
}

// leave stops the server, and waits until a member knows.
func (s *fakeServer) leave(w *world) {
	s.stop()
	w.await("the server is absent", func(v *registry.View) bool { return !v.IsPresent(s.session.ID()) })
}
