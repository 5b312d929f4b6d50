package control

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
)

var errKafka = errors.New("no broker answers")

func (w *world) wantLastStepAt(want state.Offsets) {
	w.t.Helper()
	if got := w.view().GenerationOf("t").LastStep().At; got == nil || !reflect.DeepEqual(*got, want) {
		w.t.Fatalf("the step is at %+v, want %+v", got, want)
	}
}

func TestAStepIsAtTheGreatestCursorsAndNeedsNoKafka(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(5, 1))
	w.server("b", offsets(2, 7))
	w.create(1, 2)
	w.outside.with(func() { w.outside.err = errKafka })
	w.ok(w.Pause(w.ctx, "t", "why"))
	for replica, r := range w.registry.View().Reports {
		if r.Step != 1 || !reflect.DeepEqual(r.Cursors, offsets(5, 7)) {
			t.Errorf("when the pause is answered, %v has %+v", replica, r)
		}
	}
	w.refused(w.Resume(w.ctx, "t", new(ingest.Largest)), refusal.ErrUnavailable, "stays where it was: no broker answers")
	w.ok(w.Resume(w.ctx, "t", nil))
	if v := w.view(); v.Tables["t"].Pause != nil || v.GenerationOf("t").LastStep().Paused {
		t.Error("still paused")
	}
}

func TestOnlyTheShardOfASilentReplicaGoesToKafkasEnds(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(5, 5))
	b := w.server("b", offsets(7, 7))
	w.create(2, 1)
	b.leave(w)
	w.ok(w.addColumn("x"))
	w.wantLastStepAt(offsets(5, 200))
}

func TestAReplicaThatIsPresentButSilentIsNotWaitedForLong(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(5, 5))
	b := w.server("b", offsets(7, 7))
	g := w.create(1, 2)
	b.set(func() { b.silent = true })
	w.patience.silence = time.Millisecond
	must(w.StartReload(w.ctx, "t"))
	w.wantLastStepAt(offsets(100, 200))
	b.set(func() { b.silent = false })
	w.await("both have done it", func(v *registry.View) bool { return shardsOf(v, g.ID)[0].all(hasDone(1)) })
}

func TestAStepIsNeverWhereTheRemainingReplicasCannotGet(t *testing.T) {
	for name, prepare := range map[string]func(*world, *fakeServer){
		"paused":      func(w *world, _ *fakeServer) { w.ok(w.Pause(w.ctx, "t", "")) },
		"no Kafka":    func(w *world, _ *fakeServer) { w.outside.with(func() { w.outside.err = errKafka }) },
		"a new topic": func(w *world, _ *fakeServer) { w.outside.with(func() { w.outside.ends.TopicID[0]++ }) },
		"before a gap": func(_ *world, a *fakeServer) {
			a.set(func() { a.amend = func(_ *state.Generation, r *state.Report) { r.Stopped = true } })
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			a, b := w.server("a", offsets(5, 5)), w.server("b", offsets(7, 7))
			g := w.create(1, 2)
			b.checkpoint(g.Shard(0))
			prepare(w, a)
			b.leave(w)
			w.ok(w.addColumn("x"))
			w.wantLastStepAt(offsets(7, 7))
		})
	}
}

func TestTheControllerFinishesAStepThatCouldNotBeFixed(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(5, 5))
	g := w.create(1, 1)
	a.leave(w)
	w.outside.with(func() { w.outside.err = errKafka })
	w.refused(w.addColumn("x"), refusal.ErrUnavailable, "stored, but it has yet to take effect: no replica of shard 0")
	if got := strings.Join(Warnings(w.view(), g.ID), "; "); !strings.Contains(got, "a change waits") {
		t.Errorf("warnings: %s", got)
	}
	w.member().lead(time.Hour)
	w.outside.with(func() { w.outside.err = nil })
	w.await("it is fixed", func(v *registry.View) bool { return v.GenerationOf("t").Unfixed() == nil })
	w.wantLastStepAt(offsets(100, 200))
}

func TestStepsAfterAMoveCountFromWhereItLeads(t *testing.T) {
	w := newWorld(t)
	a, b := w.server("a", offsets(50, 50)), w.server("b", offsets(40, 40))
	g := w.create(1, 2)
	a.checkpoint(g.Shard(0))
	recreated := offsets(3, 4)
	recreated.TopicID[0]++
	w.outside.with(func() { w.outside.ends = recreated })
	a.set(func() { a.reach = state.Offsets{} })
	b.set(func() {
		b.lagging, b.amend = true, func(_ *state.Generation, r *state.Report) { r.Phase = state.CatchingUp }
	})
	w.ok(w.Resume(w.ctx, "t", new(ingest.Largest)))
	w.wantLastStepAt(offsets(50, 50))
	w.ok(w.addColumn("x"))
	w.wantLastStepAt(recreated)
}

func TestStepsAreTrimmedOnceNobodyNeedsThem(t *testing.T) {
	w := newWorld(t)
	a, b := w.server("a", offsets(5, 5)), w.server("b", offsets(5, 5))
	g := w.create(1, 2)
	w.ok(w.addColumn("x"))
	b.set(func() { b.amend = func(_ *state.Generation, r *state.Report) { r.Phase, r.Step = state.CatchingUp, 1 } })
	w.ok(w.addColumn("x", "y"))
	a.checkpoint(g.Shard(0))
	w.ok(w.addColumn("x", "y", "z"))
	w.member().lead(time.Hour)
	for _, want := range []uint64{1, 2} {
		v := w.await("steps are trimmed", func(v *registry.View) bool { return v.GenerationOf("t").Steps[0].Number >= want })
		if first := v.GenerationOf("t").Steps[0]; first.Number != want || first.Config == nil {
			t.Fatalf("the first step is %+v, want %d", first, want)
		}
		b.set(func() { b.amend = nil })
	}
}

func TestAReloadEndsWithItsLastReplica(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(5, 5))
	b := w.server("b", offsets(1, 1))
	w.create(2, 2)
	b.set(func() { b.lagging = true })
	id := must(w.StartReload(w.ctx, "t")).ID
	if got := must(w.member().Reload(w.ctx, id)); !got.Ended.IsZero() || got.Table != "t" {
		t.Fatalf("got %+v", got)
	}
	b.set(func() { b.lagging = false })
	w.await("it has ended", func(*registry.View) bool { return !must(w.Reload(w.ctx, id)).Ended.IsZero() })
	if got := must(w.Reload(w.ctx, id)); got.Rewritten != 20 || got.Err != nil {
		t.Errorf("got %+v", got)
	}
	_, err := w.Reload(w.ctx, "other")
	w.refused(err, refusal.ErrNotFound, "no reload job")
}

func TestAPurgeSucceedsOnlyIfItReachesEveryCopy(t *testing.T) {
	w := newWorld(t)
	a, b := w.server("a", offsets(5, 5)), w.server("b", offsets(5, 5))
	w.create(2, 2)
	w.ok(w.DeleteSchema(w.ctx, "t", true))
	w.create(2, 2)
	hasty := w.member()
	hasty.patience.outage = time.Millisecond
	fails := func(words string) {
		t.Helper()
		_, err := hasty.Purge(w.ctx, "t", false)
		w.refused(err, refusal.ErrUnavailable, words)
	}
	fails("an earlier table of this name")
	w.member().lead(time.Hour)
	hasty.await("that is cleaned up", func(v *registry.View) bool { return progressOfPurge(v, "t", stepName{}).obstacle == nil })

	a.set(func() { a.amend = func(_ *state.Generation, r *state.Report) { r.StoreProblem = "no bucket" } })
	fails("still hold old rows: no bucket")
	a.set(func() { a.amend = func(_ *state.Generation, r *state.Report) { r.Swept = r.Step } })
	if purged := must(w.Purge(w.ctx, "t", true)); purged.Rows != 20 || !w.view().GenerationOf("t").LastStep().ForgetDeletes {
		t.Errorf("purged %+v", purged)
	}
	b.leave(hasty)
	fails("a replica on b, which is not running")
}

func TestAReplicaThatIsStillOpeningIsNotMadeToStartAgain(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(5, 5))
	g := w.create(1, 1)
	a.set(func() {
		a.amend = func(_ *state.Generation, r *state.Report) { r.Phase, r.Cursors = state.Restoring, state.Offsets{} }
	})
	w.await("it is opening", func(v *registry.View) bool { return !shardsOf(v, g.ID)[0].any(isReady) })
	w.ok(w.addColumn("x"))
	w.wantLastStepAt(offsets(100, 200))
}
