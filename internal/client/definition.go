package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/gamay-db/gamay/internal/schema"
)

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

type members = map[string]json.RawMessage

// wholeDefinition has all of a table's settings, but of its source only the name, since the rest may need the server's
// secrets.
func (c *Client) wholeDefinition(ctx context.Context, table string) (*schema.Definition, error) {
	halves, err := call[struct{ Realtime, Offline *members }](ctx, c, http.MethodGet, tablePath(table), nil)
	if err != nil {
		return nil, err
	}
	config := *cmp.Or(halves.Realtime, halves.Offline, &members{})
	take(config, "tableIndexConfig", "streamConfigs")
	take(config, "ingestionConfig", "streamIngestionConfig")
	mirror := take(config, "ingestionConfig", "postgresConfig")
	text, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	def, err := c.define(ctx, table, text)
	if err != nil {
		return nil, err
	}
	var source *struct{ Schema, Table string }
	if json.Unmarshal(mirror, &source) == nil && source != nil {
		def.Postgres = &schema.Postgres{Schema: cmp.Or(source.Schema, "public"), Table: source.Table}
	}
	status, err := call[struct{ Topic string }](ctx, c, http.MethodGet, tablePath(table)+"/status", nil)
	if status.Topic != "" {
		def.Stream = &schema.Stream{Topic: status.Topic}
	}
	return def, err
}

// take removes a member from one section of a config, and returns it.
func take(config members, section, name string) json.RawMessage {
	var inner members
	if json.Unmarshal(config[section], &inner) != nil {
		return nil
	}
	taken := inner[name]
	delete(inner, name)
	config[section], _ = json.Marshal(inner) // it has just been read
	return taken
}
