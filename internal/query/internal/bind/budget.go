package bind

import "github.com/gamay-db/gamay/internal/sql"

// Stars, aliases and views let a short text stand for a large plan. These bound it.
const (
	mostRepeated  = 8 << 20 // bytes of text that stars, aliases and positions stand for
	mostColumns   = 4 << 20
	mostJoined    = 64 << 20 // columns times joins, since each join may go through them all
	mostSelects   = 10_000
	mostJoins     = 1_000
	mostViewDepth = 32
)

// A budget is what a statement has used of the limits.
type budget struct{ repeated, selects, joins int }

func (b *binder) countRepeated(bytes int, at sql.Span) error {
	if b.budget.repeated += bytes; b.budget.repeated > mostRepeated {
		return sql.Errorf(sql.ResourceLimit, at, "stars, aliases and positions stand for more than the limit of %d MiB of SQL", mostRepeated>>20)
	}
	return nil
}

func (b *binder) countSelect(at sql.Span) error {
	if b.budget.selects++; b.budget.selects > mostSelects {
		return sql.Errorf(sql.ResourceLimit, at, "the query has more than the limit of %d SELECTs and computed rows of VALUES", mostSelects)
	}
	return b.checkColumns(at)
}

func (b *binder) countJoin(at sql.Span) error {
	if b.budget.joins++; b.budget.joins > mostJoins {
		return sql.Errorf(sql.ResourceLimit, at, "the query has more than the limit of %d joins and subqueries", mostJoins)
	}
	return b.checkColumns(at)
}

func (b *binder) checkColumns(at sql.Span) error {
	if limit := min(mostColumns, mostJoined/max(b.budget.joins, 1)); b.columns.Len() > limit {
		return sql.Errorf(sql.ResourceLimit, at, "the query's tables and select lists have more than the limit of %d columns in all", limit)
	}
	return b.options.Stopped()
}
