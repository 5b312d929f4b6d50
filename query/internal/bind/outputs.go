package bind

import (
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
)

// mostRepeated bounds the text that stars, aliases and positions stand for, which is otherwise quadratic in a query's.
const mostRepeated = 8 << 20

// An output is one column of the result, with * expanded.
type output struct {
	expr  sql.Expr
	alias string
}

// A selectList is the outputs, and the ways in which later clauses refer to them.
type selectList struct {
	outputs        []output
	exact, anyCase map[string]int // from an alias to the first output that has it
	repeated       int            // bytes
}

// newSelectList replaces each * with the table's columns.
func newSelectList(items []sql.SelectItem, from *columns) (*selectList, error) {
	l := &selectList{exact: map[string]int{}, anyCase: map[string]int{}}
	for _, item := range items {
		star, ok := item.Expr.(*sql.Star)
		if !ok {
			l.outputs = append(l.outputs, output{item.Expr, item.Alias})
			continue
		}
		if from.scan == nil {
			return nil, sql.Errorf(sql.Invalid, star.Span(), "SELECT * needs a FROM")
		}
		if err := from.checkQualifier(star.Table, star.Span()); err != nil {
			return nil, err
		}
		for _, column := range from.scan.Table.Columns {
			if err := l.repeat(len(column.Name)+len(", "), star); err != nil {
				return nil, err
			}
			l.outputs = append(l.outputs, output{expr: &sql.Column{Node: star.Node, Name: column.Name}})
		}
	}
	for at := len(l.outputs) - 1; at >= 0; at-- {
		if alias := l.outputs[at].alias; alias != "" {
			l.exact[alias], l.anyCase[strings.ToLower(alias)] = at, at
		}
	}
	return l, nil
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
		return l.aliased(e), nil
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

// expand returns an output's expression, to be bound once more in the place of use.
func (l *selectList) expand(at int, use sql.Expr) (sql.Expr, error) {
	e := l.outputs[at].expr
	return e, l.repeat(e.Span().To-e.Span().From, use)
}

func (l *selectList) repeat(bytes int, use sql.Expr) error {
	if l.repeated += bytes; l.repeated > mostRepeated {
		return sql.Errorf(sql.ResourceLimit, use.Span(), "stars, aliases and positions stand for more than the limit of %d MiB of SQL", mostRepeated>>20)
	}
	return nil
}
