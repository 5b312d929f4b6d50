package control

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
)

// A tableEdit is copies of a table's records, within one update.
type tableEdit struct {
	view   *registry.View
	writes *registry.Writes

	name    string
	table   state.Table
	current *state.Generation
	next    *state.Generation // nil unless it is being rebuilt
	steps   []stepName        // that were added
}

// A stepName names a step in the cluster.
type stepName struct {
	generation string
	number     uint64
}

// edit begins to change a table that exists.
func edit(v *registry.View, w *registry.Writes, name string) *tableEdit {
	e := &tableEdit{view: v, writes: w, name: name, table: v.Tables[name], current: v.GenerationOf(name).Clone()}
	if e.table.Rebuild.IsRunning() {
		e.next = v.Generations[e.table.Rebuild.Generation].Clone()
	}
	return e
}

// editTable stores a change to a table, and returns the steps that it has added.
func (c *Control) editTable(ctx context.Context, name string, change func(*tableEdit) error) (steps []stepName, err error) {
	_, err = c.update(ctx, func(v *registry.View, w *registry.Writes) error {
		if err := define.CheckTableExists(v.Catalog(), name); err != nil {
			return err
		}
		e := edit(v, w, name)
		if err := change(e); err != nil {
			return err
		}
		steps = e.save()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return steps, nil
}

// changeTable is editTable, and then carries the steps out.
func (c *Control) changeTable(ctx context.Context, name string, change func(*tableEdit) error) error {
	steps, err := c.editTable(ctx, name, change)
	if err != nil {
		return err
	}
	return c.carryOut(ctx, steps...)
}

func (e *tableEdit) save() []stepName {
	e.writes.PutTable(e.name, e.table)
	e.writes.PutGeneration(e.current)
	if e.next != nil {
		e.writes.PutGeneration(e.next)
	}
	return e.steps
}

// addStep adds a step to the generation that queries read. Any but a handover calls off a swap that is under way,
// since it lets the generation read on.
func (e *tableEdit) addStep(step state.Step) stepName {
	step.Paused = e.table.Pause != nil || step.Action == state.Handover
	name := e.add(e.current, step)
	if e.table.Rebuild.Handover = 0; step.Action == state.Handover {
		e.table.Rebuild.Handover = name.number
	}
	return name
}

// addRebuildStep adds a step to the generation that is being filled, which no pause holds up.
func (e *tableEdit) addRebuildStep(step state.Step) stepName { return e.add(e.next, step) }

// add takes the texts of the step before, unless it is given others.
func (e *tableEdit) add(g *state.Generation, step state.Step) stepName {
	last := g.LastStep()
	if step.Number, step.Time = last.Number+1, time.Now().UTC(); step.Schema == nil {
		step.Schema, step.Config = last.Schema, last.Config
	}
	g.Steps = append(g.Steps, step)
	e.steps = append(e.steps, stepName{g.ID, step.Number})
	return stepName{g.ID, step.Number}
}

// endRebuild gives up the running rebuild, if there is one.
func (e *tableEdit) endRebuild(cause error) {
	if e.next == nil {
		return
	}
	if e.table.Rebuild.Handover != 0 {
		e.addStep(state.Step{})
	}
	e.writes.DropGeneration(e.next)
	e.next, e.table.Rebuild = nil, state.Rebuild{Failure: cause.Error()}
}

// tableView returns a current view in which a table exists, for checks that take too long to be made in an update.
func (c *Control) tableView(ctx context.Context, name string) (*registry.View, error) {
	return c.update(ctx, func(v *registry.View, _ *registry.Writes) error { return define.CheckTableExists(v.Catalog(), name) })
}
