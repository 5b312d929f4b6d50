package client

import (
	"context"
	"net/http"

	"github.com/gamay-db/gamay/internal/ingest"
)

// SourceStatus is the part of a table's status that is about its source.
type SourceStatus struct {
	Ingestion struct {
		Problem string `json:"errorMessage"`
	} `json:"ingestionStatus"`
	Paused   bool                   `json:"paused"`
	Stopped  bool                   `json:"stopped"`
	Rows     int64                  `json:"rows"`
	Postgres *ingest.PostgresStatus `json:"postgres"`
}

// SourceStatus returns how a table's source is doing.
func (c *Client) SourceStatus(ctx context.Context, table string) (SourceStatus, error) {
	return call[SourceStatus](ctx, c, http.MethodGet, tablePath(table)+"/status", nil)
}
