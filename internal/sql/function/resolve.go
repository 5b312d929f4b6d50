package function

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// An Argument is what is known of an argument before any row is seen.
type Argument struct {
	Type  vector.Type
	Value *vector.Value // nil unless it is a constant
}

// Resolve returns the form that needs the mildest conversions of args. It has a Param for each argument,
// followed by those that were left to their defaults.
func (s *Scalar) Resolve(args []Argument) (Form, error) {
	var best Form
	least, counted := impossible, false
	for _, form := range s.Forms {
		if !form.takes(len(args)) {
			continue
		}
		counted = true
		form.Params = slices.Clone(form.Params)
		for len(form.Params) < len(args) {
			form.Params = append(form.Params, form.Params[len(form.Params)-1])
		}
		cost := 0
		for i, arg := range args {
			cost = min(cost+form.Params[i].cost(arg.Type), impossible)
		}
		if cost < least {
			best, least = form, cost
		}
	}
	switch {
	case !counted:
		return best, WrongCount(s.Name, len(args), s.usages())
	case least == impossible:
		return best, refusal(fmt.Sprintf("%s cannot take (%s)", s.Name, typeList(args)), s.usages())
	}
	for i, arg := range args {
		if p := best.Params[i]; p.Role == Constant && (arg.Value == nil || arg.Value.Null || arg.Type != p.Type) {
			return best, fmt.Errorf("%s must be a text constant", p.Name)
		}
	}
	if best.Refine != nil {
		if err := best.Refine(&best, args); err != nil {
			return best, err
		}
	}
	return best, nil
}

// WrongCount returns the error for a call with a number of arguments that none of the usages has.
func WrongCount(name string, count int, usages []string) *sql.Error {
	noun := "arguments"
	if count == 1 {
		noun = "argument"
	}
	return refusal(fmt.Sprintf("%s cannot take %d %s", name, count, noun), usages)
}

func refusal(message string, usages []string) *sql.Error {
	return &sql.Error{Code: sql.Invalid, Msg: message, Hint: "write " + strings.Join(usages, " or ")}
}

func (s *Scalar) usages() []string {
	usages := make([]string, len(s.Forms))
	for i, form := range s.Forms {
		usages[i] = form.Usage(s.Name)
	}
	return usages
}

func (f Form) takes(count int) bool {
	if count < len(f.Params) {
		return f.Params[count].Default != nil
	}
	return count == len(f.Params) || f.Variadic
}

func typeList(args []Argument) string {
	const most = 8
	var names []string
	for _, arg := range args[:min(len(args), most)] {
		names = append(names, arg.Type.String())
	}
	if len(args) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// Takes reports whether an argument of the given type can be passed as it is.
func (p Param) Takes(from vector.Type) bool {
	return p.Type == vector.Null || Holds(p.Type, from) || p.Role == Document && from == vector.Variant
}

func (p Param) cost(from vector.Type) int {
	switch {
	case p.Type == vector.Null:
		return 0
	case p.Role == Document && from != vector.Null && from != vector.String && from != vector.JSON && from != vector.Variant:
		return impossible
	}
	return conversionCost(from, p.Type)
}

func (f *Form) convertAllTo(t vector.Type) {
	for i := range f.Params {
		f.Params[i].Type = t
	}
}
