package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/bind"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Query is a view's query, bound to the definitions of its tables. It never changes.
type Query struct {
	// Definition describes the answer. It has a key if the answer shows the keys that tell its groups apart.
	Definition *schema.Definition
	// Inputs are the tables that the query names, each once.
	Inputs []*schema.Definition

	root plan.Node
	text string // of all that the answer depends on
}

// Prepare binds the query of a view, or says with a *sql.Error why it cannot be kept up to date.
func Prepare(ctx context.Context, name string, create *sql.CreateView, find bind.Finder) (*Query, error) {
	q := &Query{}
	bound, err := bind.Bind(create.Query, func(ref *sql.TableRef) (bind.Relation, error) { return q.input(ref, find) },
		bind.Options{Timeless: true, Meter: new(headroom), Stopped: func() error { return context.Cause(ctx) }})
	if failure, ok := errors.AsType[*sql.Error](err); ok && failure.Msg == expr.NoClock {
		return nil, refuse(failure.Span, "read the current time, which changes while its rows do not", useOutside)
	} else if err != nil {
		return nil, err
	}
	plain := plan.Node(bound.Root)
	if bound.Root.Offset == 0 && bound.Root.Count == plan.Unlimited {
		plain = bound.Root.Input
	}
	if err := (&shapeCheck{}).check(plain, true); err != nil {
		return nil, err
	}
	if q.root, err = plan.OptimizeForChanges(ctx, plain); err != nil {
		return nil, err
	}
	if err := (&shapeCheck{optimized: true}).check(q.root, true); err != nil {
		return nil, err
	}
	names, err := create.ColumnNames(bound.Names)
	if err != nil {
		return nil, err
	}
	keyed, err := plan.WithFewestKeys(ctx, plain)
	if err != nil {
		return nil, err
	}
	return q, q.define(name, names, keyOf(keyed, len(names)))
}

// input resolves a name to a table, and to the same definition each time.
func (q *Query) input(ref *sql.TableRef, find bind.Finder) (bind.Relation, error) {
	relation, err := find(ref)
	table := relation.Realtime
	switch {
	case err != nil:
		return relation, err
	case relation.View != nil || table != nil && table.Materialized:
		return relation, refuse(ref.Span, "read the view "+ref.Name, "read its tables, with its query in WITH")
	case table == nil:
		table = relation.Offline
	case relation.Offline != nil:
		return relation, refuse(ref.Span, "read the hybrid table "+table.Name+", whose boundary moves", "read "+table.Name+"_REALTIME or "+relation.Offline.Name)
	}
	at := slices.IndexFunc(q.Inputs, func(known *schema.Definition) bool { return known.Name == table.Name })
	if at < 0 {
		at, q.Inputs = len(q.Inputs), append(q.Inputs, table)
	}
	return bind.Relation{Realtime: q.Inputs[at]}, nil
}

func (q *Query) define(name string, columns []string, key []int) error {
	def, types := &schema.Definition{Name: name, TimeColumn: -1, Materialized: true}, q.root.Types()
	for i, column := range columns {
		if !types[i].IsStorable() {
			return refuse(sql.Span{}, "store the column "+vector.Excerpt(column)+", which has no type", "CAST it to one")
		}
		def.Columns = append(def.Columns, schema.Column{Name: column, Type: types[i], Nullable: true})
	}
	if def.Key = key; key != nil {
		def.Upsert = &schema.Upsert{DeleteColumn: -1, OutOfOrderColumn: -1}
	}
	q.Definition, q.text = def, fmt.Sprint(def.Columns, def.Key, plan.Explain(q.root))
	plan.Walk(q.root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			for _, c := range scan.Columns { // rows from before a column read as its default
				q.text += fmt.Sprintf("%q %s %t %q\n", c.Name, c.Type, c.Nullable, c.Default)
			}
		}
	})
	return nil
}

// keyOf returns where the answer shows each key of its aggregate, or nil if it has no keys or lacks one.
func keyOf(n plan.Node, width int) []int {
	origins := make([]int, width) // of each column of the answer, as a place in n; -1 if it is computed
	for i := range origins {
		origins[i] = i
	}
	for {
		switch node := n.(type) {
		case *plan.Filter:
			n = node.Input
		case *plan.Project:
			for i, at := range origins {
				if origins[i] = -1; at >= 0 {
					if ref, plain := node.Exprs[at].(*expr.Ref); plain {
						origins[i] = ref.Index
					}
				}
			}
			n = node.Input
		case *plan.Aggregate:
			var key []int
			for at, t := range node.KeyTypes() {
				if key = append(key, slices.Index(origins, at)); key[at] < 0 || t.IsList() {
					return nil
				}
			}
			return key
		default:
			return nil
		}
	}
}

// Equal reports whether two bindings of one statement compute the same answer from the same stored rows.
func (q *Query) Equal(other *Query) bool { return q.text == other.text }
