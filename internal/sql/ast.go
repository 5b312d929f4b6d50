package sql

import "github.com/gamay-db/gamay/internal/vector"

// An Expr is a *Column, *Star, *Literal, *Call, *Case, *Cast or *Subquery.
type Expr interface {
	Span() Span
	place() *Node
}

// A Node is what all expressions have in common.
type Node struct {
	At     Span
	height int // of the tree below
}

// Span returns where the expression stands in the text.
func (n *Node) Span() Span { return n.At }

func (n *Node) place() *Node { return n }

// A Column is a name, with what stood before its last dot in Table.
type Column struct {
	Node
	Table, Name string
}

// A Star is * or table.*, in a select list or as the argument of a call.
type Star struct {
	Node
	Table string
}

// A Literal is a constant. A bare NULL has the type vector.Null.
// A DOUBLE literal's shortest decimal form is exactly the number that was written.
type Literal struct {
	Node
	Value vector.Value
}

// A Call applies a function, an aggregate or an operator.
type Call struct {
	Node
	Name     string // as written, or one of the Op names
	Args     []Expr
	Distinct bool
	Filter   Expr // FILTER (WHERE ...)
	// OrderBy is an aggregate's own, written inside its parentheses or as WITHIN GROUP.
	OrderBy     []OrderItem
	Over        *Window
	IgnoreNulls bool
}

// The names of the calls that operators become. NOT IN, NOT BETWEEN and the like are OpNot of the plain form.
const (
	OpAnd            = "and" // two or more operands
	OpOr             = "or"  // two or more operands
	OpNot            = "not"
	OpEq             = "equals"
	OpNe             = "notEquals"
	OpLt             = "lessThan"
	OpLe             = "lessThanOrEqual"
	OpGt             = "greaterThan"
	OpGe             = "greaterThanOrEqual"
	OpIn             = "in"      // the value, then the list
	OpBetween        = "between" // the value, the low bound, the high bound
	OpLike           = "like"    // the value, the pattern, perhaps the escape
	OpILike          = "ilike"
	OpSimilarTo      = "similarTo"
	OpIsNull         = "isNull"
	OpIsNotNull      = "isNotNull"
	OpIsTrue         = "isTrue"
	OpIsFalse        = "isFalse"
	OpIsDistinctFrom = "isDistinctFrom"
	OpPlus           = "plus"
	OpMinus          = "minus"
	OpTimes          = "times"
	OpDivide         = "divide"
	OpMod            = "mod"
	OpNegate         = "negate"
	OpConcat         = "concat"
	OpArray          = "arrayValueConstructor"
	OpItem           = "item" // a[i]
	OpAtTimeZone     = "atTimeZone"
	OpRow            = "row" // (a, b), which can only be compared
)

// RowFields returns the values of (a, b, ...), and anything else as a row of one.
func RowFields(e Expr) []Expr {
	if row, ok := e.(*Call); ok && row.Name == OpRow {
		return row.Args
	}
	return []Expr{e}
}

// A Case is CASE [Operand] WHEN ... THEN ... [ELSE ...] END.
type Case struct {
	Node
	Operand Expr // nil in a searched CASE
	Whens   []When
	Else    Expr // may be nil
}

// A When is one arm of a Case.
type When struct{ If, Then Expr }

// A Cast is CAST(Arg AS Type) or Arg::Type.
type Cast struct {
	Node
	Arg              Expr
	Type             vector.Type
	Precision, Scale int  // of DECIMAL(p, s); Precision is 0 when none was written
	Try              bool // a value that does not convert gives NULL
}

// A SubqueryKind says what an expression makes of a query's rows.
type SubqueryKind uint8

// The kinds. x IN (query) is x = ANY (query), and x op ALL (query) is OpNot of ANY with the opposite comparison.
const (
	Scalar SubqueryKind = iota
	Exists
	Any
)

// A Subquery is a query inside an expression.
type Subquery struct {
	Node
	Kind  SubqueryKind
	Query *Query
	// For Any: the value or OpRow on the left, and one of the six comparisons.
	Left Expr
	Op   string
}

// Walk visits e and, wherever visit returns true, the expressions inside it, in the order of the text.
// A nil e is not visited, and neither are the expressions of a subquery's query.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	switch e := e.(type) {
	case *Call:
		for _, arg := range e.Args {
			Walk(arg, visit)
		}
		walkOrder(e.OrderBy, visit)
		Walk(e.Filter, visit)
		if e.Over != nil {
			for _, key := range e.Over.PartitionBy {
				Walk(key, visit)
			}
			walkOrder(e.Over.OrderBy, visit)
		}
	case *Subquery:
		Walk(e.Left, visit)
	case *Case:
		Walk(e.Operand, visit)
		for _, when := range e.Whens {
			Walk(when.If, visit)
			Walk(when.Then, visit)
		}
		Walk(e.Else, visit)
	case *Cast:
		Walk(e.Arg, visit)
	}
}

func walkOrder(items []OrderItem, visit func(Expr) bool) {
	for _, item := range items {
		Walk(item.Expr, visit)
	}
}
