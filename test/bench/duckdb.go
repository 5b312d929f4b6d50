package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

type duckDB struct{ *sql.DB }

func openDuckDB(file string) (duckDB, error) {
	db, err := sql.Open("duckdb", fmt.Sprintf("%s?threads=%d&autoinstall_known_extensions=false", file, threads))
	return duckDB{db}, err
}

// load stores the final rows, in the order of their ids, and checkpoints them.
func (d duckDB) load(ctx context.Context, h *history) error {
	conn, err := d.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, duckOrders+";"+duckCustomers+";"+duckProducts); err != nil {
		return err
	}
	err = conn.Raw(func(raw any) error {
		conn := raw.(driver.Conn)
		return errors.Join(appendAll(ctx, conn, "orders", h.final()), appendAll(ctx, conn, "customers", h.finalCustomers()),
			appendAll(ctx, conn, "products", catalogue))
	})
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "CHECKPOINT")
	return err
}

func appendAll[R record](ctx context.Context, conn driver.Conn, table string, rows iter.Seq[R]) (err error) {
	appender, err := duckdb.NewAppenderFromConn(conn, "", table)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, appender.Close()) }()
	for row := range rows {
		if err := errors.Join(appender.AppendRow(row.values()...), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (d duckDB) version(ctx context.Context) (version string, err error) {
	err = d.QueryRowContext(ctx, "SELECT version()").Scan(&version)
	return version, err
}

func (d duckDB) run(ctx context.Context, query string) (answer, error) {
	result, err := d.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	columns, err := result.Columns()
	if err != nil {
		return nil, err
	}
	var rows answer
	targets := make([]any, len(columns))
	for result.Next() {
		row := make([]cell, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := result.Scan(targets...); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, result.Err()
}

// Scan makes a cell a sql.Scanner.
func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c = cell{}
	case int32:
		*c = cell{kind: integer, integer: int64(v)}
	case int64:
		*c = cell{kind: integer, integer: v}
	case *big.Int: // a sum of integers
		if !v.IsInt64() {
			return fmt.Errorf("%s does not fit 64 bits", v)
		}
		*c = cell{kind: integer, integer: v.Int64()}
	case float64:
		*c = cell{kind: double, double: v}
	case string:
		*c = cell{kind: text, text: v}
	case time.Time:
		*c = timeCell(v)
	default:
		return fmt.Errorf("type %T is not compared", value)
	}
	return nil
}
