package quickstart

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/gamay-db/gamay/examples"
)

// exampleBroker is the address that the files in examples name.
const exampleBroker = "localhost:9092"

// CreateTables posts the example schemas and table configs to the server at url, and waits until the tables hold
// what the shop has written so far.
func (d *Demo) CreateTables(ctx context.Context, url string) error {
	for _, table := range relations {
		if err := d.postExample(ctx, url+"/schemas", table.name+"-schema.json"); err != nil {
			return err
		}
		if err := d.postExample(ctx, url+"/tables", table.name+"-table.json"); err != nil {
			return err
		}
	}
	for _, table := range relations {
		if _, err := queryCaughtUp(ctx, url, "SELECT count(*) FROM "+table.name); err != nil {
			return fmt.Errorf("wait for table %s: %w", table.name, err)
		}
	}
	return nil
}

func (d *Demo) postExample(ctx context.Context, url, name string) error {
	config, err := examples.Files.ReadFile(name)
	if err != nil {
		return err
	}
	if _, err := post(ctx, url, bytes.ReplaceAll(config, []byte(exampleBroker), []byte(d.Broker()))); err != nil {
		return fmt.Errorf("post examples/%s: %w", name, err)
	}
	return nil
}

// queryCaughtUp returns the rows of a query that runs once its table holds everything in its topic.
func queryCaughtUp(ctx context.Context, url, sql string) ([][]json.RawMessage, error) {
	request, err := json.Marshal(map[string]string{"sql": sql, "queryOptions": "waitForSource=true;timeoutMs=60000"})
	if err != nil {
		return nil, err
	}
	body, err := post(ctx, url+"/query/sql", request)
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

// client has no proxy, since the server is this process, and leaves no connection open.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func post(ctx context.Context, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(answer))
	}
	return answer, nil
}
