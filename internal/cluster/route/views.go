package route

import (
	"context"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/cluster/peer"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/sql"
)

// A lens is the materialized view through which a call reads a generation. The zero value is for the table itself.
type lens struct{ name, id string }

// A viewInput names what the router remembers of one table as one view has shown it, which may be less than the
// table itself has.
type viewInput struct{ view, generation string }

// reads returns the generations that a call to some tables and materialized views reads, and through what. A view
// stands for each of its tables in turn.
func reads(v *registry.View, names []string) (generations []*state.Generation, lenses []lens, err error) {
	for _, name := range names {
		tables, through := []string{name}, lens{}
		if view := v.Views[name]; view.IsMaterialized() {
			tables, through = view.Inputs, lens{name, view.ID}
		}
		for _, table := range tables {
			g := v.GenerationOf(table)
			if g == nil {
				return nil, nil, refusal.New(refusal.ErrNotFound, "table %q was deleted", table)
			}
			generations, lenses = append(generations, g), append(lenses, through)
		}
	}
	return generations, lenses, nil
}

func lensAt(lenses []lens, i int) lens {
	if lenses == nil {
		return lens{}
	}
	return lenses[i]
}

// memoryThrough returns the memory of a generation, or of a view's reading of it. That begins where the table's stands,
// so a new view has all that this broker has shown or acknowledged.
func (r *Router) memoryThrough(g *state.Generation, view string) *memory {
	if view == "" {
		return r.memoryOf(g)
	}
	return r.viewMemories.get(viewInput{view, g.ID}, func() *memory {
		return &memory{shards: []shardMemory{{least: r.memoryOf(g).leastOfFirst()}}}
	})
}

func (m *memory) leastOfFirst() peer.Position {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.shards[0].least
}

func (r *Router) forgetDepartedViews() {
	r.viewMemories.keep(func(in viewInput) bool {
		v := r.Registry.View()
		for _, view := range v.Views {
			if view.ID == in.view {
				return v.Generations[in.generation] != nil
			}
		}
		return false
	})
}

// awaitView waits for the sources of a view's tables, and has its next answer show as much.
func (r *Router) awaitView(ctx context.Context, view state.View) error {
	for _, table := range view.Inputs {
		if r.Registry.View().GenerationOf(table) == nil {
			return nil // the view will say what it lacks
		}
		if err := r.AwaitSource(ctx, table); err != nil {
			return err
		}
		if g := r.Registry.View().GenerationOf(table); g != nil {
			reached, m := r.memoryOf(g).leastOfFirst(), r.memoryThrough(g, view.ID)
			m.statistics.outdate()
			m.mu.Lock()
			m.shards[0].least = m.shards[0].least.Max(reached)
			m.mu.Unlock()
		}
	}
	return nil
}

// askView puts a request to any server that keeps a view.
func (r *Router) askView(ctx context.Context, name string, action peer.Action) (peer.Reply, error) {
	generations, lenses, err := reads(r.Registry.View(), []string{name})
	if err != nil {
		return peer.Reply{}, err
	} else if lenses[0].id == "" {
		return peer.Reply{}, errDropped
	}
	a, err := r.ask(ctx, &question{generations: generations, lenses: lenses, call: func(ctx context.Context, host peer.Host, targets []peer.Target) (answer, error) {
		reply, err := host.Do(ctx, peer.Request{Action: action, Target: targets[0]})
		return answer{reply: reply}, err
	}})
	return a.reply, err
}

// isWorthWaiting reports whether a server has said that it is working on a view. Its queries wait for that as long as
// they may, as they do on a standalone server.
func (a *asking) isWorthWaiting() bool {
	for _, err := range a.failures {
		if a.patience > 0 && errors.Is(err, peer.ErrBusy) {
			return true
		}
	}
	return false
}

// explainTimeout says what a query was waiting for when it was stopped.
func (a *asking) explainTimeout(stopped error) error {
	known, worded := errors.AsType[*sql.Error](stopped)
	if isTimeout := worded && known.Code == sql.Timeout; !isTimeout || !a.isWorthWaiting() {
		return stopped
	}
	return &sql.Error{
		Code: sql.Timeout, Msg: fmt.Sprintf("the query's time ran out while it waited for %s: %s", a.subject(), a.causes(a.Registry.View())),
		Hint: "try again, or raise timeoutMs",
	}
}
