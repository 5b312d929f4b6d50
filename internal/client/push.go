package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/gamay-db/gamay/schema"
)

func tablePath(table string) string { return "/tables/" + url.PathEscape(table) }

// Definition returns how a table reads its messages: its columns, transforms, filter and nesting. The rest of its config
// is left out, since that may need the server's secrets.
func (c *Client) Definition(ctx context.Context, table string) (*schema.Definition, error) {
	type reading struct {
		Name      string `json:"tableName"`
		Type      string `json:"tableType"`
		Ingestion struct {
			Transforms json.RawMessage `json:"transformConfigs,omitempty"`
			Filter     json.RawMessage `json:"filterConfig,omitempty"`
			Nesting    json.RawMessage `json:"complexTypeConfig,omitempty"`
			Debezium   json.RawMessage `json:"debeziumConfig,omitempty"`
		} `json:"ingestionConfig"`
	}
	halves, err := call[struct{ Realtime, Offline *reading }](ctx, c, http.MethodGet, tablePath(table), nil)
	if err != nil {
		return nil, err
	}
	config, err := json.Marshal(cmp.Or(halves.Realtime, halves.Offline))
	if err != nil {
		return nil, err
	}
	return c.define(ctx, table, config)
}

// define resolves a config against a table's schema.
func (c *Client) define(ctx context.Context, table string, config []byte) (*schema.Definition, error) {
	columns, err := call[json.RawMessage](ctx, c, http.MethodGet, tablePath(table)+"/schema", nil)
	if err != nil {
		return nil, err
	}
	def, err := schema.Define(string(columns), string(config))
	if err != nil {
		return nil, fmt.Errorf("cannot read the definition of %s; is the server newer than this command? %w", table, err)
	}
	return def, nil
}

// PushOptions are the parameters of POST /ingest/{table}.
type PushOptions struct{ Backfill, Recent bool }

// Push sends JSON Lines, and returns once they are durable and visible.
func (c *Client) Push(ctx context.Context, table string, lines []byte, o PushOptions) (Counts, error) {
	path := fmt.Sprintf("/ingest/%s?backfill=%t&recent=%t", url.PathEscape(table), o.Backfill, o.Recent)
	return call[Counts](ctx, c, http.MethodPost, path, lines)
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
