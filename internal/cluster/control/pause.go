package control

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
)

// Pause stops a table's stream until Resume, with every replica at the same offsets. Queries and pushes go on.
func (c *Control) Pause(ctx context.Context, name, comment string) error {
	err := c.changeTable(ctx, name, func(e *tableEdit) error {
		if def, err := define.Stored(name, e.view.Catalog()); err == nil && def.Stream == nil {
			return define.ErrNoStream(name)
		}
		wasPaused := e.table.Pause != nil
		if e.table.Pause = (&catalog.Pause{Since: time.Now().UTC(), Comment: comment}); !wasPaused {
			e.addStep(state.Step{})
		}
		return nil
	})
	if err == nil {
		c.log.Info("paused table", "table", name)
	}
	return err
}

// Resume lets a paused or stopped table read on. If from is not nil, the table first moves there over any gap.
func (c *Control) Resume(ctx context.Context, name string, from *ingest.From) error {
	var step state.Step
	if from != nil {
		if err := c.checkReposition(ctx, name, *from); err != nil {
			return err
		}
		step.Action, step.ToEnd = state.Reposition, *from == ingest.Largest
	}
	err := c.changeTable(ctx, name, func(e *tableEdit) error {
		def, err := define.Stored(name, e.view.Catalog())
		// A pause outlasts the removal of a stream, and a move also passes a gap in the push topic.
		needsStream := from == nil && e.table.Pause == nil || from != nil && !needsReviving(e.view, e.current)
		switch {
		case err != nil:
			return refusal.New(refusal.ErrUnavailable, "table %q is unavailable: %w", name, err)
		case def.Stream == nil && needsStream:
			return define.ErrNoStream(name)
		}
		e.table.Pause = nil
		e.addStep(step)
		return nil
	})
	if err == nil {
		c.log.Info("resumed table", "table", name, "repositioned", from != nil)
	}
	return err
}

// checkReposition refuses a move that would hold the table still until Kafka says where it leads. It also refuses to
// go to the oldest unread record of a shard that cannot say what it has read, which would be taken to be all.
func (c *Control) checkReposition(ctx context.Context, name string, from ingest.From) error {
	v, err := c.tableView(ctx, name)
	if err != nil {
		return err
	}
	for _, s := range shardsOf(v, v.Tables[name].Generation) {
		if from == ingest.Smallest && !s.any(isReady) && !s.any(isStuck) {
			return refusal.New(refusal.ErrUnavailable, "table %q stays where it was until a replica of shard %d can say where it stands", name, s.Number)
		}
	}
	if def, _ := define.Stored(name, v.Catalog()); def.Stream != nil {
		if _, err := c.surveyExisting(ctx, def.Stream); err != nil {
			return refusal.New(refusal.ErrUnavailable, "table %q stays where it was: %w", name, err)
		}
	}
	return nil
}
