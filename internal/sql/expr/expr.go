package expr

import (
	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// An Expr is a typed expression over the columns of a batch. It never changes once built.
type Expr interface {
	Type() vector.Type
	// String is canonical and exact: equal strings mean equal expressions. It costs the size of the expression.
	String() string
}

// A Ref reads a column of the batch.
type Ref struct {
	Index int
	Name  string
	Typ   vector.Type
}

// A Const is the same value in every row.
type Const struct{ Value vector.Value }

// A CompareOp is one of the six comparisons.
type CompareOp uint8

// The comparisons.
const (
	Eq CompareOp = iota
	Ne
	Lt
	Le
	Gt
	Ge
)

var mirrored = [...]CompareOp{Eq: Eq, Ne: Ne, Lt: Gt, Le: Ge, Gt: Lt, Ge: Le}

// Mirrored returns the comparison that says the same once its operands have changed sides.
func (op CompareOp) Mirrored() CompareOp { return mirrored[op] }

// A Compare orders two values of one class as vector.Compare does. A constant is on the right and is not null.
// Against an INT it can be any LONG, and against a FLOAT any DOUBLE.
type Compare struct {
	Op          CompareOp
	Left, Right Expr
}

// An In tests whether Arg is among Values: two or more of Arg's class, ascending, distinct and not null.
type In struct {
	Arg    Expr
	Values []vector.Value
	Not    bool
}

// An IsNull tests for null, and is never null itself.
type IsNull struct {
	Arg Expr
	Not bool
}

// An And is false if any operand is, else null if any is, else true. No operand is itself an And.
type And struct{ Args []Expr }

// An Or is true if any operand is, else null if any is, else false. No operand is itself an Or.
type Or struct{ Args []Expr }

// A Not swaps true and false.
type Not struct{ Arg Expr }

// A Case is the result of the first arm that applies, else null. Every result has the class of Typ.
type Case struct {
	Arms []Arm
	Typ  vector.Type
}

// An Arm applies where If is true. Without an If it applies where Then is not null, which serves ELSE and COALESCE.
type Arm struct{ If, Then Expr }

// A Call applies a scalar function or a cast to arguments that have the types of its parameters.
type Call struct {
	Name string
	Args []Expr

	form   function.Form
	recipe recipe
	span   sql.Span
}

// An anyElement is true where some element of a list passes a test, in which Ref 0 is the element.
type anyElement struct{ list, test Expr }

// A failure is a constant that could not be computed, such as 1 % 0. It faults only on rows that need it.
type failure struct {
	of  Expr
	err error
}

// Type returns the column's type.
func (e *Ref) Type() vector.Type { return e.Typ }

// Type returns the value's type.
func (e *Const) Type() vector.Type { return e.Value.Type }

// Type returns BOOLEAN.
func (*Compare) Type() vector.Type { return vector.Bool }

// Type returns BOOLEAN.
func (*In) Type() vector.Type { return vector.Bool }

// Type returns BOOLEAN.
func (*IsNull) Type() vector.Type { return vector.Bool }

// Type returns BOOLEAN.
func (*And) Type() vector.Type { return vector.Bool }

// Type returns BOOLEAN.
func (*Or) Type() vector.Type { return vector.Bool }

// Type returns BOOLEAN.
func (*Not) Type() vector.Type { return vector.Bool }

// Type returns the type that the arms have in common.
func (e *Case) Type() vector.Type { return e.Typ }

// Type returns the function's result type.
func (e *Call) Type() vector.Type { return e.form.Result }

func (*anyElement) Type() vector.Type { return vector.Bool }

func (e *failure) Type() vector.Type { return e.of.Type() }

// DivideDecimals is SQL's a / b for decimals, to at least 34 digits. b must not be zero.
func DivideDecimals(a, b decimal.Decimal) decimal.Decimal { return function.DivideDecimals(a, b) }
