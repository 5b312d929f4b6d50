package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// PushOptions are the parameters of POST /ingest/{table}.
type PushOptions struct{ Backfill, Recent bool }

// Push sends JSON Lines, and returns once they are durable and visible.
func (c *Client) Push(ctx context.Context, table string, lines []byte, o PushOptions) (Counts, error) {
	path := fmt.Sprintf("/ingest/%s?backfill=%t&recent=%t", url.PathEscape(table), o.Backfill, o.Recent)
	return call[Counts](ctx, c, http.MethodPost, path, lines)
}

// A Rejection is a message that did not become a row.
type Rejection struct {
	Partition     int32
	Offset        int64
	Value, Reason string
}

// Rejections is how many messages a table has rejected, and some of them.
type Rejections struct {
	Total    int64
	Messages []Rejection
}

// Rejected returns a table's latest rejections, the newest first.
func (c *Client) Rejected(ctx context.Context, table string) (Rejections, error) {
	return call[Rejections](ctx, c, http.MethodGet, tablePath(table)+"/rejected", nil)
}
