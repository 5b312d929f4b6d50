package registry

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/upsert"
)

var shard = state.Shard{Generation: "g"}

func generation(steps ...state.Step) *state.Generation {
	return &state.Generation{ID: "g", Shards: make([]state.Placement, 1), Steps: append([]state.Step{{At: &state.Offsets{}}}, steps...)}
}

func TestAMemberComesBackWithItsReportsAfterALapse(t *testing.T) {
	server := kv.NewMemory()
	p, watcher := connect(t, server), connect(t, server)
	s := p.join("a")
	watcher.store(func(w *Writes) { w.PutMember(state.Member{ID: "a", Draining: true}) })
	const many = 3 * kv.MaxOps
	for number := range many {
		s.Report(state.Shard{Generation: "g", Number: number}, state.Report{Phase: state.Ready})
	}
	watcher.await("all are reported", func(v *View) bool { return len(v.Reports) == many })

	p.client.Cut()
	p.client.Expire()
	watcher.await("it is absent", func(v *View) bool { return !v.IsPresent("a") && len(v.Reports) == 0 })
	s.Withdraw(state.Shard{Generation: "g", Number: 1})
	s.Report(shard, state.Report{Phase: state.Failed})
	p.client.Mend()
	v := watcher.await("it is back", func(v *View) bool { return v.IsPresent("a") && len(v.Reports) == many-1 })
	if got := v.Reports[state.Replica{Shard: shard, Member: "a"}]; got.Phase != state.Failed || !v.Members["a"].Draining || !v.Members["a"].Is(state.Server) {
		t.Errorf("got %+v of %+v", got, v.Members["a"])
	}
	s.Close()
	watcher.await("it has left", func(v *View) bool { return !v.IsPresent("a") && len(v.Reports) == 0 })
}

func TestAReportThatArrivesLateIsOverwritten(t *testing.T) {
	p := connect(t, kv.NewMemory())
	s, replica := must(p.Join(p.ctx, state.Member{ID: "a"}, 30*time.Millisecond)), state.Replica{Shard: shard, Member: "a"}
	defer s.Close()
	s.Report(shard, state.Report{Phase: state.Ready})
	p.await("it has reported", func(v *View) bool { return len(v.Reports) == 1 })
	_, late, err := p.commit(p.ctx, kv.Txn{Then: []kv.Op{{Key: reportKey(replica), Value: encode(state.Report{Phase: state.Restoring})}}})
	if err != nil {
		t.Fatal(err)
	}
	p.await("it is mended", func(v *View) bool { return v.seen >= late && v.Reports[replica].Phase == state.Ready })
}

func TestARestartOustsTheProcessBefore(t *testing.T) {
	server := kv.NewMemory()
	killed, p := connect(t, server), connect(t, server)
	old := killed.join("a")
	killed.store(func(w *Writes) { w.PutGeneration(generation()) })
	old.Report(shard, state.Report{Phase: state.Ready})
	term := must(old.TakeShard(killed.ctx, shard))
	p.await("it has reported", func(v *View) bool { return len(v.Reports) == 1 })
	killed.client.Cut()

	s := p.join("a")
	if next := must(s.TakeShard(p.ctx, shard)); next <= term || len(p.View().Reports) != 0 {
		t.Errorf("term %d follows %d, with reports %v", next, term, p.View().Reports)
	}
	killed.client.Mend()
	must(killed.AwaitRevision(p.ctx, p.View().Revision))
	if err := old.register(p.ctx, false); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("the old process registers with %v", err)
	}
	if term := must(old.TakeShard(p.ctx, shard)); term != 0 {
		t.Errorf("the old process takes the new one's term %d for its own", term)
	}
}

func TestADeposedControllerCannotWrite(t *testing.T) {
	server := kv.NewMemory()
	a, instead := connectMeddled(t, server)
	b := connect(t, server)
	first, rival := must(a.join("a").Campaign(a.ctx)), b.join("b")
	fenced := func(term state.Term) func(*View, *Writes) error {
		return func(v *View, w *Writes) error {
			w.AsController(term)
			return increment(v, w)
		}
	}
	must(a.Update(a.ctx, fenced(first)))
	var second state.Term
	instead <- func(commit func()) error { // as if it were paused just before it writes
		a.client.Expire()
		second = must(rival.Campaign(b.ctx))
		commit()
		return nil
	}
	if _, err := a.Update(a.ctx, fenced(first)); !errors.Is(err, ErrDeposed) {
		t.Errorf("got %v", err)
	}
	if v := must(b.Update(b.ctx, fenced(second))); count(v) != 2 || second <= first || v.Controller.Member != "b" {
		t.Errorf("counted to %d under %+v, after term %d", count(v), v.Controller, first)
	}
}

func TestCheckpointsAreFenced(t *testing.T) {
	server := kv.NewMemory()
	a, instead := connectMeddled(t, server)
	b := connect(t, server)
	holder, rival := a.join("a"), b.join("b")
	a.store(func(w *Writes) { w.PutGeneration(generation()) })
	must(b.Sync(b.ctx))
	term := must(holder.TakeShard(a.ctx, shard))
	if other := must(rival.TakeShard(b.ctx, shard)); term == 0 || other != 0 {
		t.Fatalf("terms %d and %d", term, other)
	}
	commit := func(want error, base, index string, step uint64, pushes int64) {
		t.Helper()
		err := a.CommitCheckpoint(a.ctx, shard, base, state.Checkpoint{Index: index, Step: step, Cursors: state.Offsets{Pushes: pushes}, Term: term})
		if stored := must(b.Sync(b.ctx)).Checkpoints[shard].Index == index; !errors.Is(err, want) || stored != (want == nil) {
			t.Fatalf("%s: got %v, want %v; stored %v", index, err, want, stored)
		}
	}
	commit(nil, "", "one", 0, 5)
	commit(ErrBehind, "", "of another base", 0, 6)
	commit(ErrBehind, "one", "earlier", 0, 4)
	instead <- func(commit func()) error {
		b.store(func(w *Writes) { w.PutGeneration(generation(state.Step{Number: 1})) })
		commit()
		return nil
	}
	commit(ErrStepPending, "one", "as a step is written", 0, 9)
	b.store(func(w *Writes) { w.PutGeneration(generation(state.Step{Number: 1, At: &state.Offsets{Pushes: 7}})) })
	commit(ErrOverrun, "one", "past the step", 0, 9)
	commit(nil, "one", "two", 1, 9)
	instead <- func(commit func()) error {
		a.client.Expire()
		commit()
		return nil
	}
	commit(ErrDeposed, "two", "as the lease lapses", 1, 10)

	b.await("the shard is free", func(v *View) bool { return v.Holders[shard].Term == 0 })
	if next := must(rival.TakeShard(b.ctx, shard)); next <= term {
		t.Fatalf("term %d follows %d", next, term)
	}
	if err := rival.ReleaseShard(b.ctx, shard); err != nil || len(b.View().Holders) != 0 {
		t.Fatalf("after a release: %v, %v", b.View().Holders, err)
	}
	if v := b.store(func(w *Writes) { w.DropGeneration(generation()) }); len(v.Checkpoints) != 0 || len(v.Dropped) != 1 {
		t.Errorf("after a drop: %v, %v", v.Checkpoints, v.Dropped)
	}
	commit(ErrDropped, "", "of a dropped generation", 1, 10)
}

func TestTheFirstStartAndTheHighestFloorHold(t *testing.T) {
	server := kv.NewMemory()
	a, b := connect(t, server), connect(t, server)
	a.store(func(w *Writes) { w.PutGeneration(generation()) })
	must(a.AgreeStarts(a.ctx, "g", "topic", map[int32]int64{0: 5}))
	if got := must(b.AgreeStarts(b.ctx, "g", "topic", map[int32]int64{0: 9, 1: 7})); !maps.Equal(got, map[int32]int64{0: 5, 1: 7}) {
		t.Errorf("agreed on %v", got)
	}
	high := upsert.Position{Known: true, High: 1<<63 + 1}
	if err := errors.Join(a.RaiseFloor(a.ctx, "g", high), b.RaiseFloor(b.ctx, "g", upsert.Position{Known: true, High: 3})); err != nil {
		t.Fatal(err)
	}
	if got := upsert.Position(b.View().Generations["g"].Floor); got != high {
		t.Errorf("the floor is %+v", got)
	}
}
