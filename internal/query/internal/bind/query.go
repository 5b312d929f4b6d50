package bind

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A withScope is the entries of one WITH that have been bound so far, so an entry sees only those before it.
type withScope struct {
	entries map[string]*namedRows // by lower-case name
	parent  *withScope
}

// namedRows are an entry of WITH or a view. They are bound once, however often they are used.
type namedRows struct {
	*rows
	shared *logical.Shared
}

func (w *withScope) find(name string) *namedRows {
	for name = strings.ToLower(name); w != nil; w = w.parent {
		if entry := w.entries[name]; entry != nil {
			return entry
		}
	}
	return nil
}

func (b *binder) bindQuery(q *sql.Query, env environment) (result *rows, err error) {
	if len(q.With) > 0 {
		env.with = &withScope{entries: map[string]*namedRows{}, parent: env.with}
	}
	for _, entry := range q.With {
		key := strings.ToLower(entry.Name.Text)
		if env.with.entries[key] != nil {
			return nil, sql.Errorf(sql.Invalid, entry.Name.Span, "WITH defines %q twice", entry.Name.Text)
		}
		if env.with.entries[key], err = b.bindNamed(entry, env); err != nil {
			return nil, err
		}
	}
	if s, isSelect := q.Body.(*sql.Select); isSelect {
		result, err = b.bindSelect(s, q.OrderBy, env)
	} else if result, err = b.bindBody(q.Body, env); err == nil && len(q.OrderBy) > 0 {
		all := &sql.Select{Items: []sql.SelectItem{{Expr: &sql.Star{Node: sql.Node{At: q.Span}}}}}
		result, err = b.scopeOf(result, nil, env).bindSelect(all, byPosition(q.OrderBy, q.Body))
	}
	if err != nil {
		return nil, err
	}
	result.node = logical.Limit(result.node, q.Offset, q.Limit)
	return result, nil
}

// byPosition replaces the keys of a set operation's order that repeat an item of its first query, such as count(*)
// or o.id, by the item's position. Only the result's names can be seen from there.
func byPosition(orderBy []sql.OrderItem, body sql.Body) []sql.OrderItem {
	switch body := body.(type) {
	case *sql.SetOp:
		return byPosition(orderBy, body.Operands[0])
	case *sql.Select:
		items := body.Items
		if star := slices.IndexFunc(items, isStar); star >= 0 {
			items = items[:star]
		}
		orderBy = slices.Clone(orderBy)
		for i, key := range orderBy[:min(len(orderBy), mostRepeatedKeys)] {
			name, isName := key.Expr.(*sql.Column)
			if _, isLiteral := key.Expr.(*sql.Literal); isLiteral || isName && name.Table == "" {
				continue
			}
			if at := slices.IndexFunc(items, func(item sql.SelectItem) bool { return item.Alias == "" && sameSyntax(item.Expr, key.Expr) }); at >= 0 {
				orderBy[i].Expr = &sql.Literal{Node: sql.Node{At: key.Expr.Span()}, Value: vector.Value{Type: vector.Int, Int: int64(at + 1)}}
			}
		}
	}
	return orderBy
}

// mostRepeatedKeys bounds byPosition, which compares each key with each item.
const mostRepeatedKeys = 64

func isStar(item sql.SelectItem) bool {
	_, is := item.Expr.(*sql.Star)
	return is
}

func (b *binder) bindBody(body sql.Body, env environment) (*rows, error) {
	switch body := body.(type) {
	case *sql.Select:
		return b.bindSelect(body, nil, env)
	case *sql.SetOp:
		return b.bindSetOp(body, env)
	case *sql.Values:
		return b.bindValues(body, env)
	}
	return b.bindQuery(body.(*sql.Query), env)
}

func (b *binder) bindNamed(entry sql.CTE, env environment) (*namedRows, error) {
	result, err := b.bindQuery(entry.Query, env)
	if err != nil {
		return nil, err
	}
	if err := checkColumnAliases(sql.Alias{Name: entry.Name, Columns: entry.Columns}, len(result.names)); err != nil {
		return nil, err
	}
	for i, name := range entry.Columns {
		result.names[i] = name.Text
	}
	return &namedRows{result, logical.Share(entry.Name.Text, result.node)}, nil
}
