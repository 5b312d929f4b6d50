package client

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Notes is what the server noticed in a config that it accepted.
type Notes struct {
	Unrecognized map[string]json.RawMessage `json:"unrecognizedProperties"`
	Warnings     []string                   `json:"warnings"`
}

// Lines returns a sentence for each note.
func (n Notes) Lines() (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(n.Unrecognized)) {
		lines = append(lines, "the key "+key+" is not recognized, and has no effect")
	}
	return append(lines, n.Warnings...)
}

func (c Config) collection() string {
	if c.Kind == Schema {
		return "/schemas"
	}
	return "/tables"
}

func (c Config) path() string { return c.collection() + "/" + url.PathEscape(c.Name) }

// Create stores a new schema or table. One that exists is an Error with status 409.
func (c *Client) Create(ctx context.Context, config Config) (Notes, error) {
	return call[Notes](ctx, c, http.MethodPost, config.collection()+"?override=false", config.JSON)
}

// Put creates a schema or a table, or else updates it. With force a schema may lose columns.
func (c *Client) Put(ctx context.Context, config Config, force bool) (notes Notes, created bool, err error) {
	notes, conflict := c.Create(ctx, config)
	if !HasStatus(conflict, http.StatusConflict) {
		return notes, conflict == nil, conflict
	}
	notes, err = call[Notes](ctx, c, http.MethodPut, fmt.Sprintf("%s?force=%t", config.path(), force), config.JSON)
	if HasStatus(err, http.StatusNotFound) {
		err = conflict // with another name, such as one in another letter case
	}
	return notes, false, err
}

// Validate checks a config and stores nothing. A table's schema must be stored.
func (c *Client) Validate(ctx context.Context, config Config) (Notes, error) {
	return call[Notes](ctx, c, http.MethodPost, config.collection()+"/validate", config.JSON)
}

// ValidateWith checks a table config against a schema that need not be stored. The notes are the table's alone.
func (c *Client) ValidateWith(ctx context.Context, schema, table Config) (Notes, error) {
	member := "offline"
	if strings.HasSuffix(table.Name, realtimeSuffix) {
		member = "realtime"
	}
	body, err := json.Marshal(map[string]json.RawMessage{"tableName": membersOf(schema.JSON)["schemaName"], "schema": schema.JSON, member: table.JSON})
	if err != nil {
		return Notes{}, err
	}
	both, err := call[Notes](ctx, c, http.MethodPost, "/tableConfigs/validate", body)
	notes := Notes{Unrecognized: map[string]json.RawMessage{}}
	for pointer, value := range both.Unrecognized {
		if pointer, found := strings.CutPrefix(pointer, "/"+member); found {
			notes.Unrecognized[pointer] = value
		}
	}
	for _, warning := range both.Warnings {
		if warning, found := strings.CutPrefix(warning, member+": "); found {
			notes.Warnings = append(notes.Warnings, warning)
		}
	}
	return notes, err
}

// Get returns the server's answer about the schema or table of a config's name.
func (c *Client) Get(ctx context.Context, config Config) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, http.MethodGet, config.path(), nil)
}

// Delete removes the schema or table of a config's name.
func (c *Client) Delete(ctx context.Context, config Config) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, config.path(), nil)
	return err
}

func tablePath(table string) string { return "/tables/" + url.PathEscape(table) }

// Tables returns the names of the tables.
func (c *Client) Tables(ctx context.Context) ([]string, error) {
	answer, err := call[struct{ Tables []string }](ctx, c, http.MethodGet, "/tables?views=false", nil)
	return answer.Tables, err
}

// A Preview is what a table would hold after the first messages of its topic.
type Preview struct {
	Messages int
	Columns  []struct{ Name, Type string }
	Rows     [][]json.RawMessage
	Rejected struct {
		Total    int
		Messages []Rejection
	}
}

// Preview tries a table config on real messages, and stores nothing. A nil schema stands for the stored one.
func (c *Client) Preview(ctx context.Context, schema, table json.RawMessage, messages int) (Preview, error) {
	body, err := json.Marshal(struct {
		Schema json.RawMessage `json:"schema,omitempty"`
		Table  json.RawMessage `json:"table"`
	}{schema, table})
	if err != nil {
		return Preview{}, err
	}
	return call[Preview](ctx, c, http.MethodPost, fmt.Sprintf("/tables/preview?messages=%d", messages), body)
}
