package bind

import (
	"fmt"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/sql"
)

// bindSource binds FROM, which may be nil, or a part of it. A lateral source sees beside, and others only env.outer.
func (b *binder) bindSource(from sql.Source, env environment, beside *outer) (*scope, error) {
	switch from := from.(type) {
	case *sql.TableRef:
		s, err := b.bindName(from, env)
		if err != nil {
			return nil, err
		}
		return s.renamed(from.Alias)
	case *sql.Derived:
		inside := env
		if from.Lateral {
			inside.outer = beside
		}
		result, err := b.bindQuery(from.Query, inside)
		if err != nil {
			return nil, err
		}
		return b.scopeOf(result, nil, env).renamed(from.Alias)
	case *sql.Unnest:
		return b.bindUnnest(from, logical.OneRow(), false, env, beside)
	case *sql.Join:
		return b.bindJoin(from, env, beside)
	}
	return &scope{binder: b, env: env, node: logical.OneRow()}, nil
}

// bindName binds an entry of WITH, a view or a table.
func (b *binder) bindName(ref *sql.TableRef, env environment) (*scope, error) {
	entry := env.with.find(ref.Name)
	if entry == nil {
		relation, err := b.find(ref)
		if err != nil {
			return nil, err
		}
		if relation.View == nil {
			return b.bindTable(ref, relation, env)
		}
		if entry, err = b.bindView(relation.View, ref.Span); err != nil {
			return nil, err
		}
	}
	node, columns := b.columns.Reread(entry.shared, entry.columns)
	return b.scopeOf(&rows{node: node, columns: columns, names: entry.names}, qualifiers(ref.Name), env), nil
}

// qualifiers returns the ways to refer to what FROM calls by a name: with its database and without.
func qualifiers(name string) []string {
	if _, bare, qualified := strings.Cut(name, "."); qualified {
		return []string{name, bare}
	}
	return []string{name, "default." + name}
}

// renamed gives an alias to the scope of one source.
func (s *scope) renamed(alias sql.Alias) (*scope, error) {
	from := s.sources[0]
	if alias.Name.Text != "" {
		from.names = []string{alias.Name.Text}
	}
	if len(alias.Columns) == 0 {
		return s, nil
	}
	columns := starOf(from.columns)
	if err := checkColumnAliases(alias, len(columns)); err != nil {
		return nil, err
	}
	for i, name := range alias.Columns {
		columns[i].name = name.Text
	}
	from.table = ""
	return s, nil
}

func checkColumnAliases(alias sql.Alias, columns int) error {
	if len(alias.Columns) > columns {
		return sql.Errorf(sql.Invalid, alias.Columns[columns].Span, "%q has %s, but %d are named", alias.Name.Text, countOf(columns, "column"), len(alias.Columns))
	}
	return nil
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
