package function

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Family is a section of the reference page.
type Family string

// The families, in the order of the reference page.
const (
	Logic      Family = "Comparison and logic"
	Arithmetic Family = "Arithmetic"
	Math       Family = "Mathematics"
	Bits       Family = "Bits"
	Strings    Family = "Strings"
	Patterns   Family = "Patterns"
	Encodings  Family = "Encodings and digests"
	Time       Family = "Dates and times"
	JSON       Family = "JSON"
	Arrays     Family = "Arrays"
)

// An Example is an expression and the text of its result.
type Example struct{ SQL, Want string }

// A Scalar declares a function.
type Scalar struct {
	Name    string
	Aliases []string
	Doc     string
	Example Example
	Forms   []Form // of those that fit equally well, the first is taken

	// Sibling, if set, is the same function for another type. Its description and example serve this one too.
	Sibling *Scalar

	// AnyElement makes a test apply to a multi-value first argument: it passes if any element does.
	AnyElement bool

	Family Family // set by declare
}

func (s *Scalar) also(aliases ...string) *Scalar {
	s.Aliases = append(s.Aliases, aliases...)
	return s
}

// A Form is one way to call a function. It has either Run or Prepare, perhaps only after Refine.
type Form struct {
	Params   []Param
	Variadic bool        // the last parameter may repeat
	Result   vector.Type // vector.Null if Refine sets it

	SeesNulls bool // the kernel runs on null arguments; otherwise they give null
	Volatile  bool // equal arguments can give different results

	// Run is a kernel without state.
	Run Kernel
	// Prepare returns a kernel for one goroutine. Its argument has a value at the place of each setting.
	Prepare func(settings []vector.Value) (Kernel, error)
	// Refine completes a form whose types depend on its arguments. The form has one Param for each argument.
	Refine func(form *Form, args []Argument) error
}

// A Param describes an argument.
type Param struct {
	Name    string
	Type    vector.Type // vector.Null takes any type as it is
	Role    Role
	Default *vector.Value // nil if the argument is required
}

// A Role says more about a parameter than its type does.
type Role uint8

// The roles.
const (
	Plain    Role = iota
	Moment        // a LONG that counts from 1970, which may also be given as a TIMESTAMP or as its text
	Document      // JSON text: a STRING, JSON or VARIANT, left as it is
	Setting       // goes to Prepare: a pattern, path, unit or zone; slow unless constant
	Constant      // a Setting that decides the result's type, and so cannot vary
)

var (
	timeParam      = Param{Name: "time", Type: vector.Long, Role: Moment}
	timestampParam = param("time", vector.Timestamp)
	documentParam  = Param{Name: "json", Type: vector.String, Role: Document}
)

func param(name string, t vector.Type) Param { return Param{Name: name, Type: t} }

func text(name string) Param     { return param(name, vector.String) }
func long(name string) Param     { return param(name, vector.Long) }
func double(name string) Param   { return param(name, vector.Double) }
func anything(name string) Param { return param(name, vector.Null) }
func setting(name string) Param  { return Param{Name: name, Type: vector.String, Role: Setting} }
func constant(name string) Param { return Param{Name: name, Type: vector.String, Role: Constant} }

func (p Param) orText(fallback string) Param {
	p.Default = &vector.Value{Type: p.Type, Text: fallback}
	return p
}

func (p Param) orInt(fallback int64) Param {
	p.Default = &vector.Value{Type: p.Type, Int: fallback}
	return p
}

func (p Param) isSetting() bool { return p.Role == Setting || p.Role == Constant }

// rowForm returns the common kind of form: one that computes a row at a time and has no settings.
func rowForm(result vector.Type, compute func(*Frame) error, params ...Param) Form {
	return Form{Params: params, Result: result, Run: perRow(compute)}
}

var (
	declared []*Scalar
	byName   = map[string]*Scalar{}
)

// declare registers the functions of a file. Its result only lets that happen in a variable declaration.
func declare(family Family, scalars ...*Scalar) []*Scalar { //nolint:unparam // see above
	for _, scalar := range scalars {
		scalar.Family = family
		declared = append(declared, scalar)
		for _, name := range append([]string{scalar.Name}, scalar.Aliases...) {
			if byName[sql.CanonicalName(name)] != nil {
				panic("function " + name + " is declared twice")
			}
			byName[sql.CanonicalName(name)] = scalar
		}
	}
	return scalars
}

// Lookup returns the function with a name or alias, in any letter case and with any underscores, or nil.
func Lookup(name string) *Scalar { return byName[sql.CanonicalName(name)] }

// All returns every function. Callers must not change them.
func All() []*Scalar { return slices.Clone(declared) }

// Usage returns how to call the form: substr(s STRING, from LONG[, to LONG]).
func (f Form) Usage(name string) string {
	var usage strings.Builder
	optional := 0
	for i, p := range f.Params {
		if p.Default != nil {
			usage.WriteByte('[')
			optional++
		}
		if i > 0 {
			usage.WriteString(", ")
		}
		usage.WriteString(p.Name)
		if p.Role == Plain && p.Type != vector.Null {
			usage.WriteString(" " + p.Type.String())
		}
	}
	if f.Variadic {
		usage.WriteString(", ...")
	}
	return name + "(" + usage.String() + strings.Repeat("]", optional) + ")"
}
