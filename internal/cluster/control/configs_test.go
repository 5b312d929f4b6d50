package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
)

func TestANewTableIsPlacedAndReadyWithoutAController(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(0, 0))
	w.server("b", offsets(0, 0))
	w.ok(w.Store(w.ctx, creation("t", 2, 3, "smallest", "largest")))
	v := w.registry.View()
	g := v.GenerationOf("t")
	for _, s := range shardsOf(v, g.ID) {
		if !s.any(isReady) || len(g.Shards[s.Number].Founders) != 2 {
			t.Errorf("%v: %+v", s, g.Shards)
		}
	}
	if got := Warnings(v, g.ID); len(got) != 2 || !strings.Contains(got[0], "2 of its 3 replicas") {
		t.Errorf("warnings: %q", got)
	}
	if !maps.Equal(g.Starts["topic"], offsets(100, 200).Stream) {
		t.Errorf("it starts at %v", g.Starts)
	}
	w.refused(w.Store(w.ctx, define.UpdateTable(configOf("t", 2, 3, `:"topic"`, `:"other"`))), refusal.ErrInvalid, `has read topic "topic"`)
	w.refused(w.DeleteSchema(w.ctx, "t", false), refusal.ErrConflict, "delete the table first")
	w.refused(w.DeleteTable(w.ctx, "u"), refusal.ErrNotFound, "does not exist")
	w.ok(w.DeleteSchema(w.ctx, "t", true))
	if v := w.view(); len(v.Schemas)+len(v.Tables)+len(v.Generations) != 0 || v.Dropped[g.ID].Table != "t" {
		t.Errorf("left: %+v", v)
	}
}

func TestATableKeepsToATopicThatCameAfterIt(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(0, 0))
	g := w.create(1, 1)
	must(w.registry.AgreeStarts(w.ctx, g.ID, "topic", map[int32]int64{-1: 0}))
	w.ok(w.Store(w.ctx, define.UpdateTable(configOf("t", 1, 1, `:"topic"`, `:"other"`))))
	a.set(func() { a.amend = func(_ *state.Generation, r *state.Report) { r.Topic = "other" } })
	w.await("it has read", func(v *registry.View) bool { return v.Reports[g.Replicas()[0]].Topic != "" })
	w.refused(w.Store(w.ctx, define.UpdateTable(configOf("t", 1, 1))), refusal.ErrInvalid, `has read topic "other"`)
}

func TestATableThatFailsEverywhereSaysSo(t *testing.T) {
	w := newWorld(t)
	a := w.server("a", offsets(0, 0))
	a.set(func() {
		a.amend = func(_ *state.Generation, r *state.Report) {
			if r.Step < 2 {
				r.Phase, r.Problem = state.Failed, "disk full"
			}
		}
	})
	w.refused(w.Store(w.ctx, creation("t", 1, 1)), refusal.ErrUnavailable, "stored, but shard 0 of table \"t\" is unavailable on a: disk full")
	same := define.UpdateTable(configOf("t", 1, 1))
	w.refused(w.Store(w.ctx, same), refusal.ErrUnavailable, "disk full")
	w.ok(w.Store(w.ctx, same))
	w.ok(w.Store(w.ctx, same))
	if last := w.view().GenerationOf("t").LastStep(); last.Number != 2 {
		t.Errorf("a config that changes nothing in a sound table made step %d", last.Number)
	}
}

func TestChangesMadeAtOnceBothHoldOrOneIsRefused(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(1, 2))
	other := w.member()
	both := func(first, second func() error) (errs [2]error) {
		var all sync.WaitGroup
		all.Go(func() { errs[0] = first() })
		all.Go(func() { errs[1] = second() })
		all.Wait()
		return errs
	}
	for i := range 10 {
		name := fmt.Sprint("n", i)
		errs := both(func() error { return w.Store(w.ctx, creation(name, 1, 1)) }, func() error { return other.PutView(w.ctx, name, "sql") })
		_, isTable := w.view().Tables[name]
		_, isView := w.view().Views[name]
		if isTable == isView || isTable != (errs[0] == nil) || isView != (errs[1] == nil) {
			t.Fatalf("table %v, view %v: %v", isTable, isView, errs)
		}
		w.ok(other.DropView(w.ctx, name))
	}
	w.create(1, 1)
	errs := both(func() error { return w.addColumn("x") }, func() error { return other.Pause(w.ctx, "t", "") })
	w.ok(errors.Join(errs[:]...))
	if last := w.view().GenerationOf("t").LastStep(); last.Number != 2 || !last.Paused || !strings.Contains(string(last.Schema), `"x"`) || last.At == nil {
		t.Errorf("the last step is %+v", last)
	}
}

func TestChangesAreRefusedByNameWithoutEtcd(t *testing.T) {
	w := newWorld(t)
	w.refused(w.PutView(w.ctx, "v", strings.Repeat("x", 2<<20)), refusal.ErrInvalid, "too large for etcd")
	w.client.Cut()
	ctx, cancel := context.WithTimeout(w.ctx, 20*time.Millisecond)
	defer cancel()
	w.refused(w.Store(ctx, creation("t", 1, 1)), refusal.ErrUnavailable, "nothing was changed: etcd does not answer")
}

func TestNewColumnsReachTheAskersStepAndAllAfterIt(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(1, 2))
	g := w.create(1, 1)
	w.ok(w.Pause(w.ctx, "t", ""))
	w.ok(w.addColumn("declared"))
	w.ok(w.StartRebuild(w.ctx, "t", true))
	columns := func(step *state.Step) (text string) {
		for _, c := range must(define.Parse("t", step.Schema, step.Config)).Columns {
			text += fmt.Sprint(c.Name, ":", c.Type, " ")
		}
		return text
	}
	long := must(define.Stored("t", w.view().Catalog())).Columns[1].Type
	var v *registry.View
	for i := range 2 { // as two replicas would
		w.ok(w.AddColumns(w.ctx, g.ID, 1, []infer.Field{{Name: "DECLARED", Type: long}, {Name: "fresh", Type: long}, {Name: "__key", Type: long}}))
		if i > 0 && w.view().Revision != v.Revision {
			t.Error("asking again has changed something")
		}
		v = w.view()
	}
	g, next := v.GenerationOf("t"), v.Generations[v.Tables["t"].Rebuild.Generation]
	want := "declared:STRING fresh:LONG id:LONG "
	for _, step := range []*state.Step{g.Step(1), g.Step(2), next.LastStep(), {Schema: v.Schemas["t"], Config: v.Tables["t"].Config}} {
		if got := columns(step); got != want {
			t.Errorf("step %d has %s", step.Number, got)
		}
	}
	if got := columns(g.Step(0)); got != "id:LONG " {
		t.Errorf("the step before has %s", got)
	}
}

func TestOneSchemaChangesBothHalvesOfAHybridTable(t *testing.T) {
	w := newWorld(t)
	w.server("a", offsets(1, 2))
	columns := func(more string) *schema.Schema {
		return must(schema.ParseSchema([]byte(`{"schemaName":"t","dimensionFieldSpecs":[` + more + `],
			"dateTimeFieldSpecs":[{"name":"ts","dataType":"LONG","format":"1:MILLISECONDS:EPOCH","granularity":"1:MILLISECONDS"}]}`)))
	}
	half := func(kind string) *schema.Table {
		return must(schema.ParseTable([]byte(`{"tableName":"t","tableType":"` + kind + `","segmentsConfig":{"timeColumnName":"ts"}}`)))
	}
	w.ok(w.Store(w.ctx, define.CreateConfigs(define.Configs{Schema: columns(""), Tables: []*schema.Table{half("REALTIME"), half("OFFLINE")}})))
	w.ok(w.Store(w.ctx, define.PutSchema(columns(`{"name":"x","dataType":"INT"}`), define.PutOptions{Replace: true})))
	for _, name := range []string{"t", "t_OFFLINE"} {
		if last := w.view().GenerationOf(name).LastStep(); last.At == nil || !strings.Contains(string(last.Schema), `"x"`) {
			t.Errorf("%s: %+v", name, last)
		}
	}
	w.refused(w.Pause(w.ctx, "t", ""), refusal.ErrInvalid, "reads no stream")
	w.refused(w.Resume(w.ctx, "t", nil), refusal.ErrInvalid, "reads no stream")
	w.refused(w.StartRebuild(w.ctx, "t", false), refusal.ErrConflict, "without force=true: it reads no stream")
}
