package sql

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Statement is one request: a command and the options written around it.
type Statement struct {
	Options []Option // weakest first: OPTION(...), then SET
	Command Command
}

// An Option is a query option, as written but without quotes.
type Option struct{ Key, Value string }

// A Command is a *Query, *Explain, *ShowTables, *Describe, *CreateView or *DropView.
type Command interface{ command() }

// An Explain is EXPLAIN [ANALYZE] [PLAN FOR] and a query.
type Explain struct {
	Query   *Query
	Analyze bool
}

// ShowTables is SHOW TABLES.
type ShowTables struct {
	Limit int64 // -1: none
}

// A Describe asks for the columns of a table or view.
type Describe struct {
	Table *TableRef
	Limit int64 // -1: none
}

// A CreateView is CREATE [OR REPLACE] [MATERIALIZED] VIEW [IF NOT EXISTS] name [(columns)] AS query.
type CreateView struct {
	Name                 Name
	Columns              []Name
	Query                *Query
	Replace, IfNotExists bool
	Materialized         bool
}

// ColumnNames returns the names of the view's columns, given those of its query's, if every one can be named.
func (v *CreateView) ColumnNames(ofQuery []string) ([]string, error) {
	if len(v.Columns) > len(ofQuery) {
		return nil, Errorf(Invalid, v.Columns[len(ofQuery)].Span, "the view names %d columns, but its query gives %d", len(v.Columns), len(ofQuery))
	}
	names, seen := slices.Clone(ofQuery), map[string]bool{}
	for i, column := range v.Columns {
		names[i] = column.Text
	}
	for _, name := range names {
		folded := strings.ToLower(name)
		if seen[folded] {
			return nil, &Error{Code: Invalid, Span: v.Name.Span, Msg: "the view has two columns named " + vector.Excerpt(name), Hint: "rename one with AS"}
		}
		seen[folded] = true
	}
	return names, nil
}

// A DropView is DROP [MATERIALIZED] VIEW [IF EXISTS] name.
type DropView struct {
	Name                   Name
	IfExists, Materialized bool
}

// A Name is an identifier, without its quotes.
type Name struct {
	Text string
	Span Span
}

func (*Query) command()      {}
func (*Explain) command()    {}
func (*ShowTables) command() {}
func (*Describe) command()   {}
func (*CreateView) command() {}
func (*DropView) command()   {}
