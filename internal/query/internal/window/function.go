package window

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Function is the declaration of a window function. Its arguments are a value if it TakesValue, then its Constant
// if it has one, then a default if it Shifts.
type Function struct {
	Name    string
	Doc     string
	Example Example

	// TakesValue says that the result is another row's value of the first argument, and allows IGNORE NULLS.
	TakesValue bool
	// Constant names the argument that becomes a call's N. It is at least 1, unless the function Shifts.
	Constant string
	// Shifts makes the constant an offset of either sign, 1 if it is left out.
	Shifts bool
	// Framed is set if the function reads the window's frame. The others ignore it.
	Framed bool
	// Result is the type of a function that takes no value.
	Result vector.Type

	readsPeers, onlyCounts bool
	newKernel              func(*scope) kernel
}

// An Example is a call over the rows at the top of the reference, and its result for each.
type Example struct{ SQL, Want string }

var (
	declared  []*Function
	functions = map[string]*Function{}
)

func register(f Function) *Function {
	declared, functions[sql.CanonicalName(f.Name)] = append(declared, &f), &f
	return &f
}

// Lookup returns the function that has a name, in any of Pinot's spellings, or nil. It does not know aggregates.
func Lookup(name string) *Function { return functions[sql.CanonicalName(name)] }

// All returns the declarations.
func All() []*Function { return slices.Clone(declared) }

// Arity returns the least and the most arguments that the function takes.
func (f *Function) Arity() (least, most int) {
	if f.Shifts {
		return 1, 3
	}
	if f.TakesValue {
		least++
	}
	if f.Constant != "" {
		least++
	}
	return least, least
}

// Usage returns how the function is written, as in nth_value(x, n).
func (f *Function) Usage() string {
	args := f.Constant
	switch {
	case f.Shifts:
		args = "x[, " + f.Constant + "[, default]]"
	case f.TakesValue && f.Constant != "":
		args = "x, " + f.Constant
	case f.TakesValue:
		args = "x"
	}
	return f.Name + "(" + args + ")"
}
