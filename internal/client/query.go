package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

// A Column is one of an answer's.
type Column struct{ Name, Type string }

// A RowSink takes an answer as it arrives: its columns once, and then each row, which is lent for the call.
type RowSink interface {
	Begin(columns []Column) error
	Row(cells []json.RawMessage) error
}

// A QueryError is the server's reason for failing a statement.
type QueryError struct{ Message string }

func (e *QueryError) Error() string { return e.Message }

var errNoAnswer = errors.New("the answer is not in the form of a query's")

// Query runs one statement, which stops in the server when ctx ends. options is as in "a=1;b=2".
func (c *Client) Query(ctx context.Context, sql, options string, sink RowSink) error {
	const path = "/query/sql"
	request, err := json.Marshal(map[string]string{"sql": sql, "queryOptions": options})
	if err != nil {
		return err
	}
	reply, err := c.Stream(ctx, http.MethodPost, path, bytes.NewReader(request))
	if err != nil {
		return err
	}
	defer reply.Close()
	err = (&answerReader{in: json.NewDecoder(reply), sink: sink}).read()
	if errors.Is(err, errNoAnswer) || errors.Is(err, io.EOF) || errors.As(err, new(*json.SyntaxError)) {
		return c.stranger("200 OK", http.MethodPost, path)
	}
	return err
}

type answerReader struct {
	in    *json.Decoder
	sink  RowSink
	width int // 0 until the columns are known
}

func (r *answerReader) read() error {
	var failures []QueryError
	err := r.members(map[string]func() error{
		"exceptions":  func() error { return r.in.Decode(&failures) },
		"resultTable": func() error { return r.members(map[string]func() error{"dataSchema": r.columns, "rows": r.rows}) },
	})
	switch {
	case err != nil:
		return err
	case len(failures) > 0:
		return &failures[0]
	case r.width == 0:
		return errNoAnswer
	}
	return nil
}

// members reads an object, and passes over the members that have no reader.
func (r *answerReader) members(readers map[string]func() error) error {
	return r.each('{', func() error {
		token, err := r.in.Token()
		if name, _ := token.(string); err != nil {
			return err
		} else if read := readers[name]; read != nil {
			return read()
		}
		return r.in.Decode(new(json.RawMessage))
	})
}

func (r *answerReader) each(open json.Delim, read func() error) error {
	token, err := r.in.Token()
	if err == nil && token != open {
		return errNoAnswer
	}
	for err == nil && r.in.More() {
		err = read()
	}
	if err == nil {
		_, err = r.in.Token()
	}
	return err
}

func (r *answerReader) columns() error {
	var schema struct{ ColumnNames, ColumnDataTypes []string }
	if err := r.in.Decode(&schema); err != nil {
		return err
	}
	if r.width = len(schema.ColumnNames); r.width == 0 || r.width != len(schema.ColumnDataTypes) {
		return errNoAnswer
	}
	columns := make([]Column, r.width)
	for i := range columns {
		columns[i] = Column{schema.ColumnNames[i], schema.ColumnDataTypes[i]}
	}
	return r.sink.Begin(columns)
}

func (r *answerReader) rows() error {
	var cells []json.RawMessage
	return r.each('[', func() error {
		if err := r.in.Decode(&cells); err != nil {
			return err
		}
		if r.width == 0 || len(cells) != r.width {
			return errNoAnswer
		}
		return r.sink.Row(cells)
	})
}
