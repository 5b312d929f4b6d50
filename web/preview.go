package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/gamay-db/gamay/broker"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/schema"
)

const mostPreviewMessages = 10_000

type previewRequest struct {
	Schema json.RawMessage `json:"schema"`
	Table  json.RawMessage `json:"table"`
}

type previewReply struct {
	Messages int             `json:"messages"`
	Columns  []columnReply   `json:"columns"`
	Rows     json.RawMessage `json:"rows"`
	Rejected rejectedReply   `json:"rejected"`
	Warnings []string        `json:"warnings"`
}

type columnReply struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (a *api) preview(w http.ResponseWriter, r *http.Request) error {
	const shape = `{"schema": {...}, "table": {...}}, without the schema if it is stored`
	asked := cmp.Or(r.URL.Query().Get("messages"), "100")
	messages, err := strconv.Atoi(asked)
	if err != nil || messages < 1 || messages > mostPreviewMessages {
		return refuse(http.StatusBadRequest, "messages: expected a whole number from 1 to %d, found %s", mostPreviewMessages, vector.Excerpt(asked))
	}
	given, err := readParts[previewRequest](r, a.limits.ConfigBody, shape)
	if err != nil {
		return err
	}
	if !isGiven(given.Table) {
		return refuse(http.StatusBadRequest, "The request has no table config; expected %s", shape)
	}
	var columns *schema.Schema
	var notes notesReply
	if isGiven(given.Schema) {
		if columns, err = parseSchema(r, given.Schema); err != nil {
			return err
		}
		notes.add("schema", columns.Notes())
	}
	config, err := parseTable(r, given.Table)
	if err != nil {
		return err
	}
	notes.add("table", config.Notes())
	reply := previewReply{Warnings: append([]string{}, notes.Warnings...)}
	for _, pointer := range slices.Sorted(maps.Keys(notes.Unrecognized)) {
		reply.Warnings = append(reply.Warnings, pointer+" is not recognized")
	}
	err = a.server.Preview(r.Context(), columns, config, messages, func(p *server.Preview) (err error) {
		reply.Messages, reply.Rejected = p.Messages, rejectedIn(p.Snapshot)
		for _, column := range p.Snapshot.Definition.Columns {
			reply.Columns = append(reply.Columns, columnReply{column.Name, column.Type.String()})
		}
		reply.Rows, err = a.rowsOf(r.Context(), p)
		return err
	})
	if err != nil {
		return err
	}
	return answer(w, reply)
}

// rowsOf asks a broker for the rows, so that they look exactly as a query would show them.
func (a *api) rowsOf(ctx context.Context, p *server.Preview) (json.RawMessage, error) {
	result := broker.New(p, nil, broker.Settings{}, a.log).Query(ctx, broker.Request{SQL: `SELECT * FROM "` + p.TableNames()[0] + `"`})
	defer result.Release()
	var text bytes.Buffer
	if _, err := result.WriteTo(&text); err != nil {
		return nil, err
	}
	var response struct {
		Table struct {
			Rows json.RawMessage `json:"rows"`
		} `json:"resultTable"`
		Exceptions json.RawMessage `json:"exceptions"`
	}
	if err := json.Unmarshal(text.Bytes(), &response); err != nil {
		return nil, err
	}
	if response.Table.Rows == nil {
		return nil, fmt.Errorf("cannot read the rows of the preview: %s", response.Exceptions)
	}
	return response.Table.Rows, nil
}
