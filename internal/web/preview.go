package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/service/explore"
)

const mostPreviewMessages = 10_000

type previewRequest struct {
	Schema json.RawMessage `json:"schema"`
	Table  json.RawMessage `json:"table"`
	Sample *string         `json:"sample"` // pasted messages, in place of the topic's
}

type previewReply struct {
	Messages int              `json:"messages"`
	Columns  []service.Column `json:"columns"`
	Rows     json.RawMessage  `json:"rows"`
	Rejected rejectedReply    `json:"rejected"`
	Warnings []string         `json:"warnings"`
}

func (a *api) preview(w http.ResponseWriter, r *http.Request) error {
	const shape = `{"schema": {...}, "table": {...}}, without the schema if it is stored`
	messages, err := countParameter(r, "messages", 100, mostPreviewMessages)
	if err != nil {
		return err
	}
	given, err := readParts[previewRequest](r, a.limits.config(), shape)
	if err != nil {
		return err
	}
	if !isGiven(given.Table) {
		return refuse(http.StatusBadRequest, "The request has no table config; expected %s", shape)
	}
	var pasted explore.Sample
	if given.Sample != nil {
		if pasted, err = splitSample(*given.Sample, messages); err != nil {
			return err
		}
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
	err = a.explorer().Preview(r.Context(), columns, config, pasted.Records, messages, func(p *explore.Preview) (err error) {
		reply.Messages, reply.Columns, reply.Rejected = p.Messages, service.ColumnsOf(p.Snapshot.Definition), describeRejections(service.RejectionsOf(p.Snapshot))
		reply.Rows, err = a.rowsOf(r.Context(), p)
		return err
	})
	if err != nil {
		return err
	}
	return answer(w, reply)
}

// rowsOf asks a broker for the rows, so that they look exactly as a query would show them.
func (a *api) rowsOf(ctx context.Context, p *explore.Preview) (json.RawMessage, error) {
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
