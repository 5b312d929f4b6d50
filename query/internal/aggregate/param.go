package aggregate

import "github.com/gamay-db/gamay/internal/vector"

// A Param is an argument that is computed for each row.
type Param struct {
	Name    string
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
	anything = Param{Name: "x", accepts: "any value", convert: func(t vector.Type) (vector.Type, bool) { return t, true }}
	single   = Param{Name: "x", accepts: "a single value", convert: func(t vector.Type) (vector.Type, bool) { return t, !t.IsList() }}
	number   = Param{Name: "x", accepts: "a number", convert: func(t vector.Type) (vector.Type, bool) { return t, isNumber(t) }}
)

func isNumber(t vector.Type) bool { return t.IsNumeric() || t == vector.Bool || t == vector.Null }
