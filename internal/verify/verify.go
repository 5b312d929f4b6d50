package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/verify/compare"
)

// A Table is the table in Gamay.
type Table interface {
	// Query returns the rows of a query whose cells are all text or NULL. options is as in "a=1;b=2".
	Query(ctx context.Context, sql, options string) ([][]*string, error)
	// Reached returns the furthest source position that the table has had from its stream.
	Reached(ctx context.Context) (upsert.Position, error)
	// Push applies JSON Lines, and returns how many it rejected.
	Push(ctx context.Context, lines []byte) (rejected int64, err error)
}

// Options say how to verify. Zero stands for the default.
type Options struct {
	SourceTable string // [SCHEMA.]TABLE, if the config does not tell
	Slot        string // the connector's
	Repair      bool
	Concurrency int
	RangeRows   int
	Settle      time.Duration
	Patience    time.Duration
	Show        int // the keys to describe

	Progress func(rows int64) // told how many of the source's rows have been read
}

// The defaults of Options.
const (
	DefaultConcurrency = 2
	DefaultRangeRows   = 50_000
	DefaultPatience    = 30 * time.Second
	DefaultShow        = 100

	// A mirror says when it has caught up. A connector has queues that nobody can see into.
	mirrorSettle, connectorSettle = time.Second, 10 * time.Second
)

const mostFindings = 100_000

// Check reports an option that is out of range.
func (o *Options) Check() error {
	switch {
	case o.Concurrency < 0 || o.Concurrency > 32:
		return errors.New("the concurrency must be from 1 to 32")
	case o.RangeRows < 0 || o.RangeRows > 200_000:
		return errors.New("a range must have from 1 to 200000 rows")
	case o.Settle < 0 || o.Patience < 0 || o.Show < 0:
		return errors.New("the times to wait and the number of keys to show cannot be negative")
	}
	return nil
}

// Run compares a table with its source. An error means that it could not tell, or could not finish a repair.
func Run(ctx context.Context, def *schema.Definition, table Table, address pg.Address, o Options) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if def.Upsert == nil {
		return nil, fmt.Errorf("%s is no upsert table, so it is no copy of a table's rows", def.Name)
	}
	connections := newPool(address, cmp.Or(o.Concurrency, DefaultConcurrency))
	defer connections.close()
	origin, err := describe(ctx, connections, def, o.SourceTable)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(def, origin)
	if err != nil {
		return nil, err
	}
	src := &source{plan: p, pool: connections}
	copied := &copySide{plan: p, table: table}
	if def.Postgres == nil {
		copied.connector = &connector{pool: connections, slot: o.Slot}
	}
	if _, err := copied.CatchUp(ctx); err != nil { // or a backlog would spoil the samples, and make every range suspect
		return nil, err
	}
	if err := calibrate(ctx, src, copied); err != nil {
		return nil, err
	}
	if o.Repair {
		if err := p.checkRepair(); err != nil {
			return nil, fmt.Errorf("%s cannot be repaired: %w. Verify it without a repair, and have the connector take a snapshot or rebuild the table", def.Name, err)
		}
	}
	comparison := p.comparison(src, copied, &o)
	result, err := comparison.Run(ctx)
	if err != nil {
		return nil, err
	}
	var mended map[compare.Key]bool
	if o.Repair && !result.GaveUp {
		if mended, err = repair(ctx, src, table, comparison, result.Findings); err != nil {
			return nil, fmt.Errorf("%d keys differ, and their repair failed: %w", len(result.Findings), err)
		}
	}
	report := p.report(&result, mended, cmp.Or(o.Show, DefaultShow))
	report.Notes = append(report.Notes, copied.connector.doubts(len(result.Findings) > 0)...)
	return report, nil
}

func (p *plan) comparison(src *source, copied *copySide, o *Options) *compare.Comparison {
	settle := connectorSettle
	if p.def.Postgres != nil {
		settle = mirrorSettle
	}
	return &compare.Comparison{
		Source: src, Copy: copied, Explain: p.explain,
		SameOrder: p.sameOrder(), MayLack: p.whyRowsLack() != "", MayKeep: p.whyRowsStay() != "",
		RangeRows: cmp.Or(o.RangeRows, DefaultRangeRows), Concurrency: cmp.Or(o.Concurrency, DefaultConcurrency),
		Settle: cmp.Or(o.Settle, settle), Patience: cmp.Or(o.Patience, DefaultPatience), Most: mostFindings, Progress: o.Progress,
	}
}
