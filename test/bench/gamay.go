package main

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

const pushBytes = 32 << 20

type gamayServer struct{ *gamay.Server }

func startGamay(ctx context.Context, binary, dir string) (gamayServer, error) {
	server, err := gamay.Start(ctx, gamay.Command{
		Binary: binary,
		Args:   []string{"serve", "--data-dir", dir},
		Env:    []string{fmt.Sprintf("GOMAXPROCS=%d", threads)},
	})
	return gamayServer{server}, err
}

// load fills the shop's tables, and returns the time that the orders took.
func (g gamayServer) load(ctx context.Context, h *history) (time.Duration, error) {
	if _, err := pushAll(ctx, g, "products", productsSchema, catalogue); err != nil {
		return 0, err
	}
	if _, err := pushAll(ctx, g, "customers", customersSchema, h.customerChanges()); err != nil {
		return 0, err
	}
	return pushAll(ctx, g, "orders", ordersSchema, h.changes())
}

// pushAll creates a table, pushes every change and seals it. The time it returns leaves out the making of the messages.
func pushAll[R record](ctx context.Context, g gamayServer, table, schema string, changes iter.Seq[R]) (time.Duration, error) {
	if err := g.CreateTable(ctx, schema, fmt.Sprintf(upsertTable, table)); err != nil {
		return 0, err
	}
	var spent time.Duration
	var lines []byte
	push := func() error {
		start := time.Now()
		rejected, err := g.Push(ctx, table, lines)
		spent += time.Since(start)
		if err == nil && rejected > 0 {
			err = fmt.Errorf("%d %s were rejected", rejected, table)
		}
		lines = lines[:0]
		return err
	}
	for change := range changes {
		if len(lines) >= pushBytes {
			if err := push(); err != nil {
				return 0, err
			}
		}
		lines = change.appendJSON(lines)
	}
	if err := push(); err != nil {
		return 0, err
	}
	start := time.Now()
	_, err := g.Post(ctx, "/tables/"+table+"/forceCommit", nil)
	return spent + time.Since(start), err
}

func (g gamayServer) run(ctx context.Context, sql string) (answer, error) {
	result, err := g.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	rows := make(answer, len(result.Rows))
	for i, row := range result.Rows {
		rows[i] = make([]cell, len(row))
		for j, raw := range row {
			if rows[i][j], err = gamayCell(result.DataSchema.ColumnDataTypes[j], raw); err != nil {
				return nil, fmt.Errorf("column %s: %w", result.DataSchema.ColumnNames[j], err)
			}
		}
	}
	return rows, nil
}

func gamayCell(dataType string, raw json.RawMessage) (cell, error) {
	var c cell
	if string(raw) == "null" {
		return c, nil
	}
	var err error
	switch dataType {
	case "INT", "LONG":
		c.kind, err = integer, json.Unmarshal(raw, &c.integer)
	case "DOUBLE":
		c.kind, err = double, json.Unmarshal(raw, &c.double)
	case "STRING":
		c.kind, err = text, json.Unmarshal(raw, &c.text)
	case "TIMESTAMP":
		var at time.Time
		at, err = time.Parse(`"`+time.DateTime+`"`, string(raw))
		c = timeCell(at)
	default:
		err = fmt.Errorf("type %s is not compared", dataType)
	}
	return c, err
}
