package quickstart

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/gamay-db/gamay/examples"
)

// exampleBroker is the address that the files in examples name.
const exampleBroker = "localhost:9092"

// CreateTables posts the example schemas and table configs to a server, and waits until the tables hold what
// the shop has written so far.
func (d *Demo) CreateTables(ctx context.Context, api http.Handler) error {
	for _, table := range relations {
		if err := d.postExample(ctx, api, "/schemas", table.name+"-schema.json"); err != nil {
			return err
		}
		if err := d.postExample(ctx, api, "/tables", table.name+"-table.json"); err != nil {
			return err
		}
	}
	for _, table := range relations {
		if _, err := queryCaughtUp(ctx, api, "SELECT count(*) FROM "+table.name); err != nil {
			return fmt.Errorf("wait for table %s: %w", table.name, err)
		}
	}
	return nil
}

// CreateViews makes the example materialized views on a server that has the tables, each of one shard.
func CreateViews(ctx context.Context, api http.Handler) error {
	for _, name := range []string{"customer-totals.sql", "customer-orders.sql"} {
		statement, err := examples.Files.ReadFile(name)
		if err != nil {
			return err
		}
		if _, err := queryCaughtUp(ctx, api, string(statement)); err != nil {
			return fmt.Errorf("run examples/%s: %w", name, err)
		}
	}
	return nil
}

func (d *Demo) postExample(ctx context.Context, api http.Handler, path, name string) error {
	config, err := examples.Files.ReadFile(name)
	if err != nil {
		return err
	}
	if _, err := post(ctx, api, path, bytes.ReplaceAll(config, []byte(exampleBroker), []byte(d.Broker()))); err != nil {
		return fmt.Errorf("post examples/%s: %w", name, err)
	}
	return nil
}

// queryCaughtUp returns the rows of a query that runs once its table holds everything in its topic.
func queryCaughtUp(ctx context.Context, api http.Handler, sql string) ([][]json.RawMessage, error) {
	request, err := json.Marshal(map[string]string{"sql": sql, "queryOptions": "waitForSource=true;timeoutMs=60000"})
	if err != nil {
		return nil, err
	}
	body, err := post(ctx, api, "/query/sql", request)
	if err != nil {
		return nil, err
	}
	var answer struct {
		ResultTable struct{ Rows [][]json.RawMessage }
		Exceptions  []struct{ Message string }
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return nil, fmt.Errorf("read the answer to %s: %w", sql, err)
	}
	if len(answer.Exceptions) > 0 {
		return nil, fmt.Errorf("%s: %s", sql, answer.Exceptions[0].Message)
	}
	return answer.ResultTable.Rows, nil
}

// post calls the server in this process, so that its TLS and its credentials are not in the way.
func post(ctx context.Context, api http.Handler, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	answer := recording{header: http.Header{}, status: http.StatusOK}
	api.ServeHTTP(&answer, request)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if answer.status != http.StatusOK {
		return nil, fmt.Errorf("status %d: %s", answer.status, bytes.TrimSpace(answer.Bytes()))
	}
	return answer.Bytes(), nil
}

type recording struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recording) Header() http.Header    { return r.header }
func (r *recording) WriteHeader(status int) { r.status = status }
