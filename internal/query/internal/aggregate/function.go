package aggregate

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Function is the declaration of an aggregate. Its arguments are Params, computed for each row, and then Constants.
type Function struct {
	Name    string
	Aliases []string
	Family  Family
	Doc     string
	Example Example

	Params    []Param
	Constants []Constant
	// Distinct is set for a name that implies DISTINCT.
	Distinct bool
	// Ordered is set where the order of the rows matters. Other functions ignore an ORDER BY.
	Ordered bool
	// WithinGroup lets the parameter be written as WITHIN GROUP (ORDER BY x).
	WithinGroup bool
	// Elements gives the function a twin, whose name ends in MV, that reads every element of a multi-value column.
	// The function does so too, unless its parameter takes a whole list.
	Elements bool

	// AlsoScalar is set where the name, with more arguments, is that of a scalar function.
	AlsoScalar bool
	// Refusal, if set, is why a function of Pinot's is not served.
	Refusal string

	// refine, if set, lets the constants change the types of the arguments, or ask for DISTINCT.
	refine func(*Spec) error
	// resolve fills in Result, StateTypes and New. It is given converted types.
	resolve func(Spec) (Call, error)
	// twin is set for the name that ends in MV.
	twin bool
	// implied are constants that the name holds, as in percentile95.
	implied []vector.Value
}

// A Family is a section of the reference page.
type Family string

// The families.
const (
	Basic       Family = "Counts, sums and extremes"
	Logic       Family = "Logic and bits"
	Distincts   Family = "Distinct values"
	Statistics  Family = "Statistics"
	Percentiles Family = "Percentiles and distributions"
	Picks       Family = "One row's value"
	Collections Family = "Arrays, text and JSON"
)

// An Example is a call over the table at the top of the reference page, and its result.
type Example struct{ SQL, Want string }

// A Constant is an argument that is the same for all rows.
type Constant struct {
	Name     string
	Type     vector.Type // what the argument is cast to; vector.Null leaves it as it is
	Optional bool
}

var (
	declared  []*Function
	functions = map[string]*Function{}
)

func register(f Function) *Function {
	declared = append(declared, &f)
	twin := f
	twin.Name, twin.Aliases, twin.twin = f.Name+"MV", nil, true
	for _, name := range append([]string{f.Name}, f.Aliases...) {
		if functions[sql.CanonicalName(name)] = &f; f.Elements {
			functions[sql.CanonicalName(name+"MV")] = &twin
		}
	}
	return &f
}

var numberedPercentile = regexp.MustCompile(`^(percentile[a-z]*)(100|\d\d?)(mv)?$`)

// Lookup returns the function that has a name, in any of Pinot's spellings, or nil.
func Lookup(name string) *Function {
	name = sql.CanonicalName(name)
	if f := functions[name]; f != nil || !strings.HasPrefix(name, "percentile") {
		return f
	}
	parts := numberedPercentile.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	base := functions[parts[1]+parts[3]]
	if base == nil || !base.Elements {
		return nil
	}
	percent, _ := strconv.ParseFloat(parts[2], 64) // the pattern admits only digits
	f := *base
	f.Name = strings.TrimSuffix(f.Name, "MV") + parts[2] + strings.ToUpper(parts[3])
	f.Constants, f.implied = nil, []vector.Value{{Type: vector.Double, Float: percent}}
	return &f
}

// Is reports whether a call is one of an aggregate.
func Is(call *sql.Call) bool {
	f := Lookup(call.Name)
	return f != nil && (!f.AlsoScalar || len(call.Args) <= len(f.Params))
}

// Names returns the names of all functions, aliases too.
func Names() []string {
	names := map[string]bool{}
	for _, f := range functions {
		if f.Refusal != "" {
			continue
		}
		names[f.Name] = true
		for _, alias := range f.Aliases {
			names[alias] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// All returns the declarations.
func All() []*Function { return declared }

// Usage returns how the function is written, as in percentile(x, percent).
func (f *Function) Usage() string {
	var names []string
	for _, param := range f.Params {
		names = append(names, param.Name)
	}
	usage, closing := f.Name+"("+strings.Join(names, ", "), ")"
	for _, constant := range f.Constants {
		if constant.Optional {
			usage, closing = usage+"[", "]"+closing
		}
		usage += ", " + constant.Name
	}
	return usage + closing
}

// Takes reports whether the function can be called with so many arguments.
func (f *Function) Takes(args int) bool {
	constants := args - len(f.Params)
	return constants >= 0 && constants <= len(f.Constants) && (constants == len(f.Constants) || f.Constants[constants].Optional)
}
