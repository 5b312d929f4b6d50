package bind

import (
	"cmp"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// virtualColumns are those that every table has beside its own.
var virtualColumns = []*schema.Column{plan.SegmentName}

func (b *binder) bindTable(ref *sql.TableRef, relation Relation, env environment) (s *scope, err error) {
	table := cmp.Or(relation.Realtime, relation.Offline)
	halves, result := []*schema.Definition{table}, b.scan(table)
	if relation.Realtime != nil && relation.Offline != nil {
		offline := withColumnsOf(relation.Offline, table)
		if result, err = b.hybrid(offline, table, result, relation.Boundary, ref.Span); err != nil {
			return nil, err
		}
		halves = append(halves, offline)
	}
	s = b.scopeOf(result, append(qualifiers(ref.Name), table.Name), env)
	s.sources[0].table = table.Name
	for i, c := range s.unqualified {
		if c.virtual = i >= len(table.Columns); c.virtual || !b.options.NullsAsDefault || table.Materialized {
			continue
		}
		if at := slices.IndexFunc(halves, func(half *schema.Definition) bool { return half.Columns[i].Nullable }); at >= 0 {
			c.stored = result.columns[i]
			if c.value, err = expr.Coalesce(c.stored, &expr.Const{Value: halves[at].Columns[i].Default}); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (b *binder) scan(table *schema.Definition) *rows {
	scan, result := &plan.Scan{Table: table, Deletes: b.options.Deletes, Replaced: b.options.Replaced}, &rows{}
	for i := range table.Columns {
		scan.Columns = append(scan.Columns, &table.Columns[i])
	}
	scan.Columns = append(scan.Columns, virtualColumns...)
	for _, c := range scan.Columns {
		column := b.columns.New(c.Name, c.Type)
		if result.add(column); c.Type.IsList() {
			b.columns.SetMultiValued(column)
		}
	}
	result.node = logical.Scan(scan, result.columns)
	return result
}
