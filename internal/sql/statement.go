package sql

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

// A CreateView is CREATE [OR REPLACE] VIEW [IF NOT EXISTS] name [(columns)] AS query.
type CreateView struct {
	Name                 Name
	Columns              []Name
	Query                *Query
	Replace, IfNotExists bool
}

// A DropView is DROP VIEW [IF EXISTS] name.
type DropView struct {
	Name     Name
	IfExists bool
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
