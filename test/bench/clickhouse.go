package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gamay-db/gamay/test/internal/child"
	"github.com/gamay-db/gamay/test/internal/usage"
)

//go:embed clickhouse.py
var clickHouseWorker string

// clickHouse runs inside a Python process, which also times it.
type clickHouse struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
}

func (b *bench) openClickHouse(ctx context.Context) (*clickHouse, error) {
	dir, err := b.stored("clickhouse", &struct{}{}, func(dir string) error {
		rows, err := b.finalRows()
		if err != nil {
			return err
		}
		changes := filepath.Join(b.scratch, "changes.tsv")
		defer os.Remove(changes)
		if err := writeTSV(changes, b.history.changes()); err != nil {
			return err
		}
		c, err := b.startClickHouse(ctx, dir, clickHouseLoad(rows, changes)...)
		if err != nil {
			return err
		}
		return c.close()
	})
	if err != nil {
		return nil, err
	}
	return b.startClickHouse(ctx, dir, "USE shop")
}

func (b *bench) startClickHouse(ctx context.Context, dir string, statements ...string) (*clickHouse, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(b.installed, "venv", "bin", "python"), "-I", "-c", clickHouseWorker, dir)
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = append(os.Environ(), "TZ=UTC"), os.Stderr, child.Tied()
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start ClickHouse, which test/bench/install.sh installs: %w", err)
	}
	c := &clickHouse{cmd, input, json.NewDecoder(output)}
	for _, statement := range append([]string{clickHouseSettings}, statements...) {
		if _, err := c.execute(statement); err != nil {
			return nil, errors.Join(err, c.close())
		}
	}
	return c, nil
}

func (c *clickHouse) close() error { return errors.Join(c.input.Close(), c.cmd.Wait()) }

// run queries the plain table of final rows.
func (c *clickHouse) run(_ context.Context, sql string) (outcome, error) {
	return c.execute(clickHouseSpelling.Replace(sql))
}

// runFinal queries the table that was given every change.
func (c *clickHouse) runFinal(ctx context.Context, sql string) (outcome, error) {
	return c.run(ctx, strings.ReplaceAll(sql, "FROM orders", "FROM changes FINAL"))
}

func (c *clickHouse) execute(statement string) (got outcome, err error) {
	var reply struct {
		Nanoseconds   time.Duration
		Result, Error string
	}
	used := usage.ProcessorTime(c.cmd.Process.Pid)
	if err := json.NewEncoder(c.input).Encode(statement); err != nil {
		return got, err
	}
	if err := c.replies.Decode(&reply); err != nil {
		return got, fmt.Errorf("read ClickHouse's reply: %w", err)
	}
	got.time, got.cpu = reply.Nanoseconds, usage.ProcessorTime(c.cmd.Process.Pid)-used
	if reply.Error != "" {
		return got, errors.New(reply.Error)
	}
	if reply.Result == "" {
		return got, nil
	}
	var result struct {
		Meta []struct{ Type string }
		Data [][]json.RawMessage
	}
	if err := json.Unmarshal([]byte(reply.Result), &result); err != nil {
		return got, err
	}
	var types []string
	for _, column := range result.Meta {
		types = append(types, pinotType(column.Type))
	}
	got.answer, err = decodeRows(result.Data, types)
	return got, err
}

// pinotType names the kind of one of ClickHouse's types, such as LowCardinality(Nullable(String)).
func pinotType(name string) string {
	for part, kind := range map[string]string{"Int": "LONG", "Float": "DOUBLE", "String": "STRING", "DateTime": "TIMESTAMP"} {
		if strings.Contains(name, part) {
			return kind
		}
	}
	return name
}
