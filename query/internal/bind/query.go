package bind

import (
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/query/internal/logical"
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
		result, err = b.scopeOf(result, nil, env).bindSelect(all, q.OrderBy)
	}
	if err != nil {
		return nil, err
	}
	result.node = logical.Limit(result.node, q.Offset, q.Limit)
	return result, nil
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
