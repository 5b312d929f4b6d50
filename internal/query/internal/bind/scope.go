package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/logical"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A scope is the rows of a FROM clause, or of a part of one, and the names of their columns.
type scope struct {
	*binder
	env     environment
	node    *logical.Node
	sources []*source
	// unqualified are the columns that a bare name can mean, in the order of *. USING puts one there for two.
	unqualified []*column
}

// A source is one table or query in FROM.
type source struct {
	names   []string // that can qualify its columns; messages use the first
	table   string   // its real name, if it is a table
	columns []*column
}

// A column is what a name stands for.
type column struct {
	name   string
	source *source // nil for one that USING made
	value  expr.Expr
	// stored is set where value puts defaults in the place of nulls.
	stored *expr.Ref
	// virtual columns are not part of *.
	virtual bool
}

// An outer is a scope that a subquery, or a lateral source, can read.
type outer struct {
	scope  *scope
	binder *expr.Binder // of the clause that the subquery stands in
	parent *outer
	used   bool
}

// scopeOf returns the scope of one source.
func (b *binder) scopeOf(r *rows, names []string, env environment) *scope {
	from := &source{names: names}
	for i, ref := range r.columns {
		value := &expr.Ref{Index: ref.Index, Name: r.names[i], Typ: ref.Typ}
		from.columns = append(from.columns, &column{name: r.names[i], source: from, value: value})
	}
	return &scope{binder: b, env: env, node: r.node, sources: []*source{from}, unqualified: from.columns}
}

// lookup returns the column of this scope that a name means, or nil.
func (s *scope) lookup(name *sql.Column) (*column, error) {
	if c := s.starred[name]; c != nil {
		return c, nil
	}
	path := name.Name
	if name.Table != "" {
		path = name.Table + "." + name.Name
	}
	// A flattened field's own name has dots in it, so any dot may be the one that ends a qualifier.
	found := named(s.unqualified, path)
	for dot := len(name.Table); dot > 0 && len(found) == 0; dot = strings.LastIndexByte(path[:dot], '.') {
		for _, from := range s.called(path[:dot]) {
			found = append(found, named(from.columns, path[dot+1:])...)
		}
	}
	return only(found, name)
}

// has reports whether a name belongs to this scope, be it ambiguous.
func (s *scope) has(name *sql.Column) bool {
	c, err := s.lookup(name)
	return c != nil || err != nil
}

func named(columns []*column, name string) (found []*column) {
	for _, c := range columns {
		if strings.EqualFold(c.name, name) {
			found = append(found, c)
		}
	}
	return found
}

// only returns the one column of those that have a name, or nil. Within one source, the exact spelling decides.
func only(found []*column, name *sql.Column) (*column, error) {
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	if other := slices.IndexFunc(found, func(c *column) bool { return c.source != found[0].source }); other >= 0 {
		err := sql.Errorf(sql.Invalid, name.Span(), "column %s is ambiguous: both %s and %s have it",
			vector.Excerpt(name.Name), found[0].source, found[other].source)
		if err.Hint = "write the table's name or alias before it"; name.Table != "" {
			err.Hint = "give each table an alias of its own"
		}
		return nil, err
	}
	if exact := slices.DeleteFunc(slices.Clone(found), func(c *column) bool { return c.name != name.Name }); len(exact) == 1 {
		return exact[0], nil
	}
	return nil, sql.Errorf(sql.Invalid, name.Span(), "column %s is ambiguous: %s has it more than once", vector.Excerpt(name.Name), found[0].source)
}

// called returns the sources that a qualifier means.
func (s *scope) called(qualifier string) (found []*source) {
	for _, from := range s.sources {
		if slices.ContainsFunc(from.names, func(name string) bool { return strings.EqualFold(name, qualifier) }) {
			found = append(found, from)
		}
	}
	return found
}

// String names a source in a message.
func (s *source) String() string {
	switch {
	case s == nil:
		return "a join with USING"
	case len(s.names) == 0:
		return "the subquery"
	}
	return strconv.Quote(s.names[0])
}

// owner returns the nearest scope around this one that has a name, or nil.
func (s *scope) owner(name *sql.Column) *outer {
	for o := s.env.outer; o != nil; o = o.parent {
		if o.scope.has(name) {
			return o
		}
	}
	return nil
}

// bindOuter binds a name that this scope does not have. The aliases in list only add to the near names.
func (s *scope) bindOuter(name *sql.Column, list *selectList) (expr.Expr, error) {
	if o := s.owner(name); o != nil {
		o.used = true
		return o.binder.Bind(name)
	}
	return nil, s.unknown(name, list)
}

// identities returns the columns of the rows that the scope's names read.
func (s *scope) identities() map[int]bool {
	found := map[int]bool{}
	note := func(columns []*column) {
		for _, c := range columns {
			for _, identity := range expr.Refs(c.value) {
				found[identity] = true
			}
		}
	}
	note(s.unqualified)
	for _, from := range s.sources {
		note(from.columns)
	}
	return found
}
