package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// mostLookedUp bounds the select list of a lookup, so that the limits on a statement's size are Bind's alone.
const mostLookedUp = 256

// A Lookup is a query that asks for stored columns of the row with one primary key.
type Lookup struct {
	Table   *schema.Definition
	Key     []*vector.Vector // one value for each column of the primary key
	Columns []*schema.Column
	Names   []string
}

// AsLookup recognises SELECT columns FROM table WHERE each key column = a literal of its type. It returns nil for
// anything else, and for every mistake but one in the table's name, so that Bind alone has to explain them.
func AsLookup(q *sql.Query, find Finder) (*Lookup, error) {
	s, ok := q.Body.(*sql.Select)
	if !ok || len(q.With)+len(q.OrderBy) > 0 || q.Limit == 0 || q.Offset != 0 || !onlyFilters(s) {
		return nil, nil
	}
	ref, ok := s.From.(*sql.TableRef)
	if !ok || len(ref.Alias.Columns) > 0 {
		return nil, nil
	}
	relation, err := find(ref)
	if err != nil || relation.Realtime == nil || relation.Offline != nil || relation.Realtime.Upsert == nil {
		return nil, err
	}
	l, qualifier := &Lookup{Table: relation.Realtime}, cmp.Or(ref.Alias.Name.Text, ref.Name)
	l.Key = make([]*vector.Vector, len(l.Table.Key))
	if !l.takeKey(s.Where, qualifier) || slices.Contains(l.Key, nil) || !l.takeColumns(s.Items, qualifier) {
		return nil, nil
	}
	return l, nil
}

func onlyFilters(s *sql.Select) bool {
	return s.Where != nil && !s.Distinct && len(s.GroupBy)+len(s.Windows) == 0 && s.Sets == nil && s.Having == nil && s.Qualify == nil
}

// takeKey reports whether a condition does nothing but give values to key columns that have none yet.
func (l *Lookup) takeKey(condition sql.Expr, qualifier string) bool {
	call, ok := condition.(*sql.Call)
	switch {
	case !ok || call.Distinct || call.IgnoreNulls || call.Filter != nil || call.Over != nil || len(call.OrderBy) > 0 || len(call.Args) < 2:
		return false
	case call.Name == sql.OpAnd:
		return !slices.ContainsFunc(call.Args, func(arg sql.Expr) bool { return !l.takeKey(arg, qualifier) })
	case call.Name != sql.OpEq || len(call.Args) != 2:
		return false
	}
	name, value := call.Args[0], call.Args[1]
	if _, reversed := name.(*sql.Literal); reversed {
		name, value = value, name
	}
	literal, ok := value.(*sql.Literal)
	part := slices.Index(l.Table.Key, l.place(name, qualifier))
	if !ok || part < 0 || l.Key[part] != nil {
		return false
	}
	l.Key[part] = keyValue(l.Table.Columns[l.Table.Key[part]].Type, literal.Value)
	return l.Key[part] != nil
}

// keyValue returns nil unless the comparison would convert the literal, and not the column.
func keyValue(t vector.Type, x vector.Value) *vector.Vector {
	v := vector.New(t)
	switch {
	case x.Null:
		return nil
	case x.Type == vector.String && t == vector.UUID:
		if v.AppendParsed(x.Text) != nil {
			return nil
		}
	case x.Type == vector.String && t == vector.String:
		v.AppendText(x.Text)
	case x.Type.IsInteger() && t.IsInteger():
		v.Ints = append(v.Ints, x.Int)
	default:
		return nil
	}
	return v
}

// takeColumns reports whether a select list has only stored columns.
func (l *Lookup) takeColumns(items []sql.SelectItem, qualifier string) bool {
	l.Columns, l.Names = make([]*schema.Column, 0, len(items)), make([]string, 0, len(items))
	add := func(at int, alias string) {
		c := &l.Table.Columns[at]
		l.Columns, l.Names = append(l.Columns, c), append(l.Names, cmp.Or(alias, c.Name))
	}
	for _, item := range items {
		if star, ok := item.Expr.(*sql.Star); ok && (star.Table == "" || star.Table == qualifier) {
			for at := range l.Table.Columns {
				add(at, "")
			}
		} else if at := l.place(item.Expr, qualifier); at >= 0 {
			add(at, item.Alias)
		} else {
			return false
		}
		if len(l.Columns) > mostLookedUp {
			return false
		}
	}
	return true
}

// place returns the column that an expression plainly names, or -1.
func (l *Lookup) place(e sql.Expr, qualifier string) int {
	name, ok := e.(*sql.Column)
	if !ok || name.Table != "" && (name.Table != qualifier || len(l.alike(name.Table+"."+name.Name)) > 0) {
		return -1
	}
	for at := range l.Table.Columns {
		if l.Table.Columns[at].Name == name.Name {
			return at
		}
	}
	if found := l.alike(name.Name); len(found) == 1 {
		return found[0]
	}
	return -1
}

// alike returns the columns that have a name in any letter case.
func (l *Lookup) alike(name string) (found []int) {
	for at := range l.Table.Columns {
		if strings.EqualFold(l.Table.Columns[at].Name, name) {
			found = append(found, at)
		}
	}
	return found
}
