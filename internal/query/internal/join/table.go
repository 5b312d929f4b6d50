package join

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// mostRows leaves 32 bits room for none, for the row of nulls, and for twice as many slots as rows.
	mostRows = 1<<31 - 2
	// taskRows is how many build rows are worth a task of their own.
	taskRows = 16 * vector.BatchRows
)

// Parallel runs tasks, numbered from 0, on all cores. It returns the first failure, or the context's.
type Parallel func(ctx context.Context, tasks int, work func(ctx context.Context, task int) error) error

// A Table is the build side, ready to be probed.
type Table struct {
	*Join
	parallel Parallel

	rows      int
	operands  []*vector.Vector // flat, in the order in which the rows came
	columns   []*column        // nil where nothing reads one. After the rows comes one of nulls, if the join pads
	widest    int              // the most bytes that copying one row can take
	index     *index
	unknown   *unknowns       // for a Test of equalities
	ranks     []int64         // see sortMembers
	reach     []*plan.Range   // for each bound, the probe side's values that can meet it, if known
	envelopes []envelope      // for each bound, if they are worth it
	matched   []atomic.Uint64 // a bit for each row, if the join finishes
}

// Build makes a table of the builders' rows, and empties them.
func (j *Join) Build(ctx context.Context, builders []*Builder, parallel Parallel) (*Table, error) {
	t := &Table{Join: j, parallel: parallel}
	var pieces []piece
	for _, b := range builders {
		pieces, b.pieces = append(pieces, b.pieces...), nil
		defer b.charge.Release()
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.order, b.order) })
	for _, p := range pieces {
		t.rows += p.rows
	}
	if t.rows > mostRows {
		return nil, sql.Errorf(sql.ResourceLimit, j.node.Span, "the side of this join that is held in memory has more than %d rows", mostRows)
	}
	var err error
	if t.operands, err = t.joinPieces(ctx, j.exprs[buildSide], pieces, func(p piece) []*vector.Vector { return p.operands }); err != nil {
		return nil, err
	}
	positions, err := t.buildIndexes(ctx)
	if err != nil {
		return nil, err
	}
	t.measureReach(pieces)
	if err := t.indexRanges(ctx, pieces); err != nil {
		return nil, err
	}
	if err := t.storeColumns(ctx, pieces, positions); err != nil {
		return nil, err
	}
	if j.Finishes() {
		t.matched = make([]atomic.Uint64, t.rows/64+1)
	}
	return t, t.hold(8 * len(t.matched))
}

// CanMatch reports false only if no probe row can have a match.
func (t *Table) CanMatch() bool { return t.index.keys > 0 }

// hold charges memory that the table keeps until the join ends.
func (t *Table) hold(bytes int) error {
	_, err := t.borrow(bytes)
	return err
}

// borrow charges memory that the caller gives back.
func (t *Table) borrow(bytes int) (*memory.Charge, error) {
	charge := t.account.Charge(purpose)
	return &charge, charge.Set(bytes)
}

// inStretches works on all rows, in parallel.
func (t *Table) inStretches(ctx context.Context, work func(from, to int)) error {
	return t.parallel(ctx, t.Stretches(), func(_ context.Context, task int) error {
		work(task*taskRows, min(t.rows, (task+1)*taskRows))
		return nil
	})
}

// Stretches returns into how many tasks the rows are cut.
func (t *Table) Stretches() int { return (t.rows + taskRows - 1) / taskRows }

// joinPieces returns the values of some expressions for all rows, given where a piece keeps them.
func (t *Table) joinPieces(ctx context.Context, exprs []expr.Expr, pieces []piece, kept func(piece) []*vector.Vector) ([]*vector.Vector, error) {
	values := make([]*vector.Vector, len(exprs))
	return values, t.parallel(ctx, len(exprs), func(ctx context.Context, i int) (err error) {
		parts := make([]*vector.Vector, len(pieces))
		for at, p := range pieces {
			parts[at] = kept(p)[i]
		}
		values[i], err = t.concatenate(ctx, exprs[i].Type(), parts)
		return err
	})
}

// buildIndexes returns the order in which to store the columns, if another than that of the rows saves a lookup.
func (t *Table) buildIndexes(ctx context.Context) (*order, error) {
	keys := len(t.node.Keys) + t.equalities
	skip := t.nullRows(0, len(t.exprs[probeSide]))
	index, numbers, err := t.newIndex(ctx, t.operands[:keys], skip)
	switch t.index = index; {
	case err != nil:
		return nil, err
	case t.equalities > 0:
		return nil, t.indexUnknowns(ctx)
	case t.inequality:
		return nil, t.keepExtremes(ctx)
	case t.node.Nearest != nil:
		return nil, t.sortMembers(ctx, t.operands[keys], t.direction())
	case len(t.bounds) > 0 && index.starts != nil:
		return nil, nil // indexRanges may sort the members
	}
	return index.takeOrder(numbers), nil
}

// nullRows marks the rows that match nothing because one of operands from:to is null. It is nil if there are none.
func (t *Table) nullRows(from, to int) (nulls []bool) {
	for i := from; i < to; i++ {
		if len(t.operands[i].Nulls) == 0 || t.nullsEqual(i) {
			continue
		}
		if nulls == nil {
			nulls = make([]bool, t.rows)
		}
		for row, null := range t.operands[i].Nulls {
			nulls[row] = nulls[row] || null
		}
	}
	return nulls
}

func (j *Join) nullsEqual(operand int) bool {
	return operand < len(j.node.Keys) && j.node.Keys[operand].NullsEqual
}

func (t *Table) storeColumns(ctx context.Context, pieces []piece, order *order) error {
	var wanted []int
	for i, stored := range t.stored {
		if stored {
			wanted = append(wanted, i)
		}
	}
	alwaysMatches := len(t.operands) == 0 && t.node.Condition == nil && t.rows > 0
	pads := t.keepsUnmatched(probeSide) && !t.onlyAsks() && !alwaysMatches
	t.columns = make([]*column, len(t.stored))
	err := t.parallel(ctx, len(wanted), func(ctx context.Context, task int) (err error) {
		i := wanted[task]
		typ, parts := t.types[buildSide][i], make([]*vector.Vector, len(pieces), len(pieces)+1)
		for at, p := range pieces {
			parts[at] = p.columns[i]
		}
		if pads {
			parts = append(parts, vector.Of(typ, vector.NullValue(typ)))
		}
		t.columns[i], err = t.newColumn(ctx, typ, parts, order)
		return err
	})
	if err != nil {
		return err
	}
	for _, i := range wanted {
		t.widest += widestOf(t.columns[i].flat)
	}
	return nil
}

func (t *Table) isMatched(row uint32) bool { return t.matched[row/64].Load()&(1<<(row%64)) != 0 }

// setMatched reads first, so that cores share the bits in their caches once they are set.
func (t *Table) setMatched(rows []uint32) {
	for _, row := range rows {
		if row != none && !t.isMatched(row) {
			t.matched[row/64].Or(1 << (row % 64))
		}
	}
}
