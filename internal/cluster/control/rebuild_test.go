package control

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service"
)

func (w *world) awaitRebuild(want service.RebuildState, words string) *registry.View {
	w.t.Helper()
	v := w.await("the rebuild has ended", func(v *registry.View) bool { return !v.Tables["t"].Rebuild.IsRunning() })
	if got, _ := RebuildStatus(v, "t"); got.State != want || !strings.Contains(got.Problem, words) || len(v.Generations) != 1 {
		w.t.Fatalf("got %+v with %d generations, want %s with %q", got, len(v.Generations), want, words)
	}
	return v
}

func TestASwapWaitsForAllThatTheOldGenerationHasRead(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(100, 200))
	old := w.create(1, 1)
	w.ok(w.Store(w.ctx, define.UpdateTable(configOf("t", 2, 1))))
	// Records arrive after the rehearsal, and the old generation has read them by the time it stands still.
	a.set(func() {
		a.amend = func(g *state.Generation, r *state.Report) {
			if g.LastStep().Action == state.Handover && r.Holding != 0 {
				r.Cursors = offsets(150, 250)
				w.outside.with(func() { w.outside.ends = offsets(150, 251) })
			}
		}
	})
	w.ok(w.StartRebuild(w.ctx, "t", true))
	w.refused(w.StartRebuild(w.ctx, "t", true), refusal.ErrConflict, "being rebuilt already")
	_, err := w.Purge(w.ctx, "t", false)
	w.refused(err, refusal.ErrConflict, "is being rebuilt")
	if got, _ := RebuildStatus(w.view(), "t"); !strings.Contains(got.Problem, "controller role") {
		t.Errorf("without a controller: %+v", got)
	}
	w.member().lead(time.Hour)
	v := w.awaitRebuild(service.RebuildDone, "")
	g := v.GenerationOf("t")
	if g.ID == old.ID || len(g.Shards) != 2 || !g.Rebuilt || !g.Step(g.LeastStep).At.Covers(offsets(150, 250)) || !hasArrived(v, stepName{g.ID, g.LeastStep}) {
		t.Errorf("swapped in %+v", g)
	}
}

func TestAPausedTableStaysPausedOverARebuild(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(1, 2))
	w.create(1, 1)
	w.ok(w.Pause(w.ctx, "t", ""))
	w.ok(w.StartRebuild(w.ctx, "t", true))
	w.member().lead(time.Hour)
	if g := w.awaitRebuild(service.RebuildDone, "").GenerationOf("t"); !g.LastStep().Paused || g.Step(g.LeastStep).Paused {
		t.Errorf("got %+v", g.Steps)
	}
}

// stallSwap starts a rebuild whose new generation does the rehearsal and no later step, and waits for the handover.
func stallSwap(w *world, controller *world) (a *fakeServer, stop func()) {
	a = w.server("a", offsets(1, 2))
	w.create(1, 1)
	a.set(func() {
		a.amend = func(g *state.Generation, r *state.Report) {
			if g.Rebuilt && g.LastStep().Number > 1 {
				r.Step = 1
			}
		}
	})
	w.ok(w.StartRebuild(w.ctx, "t", true))
	stop = controller.lead(time.Hour)
	w.await("the swap has stalled", func(v *registry.View) bool { return v.Generations[v.Tables["t"].Rebuild.Generation].Step(2) != nil })
	return a, stop
}

func readsOn(v *registry.View) bool {
	g := v.GenerationOf("t")
	return !g.LastStep().Paused && g.Unfixed() == nil && v.Tables["t"].Rebuild.Handover == 0
}

func TestTheNextControllerLetsAHalfSwappedTableReadOn(t *testing.T) {
	w := newWorld(t)
	a, stop := stallSwap(w, w.member())
	stop()
	if readsOn(w.view()) {
		t.Fatal("the old generation was not standing still")
	}
	w.member().lead(time.Hour)
	w.await("it reads on", readsOn)
	a.set(func() { a.amend = nil })
	w.awaitRebuild(service.RebuildDone, "")
}

func TestACancelDuringASwapLetsTheTableReadOn(t *testing.T) {
	w := newWorld(t)
	stallSwap(w, w.member())
	w.ok(w.CancelRebuild(w.ctx, "t"))
	if !readsOn(w.awaitRebuild(service.RebuildFailed, "cancelled")) {
		t.Error("it stands still")
	}
	w.refused(w.CancelRebuild(w.ctx, "t"), refusal.ErrConflict, "is not being rebuilt")
}

func TestANewDefinitionEndsARebuildButANewReplicationDoesNot(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(1, 2))
	w.create(1, 1)
	w.ok(w.StartRebuild(w.ctx, "t", true))
	w.ok(w.Store(w.ctx, define.UpdateTable(configOf("t", 1, 2))))
	if v := w.view(); v.Generations[v.Tables["t"].Rebuild.Generation].Replication != 2 {
		t.Error("the new generation keeps the old replication")
	}
	w.ok(w.addColumn("x"))
	w.awaitRebuild(service.RebuildFailed, "has changed")
}

func TestARebuildThatStopsIsGivenUp(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(1, 2))
	w.create(1, 1)
	a.set(func() {
		a.amend = func(g *state.Generation, r *state.Report) { r.Stopped, r.Problem = g.Rebuilt, "a gap" }
	})
	w.ok(w.StartRebuild(w.ctx, "t", true))
	w.member().lead(time.Hour)
	w.awaitRebuild(service.RebuildFailed, "has stopped on a: a gap")
}

func TestWithoutForceARecreatedTopicIsNotSwappedIn(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(1, 2))
	w.create(1, 1)
	w.ok(w.StartRebuild(w.ctx, "t", true))
	must(w.editTable(w.ctx, "t", func(e *tableEdit) error {
		e.table.Rebuild.Force = false // as if the checks at the start had passed
		return nil
	}))
	w.outside.with(func() { w.outside.ends.TopicID[0]++ })
	w.member().lead(time.Hour)
	w.awaitRebuild(service.RebuildFailed, "was recreated or cut short")
	w.await("it reads on", readsOn)
}

func TestARebuildThatWouldLoseRowsNeedsForce(t *testing.T) {
	w := newWorld(t)
	broker := must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "topic")))
	defer broker.Close()
	w.server("a", offsets(1, 2))
	w.ok(w.Store(w.ctx, creation("t", 1, 1, "127.0.0.1:1", broker.ListenAddrs()[0])))
	w.config.CheckNothingPushed = func(context.Context, string) error { return errors.New("3 of its rows were pushed") }
	w.ok(w.StartRebuild(w.ctx, "t", false))
	w.ok(w.CancelRebuild(w.ctx, "t"))
	w.outside.with(func() { w.outside.ends.Pushes = 3 })
	w.refused(w.StartRebuild(w.ctx, "t", false), refusal.ErrConflict, "without force=true: 3 of its rows were pushed")
	w.kafka = realKafka{}
	w.ok(w.Resume(w.ctx, "t", new(ingest.Smallest)))
	w.refused(w.StartRebuild(w.ctx, "t", false), refusal.ErrConflict, "resumed with consumeFrom")
}
