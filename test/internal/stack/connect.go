package stack

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
)

// Connect is one Kafka Connect worker in distributed mode, so its connectors outlive a kill. It stores their offsets
// only at a Checkpoint: after a kill they send again all that came since, which makes a replay certain.
type Connect struct {
	*program
	url string
}

func (s *Stack) startConnect(ctx context.Context) error {
	p, err := s.add("connect", false)
	if err != nil {
		return err
	}
	c := &Connect{program: p, url: "http://" + freeAddress()}
	const converter = "org.apache.kafka.connect.json.JsonConverter"
	settings := Settings{
		"bootstrap.servers": s.Kafka.Address, "listeners": c.url, "group.id": "connect",
		"plugin.path": filepath.Join(s.jars, "plugins"), "plugin.discovery": "service_load",
		"key.converter": converter, "value.converter": converter,
		"producer.max.request.size": strconv.Itoa(MaxMessage), "offset.flush.interval.ms": "86400000",
		"task.shutdown.graceful.timeout.ms": "60000", "offset.flush.timeout.ms": "60000",
		// A restarted worker waits this long for the killed one to be given up.
		"session.timeout.ms": "10000", "scheduled.rebalance.max.delay.ms": "0",
		"offset.storage.partitions": "1", "status.storage.partitions": "1",
	}
	for _, store := range []string{"config", "offset", "status"} {
		settings[store+".storage.topic"], settings[store+".storage.replication.factor"] = "connect-"+store, "1"
	}
	if err := settings.write(p.path("worker.properties")); err != nil {
		return err
	}
	p.args = s.java("org.apache.kafka.connect.cli.ConnectDistributed", "worker.properties")
	p.ready = func(ctx context.Context) error {
		_, err := c.call(ctx, http.MethodGet, "/health", nil)
		return err
	}
	s.Connect = c
	return p.Start(ctx)
}

// Create adds a connector. It starts in the background.
func (c *Connect) Create(ctx context.Context, name string, settings Settings) error {
	body, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	return c.insist(ctx, http.MethodPut, "/connectors/"+name+"/config", body)
}

// Delete removes a connector.
func (c *Connect) Delete(ctx context.Context, name string) error {
	return c.insist(ctx, http.MethodDelete, "/connectors/"+name, nil)
}

// Checkpoint has a connector store its offset, by restarting its task.
func (c *Connect) Checkpoint(ctx context.Context, name string) error {
	if err := c.insist(ctx, http.MethodPost, "/connectors/"+name+"/tasks/0/restart", nil); err != nil {
		return err
	}
	return c.Await(ctx, name, func(ctx context.Context) error {
		body, err := c.call(ctx, http.MethodGet, "/connectors/"+name+"/offsets", nil)
		if err == nil && !bytes.Contains(body, []byte(`"offset":`)) {
			err = fmt.Errorf("connector %s has stored no offset: %s", name, body)
		}
		return err
	})
}

// Await waits for a condition that a connector brings about, and gives up if that connector fails.
func (c *Connect) Await(ctx context.Context, name string, check func(context.Context) error) error {
	return c.await(ctx, func(ctx context.Context) error {
		type state struct{ State, Trace string }
		var status struct {
			Connector state
			Tasks     []state
		}
		if body, err := c.call(ctx, http.MethodGet, "/connectors/"+name+"/status", nil); err == nil && json.Unmarshal(body, &status) == nil {
			for _, part := range append(status.Tasks, status.Connector) {
				if part.State == "FAILED" {
					return Final(fmt.Errorf("connector %s failed: %s", name, part.Trace))
				}
			}
		}
		return check(ctx)
	})
}

// insist repeats a request that the worker turns away while it rebalances.
func (c *Connect) insist(ctx context.Context, method, path string, body []byte) error {
	return c.await(ctx, func(ctx context.Context) error {
		_, err := c.call(ctx, method, path, body)
		return err
	})
}

func (c *Connect) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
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
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	if response.StatusCode == http.StatusBadRequest {
		err = Final(err)
	}
	return answer, err
}
