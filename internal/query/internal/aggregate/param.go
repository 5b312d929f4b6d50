package aggregate

import (
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Param is an argument that is computed for each row.
type Param struct {
	Name string
	// Nests is set where what jsonPath finds stays JSON, and does not become text.
	Nests   bool
	accepts string // completes "sum takes"
	// convert returns the type that an argument is cast to, if it is accepted.
	convert func(vector.Type) (vector.Type, bool)
	// nullable lets rows count in which the argument is null. Such parameters come last.
	nullable bool
}

func (p Param) named(name string) Param {
	p.Name = name
	return p
}

func (p Param) orNull() Param {
	p.nullable = true
	return p
}

var (
	anything  = Param{Name: "x", accepts: "any value", convert: func(t vector.Type) (vector.Type, bool) { return t, true }}
	jsonValue = Param{Name: "x", Nests: true, accepts: anything.accepts, convert: anything.convert}
	single    = Param{Name: "x", accepts: "a single value", convert: func(t vector.Type) (vector.Type, bool) { return t, !t.IsList() }}
	number    = Param{Name: "x", accepts: "a number", convert: func(t vector.Type) (vector.Type, bool) { return t, isNumber(t) }}
	whole     = Param{Name: "x", accepts: "an integer", convert: func(t vector.Type) (vector.Type, bool) { return t, t.IsInteger() || t == vector.Null }}

	double = Param{Name: "x", accepts: "a number", convert: func(t vector.Type) (vector.Type, bool) {
		return vector.Double, isNumber(t) || t == vector.Timestamp
	}}
	exact = Param{Name: "x", accepts: "a number or its text", convert: func(t vector.Type) (vector.Type, bool) {
		return vector.Decimal, isNumber(t) || t == vector.String
	}}
	text      = Param{Name: "x", accepts: "a single value", convert: func(t vector.Type) (vector.Type, bool) { return vector.String, !t.IsList() }}
	condition = Param{Name: "condition", accepts: "a BOOLEAN", convert: func(t vector.Type) (vector.Type, bool) {
		return vector.Bool, t == vector.Bool || t == vector.Null
	}}
)

func isNumber(t vector.Type) bool { return t.IsNumeric() || t == vector.Bool || t == vector.Null }

// castToNamed serves Pinot's functions that are told the type of their first argument, in their first constant.
func castToNamed(s *Spec) error {
	if len(s.Constants) == 0 {
		return nil
	}
	for t := vector.Bool; t.IsStorable(); t++ {
		if strings.EqualFold(s.Constants[0].Text, t.String()) {
			s.Args[0] = t
			return nil
		}
	}
	return blame(len(s.Args), "%s is not a type such as 'LONG', 'DOUBLE' or 'STRING'", vector.Excerpt(s.Constants[0].Text))
}
