package client

import (
	"context"
	"fmt"
	"net/http"
)

// A Rebuild is how far a table's latest rebuild has come.
type Rebuild struct {
	State     string // one of the constants below, or NONE
	Rows, Lag int64
	Error     string
}

// The states of a Rebuild.
const (
	Running = "RUNNING"
	Done    = "DONE"
	Failed  = "FAILED"
)

func rebuildPath(table string) string { return tablePath(table) + "/rebuild" }

// StartRebuild returns once the rebuild has begun.
func (c *Client) StartRebuild(ctx context.Context, table string, force bool) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, fmt.Sprintf("%s?force=%t", rebuildPath(table), force), nil)
	return err
}

// Rebuild returns the state of a table's latest rebuild.
func (c *Client) Rebuild(ctx context.Context, table string) (Rebuild, error) {
	return call[Rebuild](ctx, c, http.MethodGet, rebuildPath(table), nil)
}

// CancelRebuild ends a running rebuild, and leaves the table as it was.
func (c *Client) CancelRebuild(ctx context.Context, table string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, rebuildPath(table), nil)
	return err
}
