package aggregate

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Spec is one use of a function, as plain data.
type Spec struct {
	Name      string
	Args      []vector.Type // none for count(*)
	Constants []vector.Value
	Distinct  bool
	// Order is the ORDER BY of an Ordered function. With Distinct, every key is the argument.
	Order []OrderKey
	// Descending is set for WITHIN GROUP (ORDER BY x DESC).
	Descending bool
}

// An OrderKey is one item of an aggregate's own ORDER BY.
type OrderKey struct {
	Type             vector.Type
	Desc, NullsFirst bool
}

// A Call is a resolved Spec.
type Call struct {
	Spec Spec
	// ArgTypes is what Update takes: the arguments, which the caller casts to these types, and then the keys of the
	// order, unless the call is DISTINCT.
	ArgTypes []vector.Type
	// Required is how many of those, from the first, must not be null for a row to count.
	Required   int
	Result     vector.Type
	StateTypes []vector.Type
	New        func() Accumulator
}

// An ArgumentError blames one of a call's arguments.
type ArgumentError struct {
	Index int
	Msg   string
}

func (e *ArgumentError) Error() string { return e.Msg }

func blame(index int, format string, args ...any) error {
	return &ArgumentError{index, fmt.Sprintf(format, args...)}
}

// AnyValue returns the call that gives one of a group's values that is not null, for any type.
func AnyValue(t vector.Type) Call { return mustResolve(Spec{Name: "anyValue", Args: []vector.Type{t}}) }

// CountRows returns count(*).
func CountRows() Call { return mustResolve(Spec{Name: Count.Name}) }

func mustResolve(s Spec) Call {
	call, err := s.Resolve()
	if err != nil {
		panic(err)
	}
	return call
}

// Resolve settles a call whose number of arguments the function takes.
func (s Spec) Resolve() (Call, error) {
	f := Lookup(s.Name)
	if f == nil {
		return Call{}, fmt.Errorf("there is no aggregate %s", s.Name)
	}
	inner := s
	inner.Constants, inner.Distinct = slices.Concat(f.implied, s.Constants), s.Distinct || f.Distinct
	var err error
	if inner.Args, err = f.convert(s.Args); err != nil {
		return Call{}, err
	}
	call, err := f.resolveConverted(inner)
	if err != nil {
		return call, err
	}
	if f.unwrapped != nil {
		call = overElements(call)
	}
	call.Spec = s
	return call, nil
}

// convert returns the types that the function is to see.
func (f *Function) convert(args []vector.Type) ([]vector.Type, error) {
	converted := make([]vector.Type, len(args))
	for i, t := range args {
		if i == 0 && f.unwrapped != nil {
			if !t.IsList() {
				return nil, blame(i, "%s takes a multi-value column, not %s", f.Name, t)
			}
			t = t.Elem()
		}
		var ok bool
		if converted[i], ok = f.Params[i].convert(t); ok {
			continue
		}
		if _, ok = f.Params[i].convert(t.Elem()); ok && i == 0 && f.Elements {
			return nil, blame(i, "%s takes %s, not %s; %[1]sMV reads the elements", f.Name, f.Params[i].accepts, t)
		}
		return nil, blame(i, "%s takes %s, not %s", f.Name, f.Params[i].accepts, args[i])
	}
	return converted, nil
}

func (f *Function) resolveConverted(s Spec) (Call, error) {
	call, err := f.resolve(s)
	if err != nil {
		return call, err
	}
	if call.ArgTypes == nil {
		call.ArgTypes = s.Args
	}
	for call.Required < len(s.Args) && !f.Params[call.Required].nullable {
		call.Required++
	}
	if !s.Distinct {
		for _, key := range s.Order {
			call.ArgTypes = append(slices.Clip(call.ArgTypes), key.Type)
		}
		return call, nil
	}
	if len(s.Args) > 1 {
		return call, fmt.Errorf("%s does not take DISTINCT", f.Name)
	} else if s.Args[0].IsList() {
		return call, blame(0, "DISTINCT on a multi-value column is not supported")
	}
	return overDistinct(call, len(s.Order)), nil
}
