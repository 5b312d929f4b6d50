package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
)

// duckDBLoad reads the files of finalRows. A VARIANT is stored as a column for each path.
const duckDBLoad = `
	CREATE MACRO tsv(file, types) AS TABLE FROM read_csv(getvariable('folder') || '/' || file, columns = types,
		delim = '\t', quote = '', escape = '', header = false, nullstr = 'null', auto_detect = false);
	CREATE TABLE orders AS SELECT * REPLACE (epoch_ms(created_at) AS created_at, attributes::VARIANT AS attributes)
	FROM tsv('orders.tsv', {
		id: 'BIGINT', customer_id: 'INTEGER', product_id: 'INTEGER', status: 'VARCHAR', country: 'VARCHAR', channel: 'VARCHAR',
		quantity: 'INTEGER', amount: 'DOUBLE', discount: 'DOUBLE', created_at: 'BIGINT', note: 'VARCHAR', reference: 'VARCHAR',
		attributes: 'JSON', version: 'INTEGER', deleted: 'BOOLEAN'});
	CREATE TABLE customers AS SELECT * REPLACE (epoch_ms(signed_up_at) AS signed_up_at)
	FROM tsv('customers.tsv', {id: 'INTEGER', name: 'VARCHAR', email: 'VARCHAR', country: 'VARCHAR', tier: 'VARCHAR', signed_up_at: 'BIGINT'});
	CREATE TABLE products AS FROM tsv('products.tsv', {id: 'INTEGER', name: 'VARCHAR', category: 'VARCHAR', cost: 'DOUBLE'});
	CHECKPOINT`

const duckDBIndexes = `
	CREATE INDEX by_id ON orders (id);
	CREATE INDEX by_customer ON orders (customer_id);
	CREATE INDEX by_reference ON orders (reference);
	CHECKPOINT`

// duckDB runs in this process, on a checkpointed file of the final rows.
type duckDB struct {
	db    *sql.DB
	bytes int64 // of the file before its indexes were made, which would flatter Gamay
}

func (b *bench) openDuckDB(ctx context.Context) (_ *duckDB, err error) {
	d := &duckDB{}
	open := func(dir string) (err error) {
		d.db, err = sql.Open("duckdb", fmt.Sprintf("%s?threads=%d&autoinstall_known_extensions=false&storage_compatibility_version=latest",
			filepath.Join(dir, "shop.duckdb"), threads))
		return err
	}
	dir, err := b.stored("duckdb", &d.bytes, func(dir string) (err error) {
		rows, err := b.finalRows()
		if err != nil {
			return err
		}
		if err := open(dir); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, d.close()) }()
		if _, err := d.db.ExecContext(ctx, "SET VARIABLE folder = "+sqlText(rows)+";"+duckDBLoad); err != nil {
			return err
		}
		file, err := os.Stat(filepath.Join(dir, "shop.duckdb"))
		if err != nil {
			return err
		}
		d.bytes = file.Size()
		_, err = d.db.ExecContext(ctx, duckDBIndexes)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d, open(dir)
}

func (d *duckDB) close() error { return d.db.Close() }

func (d *duckDB) run(ctx context.Context, query string) (outcome, error) {
	query = duckDBSpelling.Replace(query)
	return timed(os.Getpid(), func() (answer, error) { return d.answer(ctx, query) })
}

func (d *duckDB) answer(ctx context.Context, query string) (answer, error) {
	result, err := d.db.QueryContext(ctx, query)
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
