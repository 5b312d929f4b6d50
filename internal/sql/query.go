package sql

// A Query is rows, with the WITH before them and the ORDER BY and paging after them.
type Query struct {
	With    []CTE
	Body    Body
	OrderBy []OrderItem
	Limit   int64 // -1: none
	Offset  int64
	Span    Span
}

// A CTE is one entry of WITH.
type CTE struct {
	Name    Name
	Columns []Name
	Query   *Query
}

// A Body is a *Select, *SetOp, *Values, or a *Query that stood in parentheses.
type Body interface{ body() }

// A Select is one SELECT, up to its ORDER BY.
type Select struct {
	Distinct bool
	Items    []SelectItem
	From     Source // nil: no FROM
	Where    Expr
	GroupBy  []Expr
	// Sets, unless nil, are the grouping sets that GROUPING SETS, ROLLUP and CUBE stand for, as rising places in GroupBy.
	// One key may be in GroupBy under several spellings.
	Sets    [][]int
	Having  Expr
	Windows []NamedWindow
	Qualify Expr
	Span    Span
}

// A SelectItem is one entry of the select list.
type SelectItem struct {
	Expr  Expr // may be *Star
	Alias string
}

// An OrderItem is one sort key. Unless the text says otherwise, nulls sort as the greatest values.
type OrderItem struct {
	Expr             Expr
	Desc, NullsFirst bool
}

// A SetKind is a set operation.
type SetKind uint8

// The set operations.
const (
	Union SetKind = iota
	Intersect
	Except
)

// A SetOp applies one set operation to two or more bodies, from left to right.
type SetOp struct {
	Kind     SetKind
	All      bool
	Operands []Body
	Span     Span
}

// Values is VALUES and its rows, each of at least one expression.
type Values struct {
	Rows [][]Expr
	Span Span
}

func (*Query) body()  {}
func (*Select) body() {}
func (*SetOp) body()  {}
func (*Values) body() {}

// A Source is what FROM reads: a *TableRef, *Derived, *Unnest or *Join.
type Source interface{ source() }

// An Alias renames a source, and its first columns. It is empty if none was written.
type Alias struct {
	Name    Name
	Columns []Name
}

// A TableRef names a table, a view or an entry of WITH.
type TableRef struct {
	Name  string
	Alias Alias
	Span  Span
}

// A Derived is a query in FROM.
type Derived struct {
	Query   *Query
	Alias   Alias
	Lateral bool
}

// An Unnest is UNNEST(lists) [WITH ORDINALITY]. It may read the sources to its left.
type Unnest struct {
	Lists      []Expr
	Ordinality bool
	Alias      Alias
	Span       Span
}

// A JoinKind says which rows a join keeps.
type JoinKind uint8

// The kinds of join. A comma and CROSS JOIN are an InnerJoin without a condition.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// A Join has at most one of On, Using and Natural.
type Join struct {
	Kind        JoinKind
	Left, Right Source
	On          Expr
	Using       []Name
	Natural     bool
	// AsOf marks an inner or left ASOF join. Match is its MATCH_CONDITION; if that is nil, On holds the comparison.
	AsOf  bool
	Match Expr
	Span  Span // of the words that name the join
}

func (*TableRef) source() {}
func (*Derived) source()  {}
func (*Unnest) source()   {}
func (*Join) source()     {}

// A NamedWindow is one entry of WINDOW.
type NamedWindow struct {
	Name   Name
	Window *Window
}

// A Window is what follows OVER.
type Window struct {
	Base        Name // the named window that this one is, or extends; may be empty
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame // nil: the default
	Span        Span
}

// A Frame is the rows around the current one that a window function reads.
type Frame struct {
	Unit     FrameUnit
	From, To FrameBound
	Exclude  Exclusion
	Span     Span
}

// A FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The units.
const (
	Rows FrameUnit = iota
	Range
	Groups
)

// A FrameBound is one end of a frame. Only Preceding and Following have an Offset.
type FrameBound struct {
	Kind   BoundKind
	Offset Expr
}

// A BoundKind says where a frame's end lies.
type BoundKind uint8

// The kinds of bound, in the order of the rows.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// An Exclusion is the rows that EXCLUDE takes out of a frame.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNone Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)
