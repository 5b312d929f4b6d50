package verify

import (
	"context"
	"fmt"
	"strings"

	"github.com/gamay-db/gamay/internal/pg"
)

// Each statement is a transaction of its own, on one core. Without the other plans, none reads more of the table than
// its keys lead to.
const sessionSetup = `SET default_transaction_read_only = on; SET statement_timeout = '1min'; SET max_parallel_workers_per_gather = 0;
	SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET application_name = 'gamay verify'`

const queryCanceled = "57014"

// A pool bounds the statements that PostgreSQL runs at once. It connects when it has to.
type pool struct {
	address pg.Address
	idle    chan *pg.Conn // a nil one is yet to be opened
	schemas []string      // where the keys' operators are, beside pg_catalog
}

func newPool(address pg.Address, size int) *pool {
	p := &pool{address: address, idle: make(chan *pg.Conn, size)}
	for range size {
		p.idle <- nil
	}
	return p
}

// close ends the connections, none of which may be in use. Later statements open new ones.
func (p *pool) close() {
	for range cap(p.idle) {
		(<-p.idle).Close()
		p.idle <- nil
	}
}

func (p *pool) use(ctx context.Context, work func(*pg.Conn) error) (err error) {
	var conn *pg.Conn
	select {
	case conn = <-p.idle:
		defer func() { p.idle <- conn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if conn == nil || conn.IsClosed() {
		if conn, err = p.open(ctx); err != nil {
			return err
		}
	}
	switch err = work(conn); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case pg.HasCode(err, queryCanceled):
		return fmt.Errorf("PostgreSQL: %w; unless the table was locked, try ranges of fewer rows", err)
	}
	return fmt.Errorf("PostgreSQL: %w", err)
}

func (p *pool) open(ctx context.Context) (*pg.Conn, error) {
	conn, err := p.address.Connect(ctx)
	if err != nil {
		return nil, err
	}
	path := []string{"pg_catalog"}
	for _, name := range p.schemas {
		path = append(path, pg.Quote(name))
	}
	if err := conn.Run(ctx, sessionSetup+"; SET search_path = "+strings.Join(path, ", ")); err != nil {
		conn.Close()
		return nil, fmt.Errorf("PostgreSQL: %w", err)
	}
	return conn, nil
}

// query returns a statement's rows as text.
func (p *pool) query(ctx context.Context, sql string, args ...string) (rows [][]*string, err error) {
	err = p.use(ctx, func(conn *pg.Conn) error {
		return conn.Each(ctx, sql, args, func(values [][]byte) error {
			row := make([]*string, len(values))
			for i, value := range values {
				if value != nil {
					row[i] = new(string(value))
				}
			}
			rows = append(rows, row)
			return nil
		})
	})
	return rows, err
}
