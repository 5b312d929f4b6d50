package control

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
)

func (w *world) awaitPlacement(want ...string) *registry.View {
	w.t.Helper()
	return w.await("it is placed as wanted", func(v *registry.View) bool { return slices.Equal(v.GenerationOf("t").Shards[0].Members, want) })
}

func catchingUp(_ *state.Generation, r *state.Report) { r.Phase = state.CatchingUp }

func TestReplicasFollowServersAndReplication(t *testing.T) {
	w := newWorld(t)
	w.member().lead(time.Hour)
	w.create(1, 2)
	w.server("a", offsets(1, 2))
	w.awaitPlacement("a")
	w.server("b", offsets(1, 2))
	if got := w.awaitPlacement("a", "b").GenerationOf("t").Shards[0].Founders; !slices.Equal(got, []string{"a"}) {
		t.Errorf("the founders are %v", got)
	}
	w.ok(w.Store(w.ctx, define.UpdateTable(configOf("t", 1, 1))))
	w.await("one is dropped", func(v *registry.View) bool { return len(v.GenerationOf("t").Shards[0].Members) == 1 })
}

func TestADrainAddsBeforeItDrops(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(1, 2))
	w.create(1, 1)
	w.member().lead(time.Hour)
	_, err := w.Drain(w.ctx, "a", true)
	w.refused(err, refusal.ErrConflict, "has nowhere to go")
	_, err = w.Drain(w.ctx, "nobody", true)
	w.refused(err, refusal.ErrNotFound, "does not exist")

	b := w.server("b", offsets(1, 2))
	b.set(func() { b.amend = catchingUp })
	if id := must(w.Drain(w.ctx, "a:1", true)); id != "a" {
		t.Errorf("drained %s", id)
	}
	w.awaitPlacement("a", "b")
	b.set(func() { b.amend = nil })
	w.awaitPlacement("b")
	_, err = w.Drain(w.ctx, "b", true)
	w.refused(err, refusal.ErrConflict, "has nowhere to go")
	_, err = w.Remove(w.ctx, "a", true)
	w.refused(err, refusal.ErrConflict, "is running")
	must(w.Drain(w.ctx, "a", false))
	must(w.Drain(w.ctx, "b", true))
	w.awaitPlacement("a")
	a.leave(w)
	_, err = w.Remove(w.ctx, "a", false)
	w.refused(err, refusal.ErrConflict, "has no checkpoint and no other ready replica")
	must(w.Drain(w.ctx, "b", false))
	must(w.Remove(w.ctx, "a", true))
	w.awaitPlacement("b")
}

func TestAWipedServerIsReplacedAtOnce(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(1, 2))
	w.create(1, 1)
	w.member().lead(time.Hour)
	a.leave(w)
	w.serverAt("heir", "a:1", offsets(1, 2))
	w.awaitPlacement("heir")
	w.await("it is forgotten", func(v *registry.View) bool { return v.Members["a"].ID == "" })
}

func TestAnAbsentServerIsReplacedByTheNextController(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(1, 2))
	w.create(1, 1)
	first := w.member()
	first.lead(time.Hour)
	w.await("there is a controller", func(v *registry.View) bool { return v.Controller.Term != 0 })
	w.member().lead(time.Millisecond)
	w.server("b", offsets(1, 2))
	a.leave(w)
	first.client.Cut()
	first.client.Expire()
	w.awaitPlacement("b")
}

func TestAbsenceCountsFromWhenEtcdCameBack(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(1, 2)).leave(w)
	l := &leader{Control: w.Control, Leadership: Leadership{Grace: time.Minute}}
	start, v := time.Now(), w.view()
	for _, c := range []struct {
		contact, now time.Duration
		want         standing
	}{{0, 0, away}, {0, 59 * time.Second, away}, {time.Hour, time.Hour, away}, {time.Hour, time.Hour + time.Minute, gone}} {
		l.observe(v, start.Add(c.contact), start.Add(c.now))
		if got := l.observer.standing(v, "a"); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestADeposedControllerChangesNothing(t *testing.T) {
	w := newWorld(t)
	stop := w.member().lead(time.Hour)
	term := w.await("there is a controller", func(v *registry.View) bool { return v.Controller.Term != 0 }).Controller.Term
	stop()
	w.refused(w.asController(term).PutView(w.ctx, "v", "sql"), registry.ErrDeposed, "lease")
}

func TestWhatADroppedGenerationLeavesIsRemovedTwice(t *testing.T) {
	w := newWorld(t)
	g := w.create(1, 1)
	w.ok(w.DeleteTable(w.ctx, "t"))
	w.outside.with(func() { w.outside.err = errKafka })
	l := &leader{Control: w.Control, Leadership: Leadership{Archive: w.outside}}
	w.refused(l.sweep(w.ctx, l.dueForSweep(w.view(), time.Now())), errKafka, g.ID)
	w.outside.with(func() { w.outside.err = nil })
	w.member().lead(time.Millisecond)
	w.await("it is forgotten", func(v *registry.View) bool { return len(v.Dropped) == 0 })
	w.outside.with(func() {
		if removed := w.outside.removed; removed[g.ID] < 2 || removed["pushes of "+g.ID] < 2 || len(removed) != 2 {
			t.Errorf("removed %v", removed)
		}
	})
}

// fail has a server's replicas say that they cannot get on.
func (s *fakeServer) fail(phase state.Phase) {
	s.set(func() {
		s.amend = func(_ *state.Generation, r *state.Report) { r.Phase, r.Problem = phase, "no space left" }
	})
}

func TestAReplicaThatKeepsFailingIsMoved(t *testing.T) {
	for _, phase := range []state.Phase{state.Failed, state.Restoring} {
		t.Run(string(phase), func(t *testing.T) {
			w := newWorld(t)
			a := w.server("a", offsets(5, 5))
			w.server("b", offsets(5, 5))
			w.create(1, 2)
			w.server("c", offsets(5, 5))
			a.fail(phase)
			w.lead(time.Millisecond)
			w.awaitPlacement("b", "c")
		})
	}
}

func TestAShardThatFailsEverywhereKeepsItsCopyAndDoesNotSpread(t *testing.T) {
	w := newWorld(t)
	first := w.server("a", offsets(5, 5))
	g := w.create(1, 1)
	first.fail(state.Failed)
	for _, id := range []string{"b", "c", "d", "e"} {
		w.server(id, offsets(5, 5)).fail(state.Failed)
	}
	o, now := observer{grace: time.Minute, notice: time.Second}, time.Now()
	for range 10 {
		v := w.await("every replica has failed", func(v *registry.View) bool { return shardsOf(v, g.ID)[0].all(hasFailed) })
		now = now.Add(time.Hour)
		o.observe(v, now)
		must(w.update(w.ctx, func(v *registry.View, writes *registry.Writes) error { o.arrange(v, writes); return nil }))
	}
	if got := w.view().GenerationOf("t").Shards[0].Members; !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("the shard is on %v", got)
	}
}

func TestReplicasThatCannotGetOnHoldUpNoDrain(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(5, 5))
	for i := range maxFilling {
		w.ok(w.Store(w.ctx, creation(fmt.Sprint("stalled", i), 1, 1)))
	}
	w.create(1, 1)
	b := w.server("b", offsets(5, 5))
	b.set(func() {
		b.amend = func(g *state.Generation, r *state.Report) {
			if g.Table != "t" {
				r.Phase, r.Problem = state.CatchingUp, "cannot reach Kafka"
			}
		}
	})
	must(w.Drain(w.ctx, "a", true))
	w.lead(time.Hour)
	w.awaitPlacement("b")
}
