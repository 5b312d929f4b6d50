// Package aggregate declares the aggregate functions, one to a file, and implements each as mergeable state.
//
// An [Accumulator] holds one aggregate's state for any number of groups. Its state travels as ordinary vectors, so the
// same Merge joins the work of cores and of servers. The caller drops null arguments and rows that fail a FILTER,
// and DISTINCT wraps any function, so a function itself knows none of the three.
package aggregate

import (
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// Rows are the input of one step.
type Rows struct {
	Count int
	// Groups has each row's group. It is nil when there is only group 0.
	Groups []uint32
}

func (r Rows) group(i int) uint32 {
	if r.Groups == nil {
		return 0
	}
	return r.Groups[i]
}

// An Accumulator computes one aggregate. It serves one goroutine, and borrows the vectors that it is given.
type Accumulator interface {
	// Grow makes room for groups up to the given count.
	Grow(groups int)
	// Update adds values, none of them null. They may be dictionary-coded, and are nil for count(*).
	Update(rows Rows, values *vector.Vector)
	// Merge adds rows of what State returned from another accumulator of the same call.
	Merge(rows Rows, state []*vector.Vector)
	// State returns the state as flat columns of the call's StateTypes, a row for each group.
	State() ([]*vector.Vector, error)
	// Finish returns each group's result.
	Finish() (*vector.Vector, error)
	// Size returns the bytes held.
	Size() int
}

// A Call is a function settled for one argument type.
type Call struct {
	Result     vector.Type
	StateTypes []vector.Type
	New        func() Accumulator
}

// A Function is the declaration of an aggregate.
type Function struct {
	Name    string
	Accepts string // completes "sum takes"
	// Distinct is set for a name that implies DISTINCT.
	Distinct bool
	// Resolve returns the call for an argument type, if it is one that the function accepts.
	Resolve func(argument vector.Type) (Call, bool)
}

var functions = map[string]*Function{}

func register(f Function) *Function {
	functions[sql.CanonicalName(f.Name)] = &f
	return &f
}

// Lookup returns the function that has a name, in any of Pinot's spellings, or nil.
func Lookup(name string) *Function { return functions[sql.CanonicalName(name)] }

// Names returns the names of all functions.
func Names() []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(functions)) {
		names = append(names, functions[key].Name)
	}
	return names
}

func grow[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s, max(n, 2*cap(s))-len(s)) // doubling copies less than append's gentler growth
	}
	return s[:max(n, len(s))]
}
