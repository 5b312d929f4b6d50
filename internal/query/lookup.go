package query

import (
	"context"
	"runtime/debug"
	"sync"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/bind"
	"github.com/gamay-db/gamay/internal/query/internal/exec"
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// A lookup is a fragment that reads one row by its primary key. For so little work, making a plan and setting up its
// operators was most of a query's time.
type lookup struct {
	*bind.Lookup
	nullsAsDefault bool
}

// lookUp returns nil for a query that needs a plan.
func (e *Engine) lookUp(ctx context.Context, q *sql.Query, catalog Catalog, options Options, scatter Scatter) (*Result, error) {
	if options.Deletes || options.Replaced || e.resultRows < 1 {
		return nil, nil
	}
	bound, err := bind.AsLookup(q, func(ref *sql.TableRef) (Relation, error) { return catalog.Find(ctx, ref) })
	if bound == nil {
		return nil, err
	}
	l := lookup{bound, options.NullsAsDefault && !bound.Table.Materialized}
	result := &Result{Names: bound.Names, Types: l.types(), account: e.pool.Open()}
	fragment := &Fragment{lookup: l, account: result.account}
	if options.Layout != nil {
		fragment.account, fragment.engine = nil, e
	}
	parts, err := scatter(ctx, fragment)
	result.adopt(parts)
	if err != nil || !result.takeRow(parts) {
		result.Release()
		return nil, err
	}
	result.account.BeginSending()
	return result, nil
}

func (l lookup) types() []vector.Type {
	types := make([]vector.Type, len(l.Columns))
	for i, c := range l.Columns {
		types[i] = c.Type
	}
	return types
}

// takeRow reports whether the parts settle a lookup.
func (r *Result) takeRow(parts []*Part) bool {
	for _, part := range parts {
		if part.unsure {
			return false
		}
		for _, piece := range part.outputs[0].pieces {
			r.Batches, r.Rows = append(r.Batches, piece.Batch), r.Rows+1
		}
		r.Stats.Add(part.stats)
	}
	return r.Rows <= 1
}

func (l lookup) run(ctx context.Context, snapshot *table.Snapshot, account *memory.Account) (part *Part, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file can fail under us
	defer bug.Contain(&err)
	if err := context.Cause(ctx); err != nil || !keepsKey(l.Table, snapshot.Definition) {
		return &Part{outputs: make([]output, 1), unsure: true}, err
	}
	at, found, sure := snapshot.Find(l.Key, 0)
	part = &Part{outputs: make([]output, 1), unsure: !sure, stats: Stats{TableRows: snapshot.Rows}}
	for i, segment := range snapshot.Segments {
		counts := &part.stats.Consuming
		if segment.Sealed {
			counts = &part.stats.Sealed
		}
		if counts.Queried++; found && i == at.Segment {
			counts.Processed, counts.Matched = 1, 1
		}
	}
	if !found || !sure {
		return part, nil
	}
	row, err := l.read(&snapshot.Segments[at.Segment].Blocks[at.Block], at.Row, account.Charge("collecting rows"))
	part.outputs[0].pieces = []exec.Piece{{Batch: row}}
	part.stats.Rows, part.stats.ValuesPostFilter = 1, int64(len(l.Columns))
	return part, err
}

var rowReaders = sync.Pool{New: func() any { return new(column.Reader) }}

// read returns a copy of the wanted columns of a row.
func (l lookup) read(block *table.BlockView, row int, charge memory.Charge) (*vector.Batch, error) {
	const mostKept = 1 << 20 // bytes of a reader's buffers
	reader := rowReaders.Get().(*column.Reader)
	defer func() {
		if reader.Forget(); reader.Size() <= mostKept {
			rowReaders.Put(reader)
		}
	}()
	// Each kind of memory is allocated once for the whole row.
	width, picked := len(l.Columns), column.Pick([]uint32{uint32(row)})
	batch, vectors, ints := &vector.Batch{Rows: 1, Columns: make([]*vector.Vector, width)}, make([]vector.Vector, width), make([]int64, width)
	for i, c := range l.Columns {
		chunk, err := block.Column(c)
		if err != nil {
			return nil, err
		}
		value, err := reader.Read(chunk, picked)
		if err != nil {
			return nil, err
		}
		if err := charge.Add(value.FlatSize()); err != nil {
			return nil, err
		}
		own := &vectors[i]
		own.Ints, batch.Columns[i] = ints[i:i:i+1], own
		if own.Reset(c.Type); l.nullsAsDefault && c.Nullable && value.IsNull(0) {
			own.AppendValue(c.Default)
		} else {
			own.AppendAll(value)
		}
	}
	return batch, nil
}
