package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// Purged is what a purge erased from one table, and what it left.
type Purged struct {
	Table      string `json:"tableName"`
	Rows       int64  `json:"erasedRows"`
	Rejections int64  `json:"erasedRejections"`
	Markers    int64  `json:"deleteMarkers"`
	KeyChanges int64  `json:"unfinishedKeyChanges"`
}

// Purge returns once a table, or each half of a hybrid one, is purged.
func (c *Client) Purge(ctx context.Context, table string, forgetDeletes bool) ([]Purged, error) {
	path := fmt.Sprintf("%s/purge?forgetDeletes=%t", tablePath(table), forgetDeletes)
	answer, err := call[struct{ Tables []Purged }](ctx, c, http.MethodPost, path, nil)
	if err == nil && len(answer.Tables) == 0 {
		err = c.stranger("200 OK", http.MethodPost, path)
	}
	return answer.Tables, err
}

// Backup returns an archive of some tables, or of everything for none, as it arrives. The caller checks and closes it.
func (c *Client) Backup(ctx context.Context, tables []string) (io.ReadCloser, error) {
	return c.Stream(ctx, http.MethodPost, withTables("/backup", tables), nil)
}

// Restored is what a restore has added.
type Restored struct {
	Rows    map[string]int64 `json:"tables"`
	Schemas []string         `json:"schemas"`
	Views   []string         `json:"views"`
}

// Restore adds some tables of an archive to the server, or everything for none.
func (c *Client) Restore(ctx context.Context, archive io.Reader, tables []string) (Restored, error) {
	path := withTables("/restore", tables)
	restored, err := upload[Restored](ctx, c, http.MethodPost, path, archive)
	if err == nil && restored.Rows == nil {
		err = c.stranger("200 OK", http.MethodPost, path)
	}
	return restored, err
}

func withTables(path string, tables []string) string {
	if len(tables) == 0 {
		return path
	}
	return path + "?" + url.Values{"table": tables}.Encode()
}
