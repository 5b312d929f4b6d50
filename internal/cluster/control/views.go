package control

import (
	"context"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/define"
)

// PutView stores a view whose query a broker has checked.
func (c *Control) PutView(ctx context.Context, name, statement string) error {
	_, err := c.update(ctx, func(v *registry.View, w *registry.Writes) error {
		w.PutView(name, catalog.View{Statement: statement})
		return define.CheckView(v.Catalog(), name)
	})
	if err == nil {
		c.log.Info("stored view", "view", name)
	}
	return err
}

// DropView removes the view of exactly this name, if there is one.
func (c *Control) DropView(ctx context.Context, name string) error {
	_, err := c.update(ctx, func(_ *registry.View, w *registry.Writes) error {
		w.DeleteView(name)
		return nil
	})
	if err == nil {
		c.log.Info("dropped view", "view", name)
	}
	return err
}
