package host

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/materialized"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
)

// A viewKeeper runs each materialized view whose tables all serve here. A running view reads the same open copies for
// life: if one is rebuilt or restored, the view starts anew. So it is always known whose offsets an answer stands at.
type viewKeeper struct {
	host   *Host
	set    *materialized.Set
	nudged chan struct{} // the catalog, the roster, or some replica's standing or columns have changed

	inputs      atomic.Pointer[viewInputs]
	kept        atomic.Pointer[keptViews]
	definitions map[string]*schema.Definition // of the inputs, at the last look
}

// An input is the open copy of a replica.
type input struct {
	replica *replica
	store   *table.Table
}

func (in input) serves() bool {
	now := in.replica.now.Load()
	return now.serves && now.store == in.store
}

type viewInputs map[string]input // by table

// keptViews are never changed.
type keptViews struct {
	byID     map[string]*keptView
	outdated chan struct{}
}

type keptView struct {
	*materialized.View
	name     string
	record   state.View
	inputs   []input // in the record's order
	measurer service.Measurer

	stop      context.CancelFunc
	reporting sync.WaitGroup
}

func newViewKeeper(h *Host) *viewKeeper {
	k := &viewKeeper{host: h, nudged: make(chan struct{}, 1)}
	k.set = materialized.NewSet(k, h.ViewMemory, h.Log)
	k.inputs.Store(&viewInputs{})
	k.kept.Store(&keptViews{outdated: make(chan struct{})})
	return k
}

// Views returns the materialized views that run here.
func (h *Host) Views() *materialized.Set { return h.views.set }

func (k *viewKeeper) run(life context.Context) {
	for life.Err() == nil {
		k.arrange(k.wanted(k.host.registry.View()))
		select {
		case <-k.nudged:
		case <-life.Done():
		}
	}
	k.arrange(nil)
}

// wanted returns the views that should run, by id.
func (k *viewKeeper) wanted(v *registry.View) map[string]*keptView {
	wanted, replicas := map[string]*keptView{}, k.host.roster.Load().replicas
	found := map[string]input{} // each table is looked at once, so that all views agree on it
	inputOf := func(name string) input {
		if _, known := found[name]; known {
			return found[name]
		}
		found[name] = input{}
		if g := v.GenerationOf(name); g != nil && len(g.Shards) == 1 && replicas[g.Shard(0)] != nil {
			r := replicas[g.Shard(0)]
			if now := r.now.Load(); now.serves {
				found[name] = input{r, now.store}
			}
		}
		return found[name]
	}
	for name, record := range v.Views {
		view := &keptView{name: name, record: record}
		for _, table := range record.Inputs {
			view.inputs = append(view.inputs, inputOf(table))
		}
		if record.IsMaterialized() && !slices.Contains(view.inputs, input{}) {
			wanted[record.ID] = view
		}
	}
	return wanted
}

// arrange stops the views that are not wanted as they are before any other sees its new inputs.
func (k *viewKeeper) arrange(wanted map[string]*keptView) {
	before := k.kept.Load().byID
	for id, old := range before {
		if next := wanted[id]; next != nil && slices.Equal(next.inputs, old.inputs) {
			wanted[id] = old
		} else {
			k.stop(old)
		}
	}
	inputs, definitions := viewInputs{}, map[string]*schema.Definition{}
	for _, view := range wanted {
		for _, in := range view.inputs {
			inputs[in.replica.table], definitions[in.replica.table] = in, in.store.Definition()
		}
	}
	if k.inputs.Store(&inputs); !maps.Equal(definitions, k.definitions) {
		k.definitions = definitions
		k.set.Refresh()
	}
	for id, view := range wanted {
		if view.View == nil && !k.start(view) {
			delete(wanted, id)
		}
	}
	if !maps.Equal(wanted, before) {
		close(k.kept.Swap(&keptViews{wanted, make(chan struct{})}).outdated)
	}
}

// start reports false for a statement that only a later release can read.
func (k *viewKeeper) start(view *keptView) bool {
	create := materialized.Parse(view.record.Statement)
	if create == nil {
		return false
	}
	k.set.Start(view.name, create)
	view.View = k.set.View(view.name)
	var life context.Context
	life, view.stop = context.WithCancel(context.Background())
	view.reporting.Go(func() { k.report(life, view) })
	return true
}

func (k *viewKeeper) stop(view *keptView) {
	view.stop()
	view.reporting.Wait()
	k.host.Session.Withdraw(view.record.Shard())
	k.set.Drop(view.name)
}

// report tells brokers whom to ask first, and the controller when a view's old servers are no longer needed.
func (k *viewKeeper) report(life context.Context, view *keptView) {
	for life.Err() == nil {
		now, report := view.Now(), state.Report{Phase: state.CatchingUp}
		if now.Answer != nil {
			report.Phase = state.Ready
		} else if now.Err != nil && view.isCurrent() {
			report = state.Report{Phase: state.Failed, Problem: now.Err.Error()}
		}
		k.host.Session.Report(view.record.Shard(), report)
		select {
		case <-now.Outdated:
		case <-life.Done():
		}
	}
}

// isCurrent reports false for a view that is about to be stopped for one of its inputs.
func (view *keptView) isCurrent() bool {
	return !slices.ContainsFunc(view.inputs, func(in input) bool { return !in.serves() })
}

// Find implements materialized.Tables.
func (k *viewKeeper) Find(ref *sql.TableRef) (query.Relation, error) {
	inputs := *k.inputs.Load()
	return service.ViewInputs{Tables: catalog.Names(inputs), Definition: func(name string) (*schema.Definition, bool) {
		if in, found := inputs[name]; found {
			return in.store.Definition(), true
		}
		return nil, false
	}}.Find(ref)
}

// Pin implements materialized.Tables.
func (k *viewKeeper) Pin(name string) (*table.Snapshot, error) {
	if in, found := (*k.inputs.Load())[name]; found {
		return in.store.Pin()
	}
	return nil, table.ErrClosed
}
