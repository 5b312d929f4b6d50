package gamay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// An Answer is the result of a query. Cells are left as JSON, so that no number is rounded.
type Answer struct {
	DataSchema struct{ ColumnNames, ColumnDataTypes []string }
	Rows       [][]json.RawMessage
}

// Status is the part of a table's status that the tests and the benchmark read.
type Status struct {
	IngestionStatus struct{ IngestionState, ErrorMessage string }
	Rows, Rejected  int64
	Partitions      []struct{ NextOffset int64 }
	Storage         struct{ DeadRows int64 }
	KeyIndex        struct{ Keys, Bytes int64 }
}

// CreateTable posts a schema and a table config.
func (s *Server) CreateTable(ctx context.Context, schema, table string) error {
	if _, err := s.Post(ctx, "/schemas", []byte(schema)); err != nil {
		return err
	}
	_, err := s.Post(ctx, "/tables", []byte(table))
	return err
}

// Push sends JSON Lines to a table, and returns how many of them it rejected.
func (s *Server) Push(ctx context.Context, table string, lines []byte) (rejected int64, err error) {
	counts, err := decode[struct{ Rejected int64 }](s.Post(ctx, "/ingest/"+table, lines))
	return counts.Rejected, err
}

// A QueryError is the server's own word on a query that failed.
type QueryError string

func (e QueryError) Error() string { return string(e) }

// Query runs SQL, with options like "waitForSource=true". A query that fails is an error.
func (s *Server) Query(ctx context.Context, sql string, options ...string) (Answer, error) {
	request, err := json.Marshal(struct {
		SQL     string `json:"sql"`
		Options string `json:"queryOptions,omitempty"`
	}{sql, strings.Join(options, ";")})
	if err != nil {
		return Answer{}, err
	}
	response, err := decode[struct {
		ResultTable Answer
		Exceptions  []struct{ Message string }
	}](s.Post(ctx, "/query/sql", request))
	if err == nil && len(response.Exceptions) > 0 {
		err = QueryError(response.Exceptions[0].Message)
	}
	return response.ResultTable, err
}

// Status returns a table's status.
func (s *Server) Status(ctx context.Context, table string) (Status, error) {
	return decode[Status](s.Get(ctx, "/tables/"+table+"/status"))
}

// Get returns the body of an answer with status 200.
func (s *Server) Get(ctx context.Context, path string) ([]byte, error) {
	return s.call(ctx, http.MethodGet, path, nil)
}

// Post sends JSON, and returns the body of an answer with status 200.
func (s *Server) Post(ctx context.Context, path string, body []byte) ([]byte, error) {
	return s.call(ctx, http.MethodPost, path, body)
}

// Put is Post with the method PUT.
func (s *Server) Put(ctx context.Context, path string, body []byte) ([]byte, error) {
	return s.call(ctx, http.MethodPut, path, body)
}

// Delete is Get with the method DELETE.
func (s *Server) Delete(ctx context.Context, path string) ([]byte, error) {
	return s.call(ctx, http.MethodDelete, path, nil)
}

func (s *Server) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer, err
}

func decode[T any](body []byte, err error) (T, error) {
	var value T
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}
