package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// StartRebuild begins to fill a new generation from the start of a table's topic, with as many shards as its config
// now asks for. The controller swaps it in once it has caught up. Without force it refuses where the topic cannot give
// the table's rows back.
func (c *Control) StartRebuild(ctx context.Context, name string, force bool) error {
	if !force {
		if err := c.checkRebuild(ctx, name); err != nil {
			return err
		}
	}
	_, err := c.editTable(ctx, name, func(e *tableEdit) error {
		if e.next != nil {
			return service.ErrRebuilding(name)
		}
		def, err := define.ForRebuild(name, e.view.Catalog())
		if err != nil {
			return err
		}
		e.next = newGeneration(e.view, e.view.Catalog(), def, true)
		e.table.Rebuild = state.Rebuild{Generation: e.next.ID, Force: force}
		return nil
	})
	if err == nil {
		c.log.Info("rebuilding table", "table", name, "force", force)
	}
	return err
}

func (c *Control) checkRebuild(ctx context.Context, name string) error {
	v, err := c.tableView(ctx, name)
	if err != nil {
		return err
	}
	def, err := define.ForRebuild(name, v.Catalog())
	if err != nil {
		return err
	}
	g := v.GenerationOf(name)
	if err = define.CheckTopicIsWhole(ctx, def, c.config.Ingest); err == nil {
		err = define.CheckNeverMoved([]table.Cursor{{Last: upsert.Position{Epoch: uint32(g.Repositioned)}}})
	}
	if err == nil && def.Upsert != nil {
		err = c.checkNothingPushed(ctx, g)
	}
	if err != nil {
		return define.RebuildNeedsForce(name, err)
	}
	return nil
}

// checkNothingPushed asks a replica only if it must, since a table may be rebuilt because none works.
func (c *Control) checkNothingPushed(ctx context.Context, g *state.Generation) error {
	switch pushed, err := c.pushEnd(ctx, g.ID); {
	case err != nil:
		return fmt.Errorf("it is not known whether it holds pushed rows: %w", err)
	case pushed == 0:
		return nil
	}
	return c.config.CheckNothingPushed(ctx, g.Table)
}

// CancelRebuild ends a table's running rebuild.
func (c *Control) CancelRebuild(ctx context.Context, name string) error {
	err := c.changeTable(ctx, name, func(e *tableEdit) error {
		if e.next == nil {
			return service.ErrNotRebuilding(name)
		}
		e.endRebuild(errors.New("the rebuild was cancelled"))
		return nil
	})
	if err == nil {
		c.log.Info("cancelled a rebuild", "table", name)
	}
	return err
}

// RebuildStatus returns how a table's latest rebuild stands, and the generation whose rows and lag belong in that.
// The generation is empty if there is none to ask.
func RebuildStatus(v *registry.View, name string) (status service.RebuildStatus, generation string) {
	switch rebuild := v.Tables[name].Rebuild; {
	case rebuild.IsRunning():
		status.State = service.RebuildRunning
		if warnings := Warnings(v, rebuild.Generation); len(warnings) > 0 {
			status.Problem = warnings[0]
		}
		if v.Controller.Term == 0 {
			status.Problem = "no member with the controller role is running, and only one of those can finish a rebuild"
		}
		return status, rebuild.Generation
	case rebuild.Done:
		return service.RebuildStatus{State: service.RebuildDone}, v.Tables[name].Generation
	case rebuild.Failure != "":
		return service.RebuildStatus{State: service.RebuildFailed, Problem: rebuild.Failure}, ""
	}
	return service.RebuildStatus{State: service.RebuildNone}, ""
}
