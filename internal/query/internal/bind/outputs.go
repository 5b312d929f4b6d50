package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// An output is one column of the result, with * expanded.
type output struct {
	expr  sql.Expr
	alias string
}

// A selectList is the outputs, and the ways in which later clauses refer to them.
type selectList struct {
	from           *scope
	outputs        []output
	exact, anyCase map[string]int // from an alias to the first output that has it
	ambiguous      map[int]bool   // outputs whose alias a different later one has too
	bare           map[string]int // from the lower-case name of a column without an alias; -1 if several differ
}

// newSelectList replaces each * with the columns that it stands for.
func newSelectList(items []sql.SelectItem, from *scope) (*selectList, error) {
	l := &selectList{from: from, exact: map[string]int{}, anyCase: map[string]int{}, ambiguous: map[int]bool{}}
	// Stars are counted before any is expanded, so that a query past the limit costs little.
	starred := make([][]*column, len(items))
	for i, item := range items {
		if star, ok := item.Expr.(*sql.Star); ok {
			var err error
			if starred[i], err = from.columnsOf(star); err != nil {
				return nil, err
			}
		}
	}
	for i, item := range items {
		star, ok := item.Expr.(*sql.Star)
		if !ok {
			l.outputs = append(l.outputs, output{item.Expr, item.Alias})
		}
		for _, c := range starred[i] {
			name := &sql.Column{Node: star.Node, Name: c.name}
			l.outputs, from.starred[name] = append(l.outputs, output{expr: name}), c
		}
	}
	for at := len(l.outputs) - 1; at >= 0; at-- {
		if alias := l.outputs[at].alias; alias != "" {
			if later, taken := l.exact[alias]; taken && (l.ambiguous[later] || !sameSyntax(l.outputs[at].expr, l.outputs[later].expr)) {
				l.ambiguous[at] = true
			}
			l.exact[alias], l.anyCase[strings.ToLower(alias)] = at, at
		}
	}
	return l, nil
}

// columnsOf returns the columns that a star stands for.
func (s *scope) columnsOf(star *sql.Star) ([]*column, error) {
	columns := s.unqualified
	if len(s.sources) == 0 {
		return nil, sql.Errorf(sql.Invalid, star.Span(), "SELECT * needs a FROM")
	}
	if star.Table != "" {
		switch sources := s.called(star.Table); len(sources) {
		case 0:
			return nil, s.unknownQualifier(star.Table, star.Span())
		case 1:
			columns = sources[0].columns
		default:
			return nil, sql.Errorf(sql.Invalid, star.Span(), "more than one table is called %s; give each an alias of its own", sources[0])
		}
	}
	columns, bytes := starOf(columns), 0
	for _, c := range columns {
		bytes += len(c.name) + len(", ")
	}
	return columns, s.countRepeated(bytes, star.Span())
}

func starOf(columns []*column) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c.virtual })
}

// named returns the output that e stands for if it is a position or an alias, else -1.
func (l *selectList) named(e sql.Expr, clause string) (int, error) {
	switch e := e.(type) {
	case *sql.Literal:
		if !e.Value.Type.IsInteger() {
			break
		}
		if e.Value.Int < 1 || e.Value.Int > int64(len(l.outputs)) {
			return 0, sql.Errorf(sql.Invalid, e.Span(), "%s %d is not a position in the select list, which has %d", clause, e.Value.Int, len(l.outputs))
		}
		return int(e.Value.Int - 1), nil
	case *sql.Column:
		at := l.aliased(e)
		return at, l.checkUnambiguous(at, e)
	}
	return -1, nil
}

// aliased returns the output whose alias is the column's name, or -1. The exact spelling is preferred.
// A nil list has no aliases.
func (l *selectList) aliased(c *sql.Column) int {
	if l == nil || c.Table != "" {
		return -1
	}
	if at, ok := l.exact[c.Name]; ok {
		return at
	}
	if at, ok := l.anyCase[strings.ToLower(c.Name)]; ok {
		return at
	}
	return -1
}

func (l *selectList) checkUnambiguous(at int, use *sql.Column) error {
	if at < 0 || !l.ambiguous[at] {
		return nil
	}
	return sql.Errorf(sql.Invalid, use.Span(), "the alias %s is ambiguous: the select list gives it to different expressions", vector.Excerpt(use.Name))
}

// selected returns the output that ORDER BY means by a name which is ambiguous in FROM, or by a subquery, else -1.
func (l *selectList) selected(e sql.Expr) int {
	if name, ok := e.(*sql.Column); ok && name.Table == "" && len(l.from.sources) > 1 {
		if l.bare == nil {
			l.indexBare()
		}
		if at, ok := l.bare[strings.ToLower(name.Name)]; ok {
			return at
		}
	}
	if !hasSubquery(e) {
		return -1
	}
	return slices.IndexFunc(l.outputs, func(out output) bool { return sameSyntax(out.expr, e) })
}

func (l *selectList) indexBare() {
	l.bare = map[string]int{}
	first := map[string]*column{}
	for at, out := range l.outputs {
		if c := l.from.columnOf(out); c != nil && out.alias == "" {
			if key := strings.ToLower(c.name); first[key] == nil {
				first[key], l.bare[key] = c, at
			} else if first[key] != c {
				l.bare[key] = -1
			}
		}
	}
}

// expand returns an output's expression, to be bound once more in the place of use.
func (l *selectList) expand(at int, use sql.Expr) (sql.Expr, error) {
	e, terms := l.outputs[at].expr, 0
	sql.Walk(e, func(sql.Expr) bool { // inside a view, spans say nothing of size
		terms++
		return true
	})
	return e, l.from.countRepeated(max(terms, e.Span().To-e.Span().From), use.Span())
}

// columnOf returns the column of this scope that an output is, or nil.
func (s *scope) columnOf(out output) *column {
	if name, ok := out.expr.(*sql.Column); ok {
		if c, err := s.lookup(name); err == nil {
			return c
		}
	}
	return nil
}

// name returns the name of a result column, as the engine that the request asked for would give it.
func (s *scope) name(out output, position int) string {
	if out.alias != "" {
		return out.alias
	}
	if c := s.columnOf(out); c != nil {
		return c.name
	}
	if _, outer := out.expr.(*sql.Column); s.options.MultiStage && !outer {
		return positionalName(position)
	}
	return sql.PinotName(out.expr)
}

func positionalName(position int) string { return fmt.Sprintf("EXPR$%d", position) }
