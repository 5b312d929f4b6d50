package expr

import (
	"errors"

	"github.com/gamay-db/gamay/internal/sql"
)

// A Binder gives syntax its meaning. It serves one statement or one table's transforms, on one goroutine.
// Its errors are *sql.Error, apart from what Column and Intercept return.
type Binder struct {
	// Column resolves a name.
	Column func(*sql.Column) (Expr, error)
	// Intercept, if set, is asked first at every node, and returns nil, nil to let binding go on.
	Intercept func(sql.Expr) (Expr, error)
	// IntegerDivision makes 7/2 give 3, as in Pinot's multi-stage engine.
	IntegerDivision bool
	// Now is what now() means: a TIMESTAMP, or a LONG of milliseconds.
	Now Expr
	// OtherFunctions are more names to suggest for an unknown function.
	OtherFunctions []string
	// Meter, if set, is told of the memory of large constants.
	Meter Meter

	repeated int // terms that rewriting has put in more than one place
	standIn  int // the last index that drawOnce gave out: below zero, apart from the columns
	folded   int // bytes that constant folding has produced
}

// A term is a bound expression and the place to blame for it.
type term struct {
	Expr
	at sql.Span
}

// Bind resolves names and overloads, inserts casts and folds constants.
func (b *Binder) Bind(e sql.Expr) (Expr, error) {
	if b.Intercept != nil {
		if bound, err := b.Intercept(e); bound != nil || err != nil {
			return bound, err
		}
	}
	bound, err := b.bindNode(e)
	if err == nil {
		bound, err = b.foldBulky(bound)
	}
	if err != nil {
		return nil, err
	}
	if c, ok := bound.(*Const); ok {
		if _, written := e.(*sql.Literal); !written {
			b.folded += valueBytes(c.Value)
		}
	}
	if b.folded > mostFolded {
		return nil, sql.Errorf(sql.ResourceLimit, e.Span(), "the constants computed so far are past the limit of 256 MiB")
	}
	return bound, nil
}

// BindCondition is Bind for an expression that must be true, false or null.
func (b *Binder) BindCondition(e sql.Expr) (Expr, error) {
	bound, err := b.Bind(e)
	if err != nil {
		return nil, err
	}
	return condition(term{bound, e.Span()})
}

func (b *Binder) bindNode(e sql.Expr) (Expr, error) {
	switch e := e.(type) {
	case *sql.Literal:
		return &Const{e.Value}, nil
	case *sql.Column:
		if b.Column == nil {
			return nil, sql.Errorf(sql.UnknownColumn, e.Span(), "there is no column %q here", e.Name)
		}
		return b.Column(e)
	case *sql.Call:
		return b.bindCall(e)
	case *sql.Case:
		return b.bindCase(e)
	case *sql.Cast:
		return b.bindCast(e)
	case *sql.Subquery:
		return nil, sql.Errorf(sql.Invalid, e.Span(), "a subquery cannot stand here")
	}
	return nil, sql.Errorf(sql.Invalid, e.Span(), "* can stand only in the select list and in count(*)")
}

func (b *Binder) bindAll(list ...sql.Expr) ([]term, error) {
	terms := make([]term, len(list))
	for i, e := range list {
		bound, err := b.Bind(e)
		if err != nil {
			return nil, err
		}
		terms[i] = term{bound, e.Span()}
	}
	return terms, nil
}

// invalid places an error of the function package in the text.
func invalid(at sql.Span, err error) error {
	placed := sql.Error{Code: sql.Invalid, Msg: err.Error()}
	if e, ok := errors.AsType[*sql.Error](err); ok {
		placed = *e
	}
	placed.Span = at
	return &placed
}
