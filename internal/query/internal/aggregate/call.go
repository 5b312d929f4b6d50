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
	// Row is set for count(DISTINCT (a, b)), in which a row with null fields counts too.
	Row bool
	// Descending is set for WITHIN GROUP (ORDER BY x DESC).
	Descending bool
	// Of is set for a call that Merging made.
	Of *Spec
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
	Required int
	// Copies is set if Update may keep a flat copy of every row, which for a dictionary can be far larger than the input.
	Copies     bool
	Result     vector.Type
	StateTypes []vector.Type
	New        func() Accumulator
	// OfDistinct, for some DISTINCT calls, is the call that gives the same result if it takes each value once.
	OfDistinct *Call
	// divisible says that the state is lists whose first is a set of values, which may be merged a part at a time.
	divisible bool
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

func mustResolve(s Spec) Call {
	call, err := s.Resolve()
	if err != nil {
		panic(err)
	}
	return call
}

// Resolve settles a call whose number of arguments the function takes.
func (s Spec) Resolve() (Call, error) {
	if s.Of != nil {
		call, err := s.Of.Resolve()
		return Merging(call), err
	}
	f := Lookup(s.Name)
	if f == nil || f.Refusal != "" {
		return Call{}, fmt.Errorf("there is no aggregate %s", s.Name)
	}
	call, err := f.settle(s)
	call.Spec = s
	return call, err
}

// settle resolves the function for converted arguments, and wraps it as the call needs.
func (f *Function) settle(s Spec) (Call, error) {
	s.Args, s.Constants, s.Distinct = slices.Clone(s.Args), slices.Concat(f.implied, s.Constants), s.Distinct || f.Distinct
	if f == Count && len(s.Args) > 1 {
		count, err := f.resolveConverted(Spec{Args: []vector.Type{vector.Bytes}, Distinct: true})
		return overTuples(count, s), err
	}
	spreads := len(s.Args) > 0 && f.spreads(s.Args[0])
	switch {
	case f.twin && !spreads:
		return Call{}, blame(0, "%s takes a multi-value column, not %s", f.Name, s.Args[0])
	case spreads && len(s.Order) > 0 && !s.Distinct:
		return Call{}, blame(0, "%s cannot order the elements of a multi-value column; UNNEST it first", f.Name)
	}
	for i, t := range s.Args {
		given, ok := t, false
		if spreads {
			t = t.Elem()
		}
		if s.Args[i], ok = f.Params[i].convert(t); !ok {
			return Call{}, blame(i, "%s takes %s, not %s", f.Name, f.Params[i].accepts, given)
		}
	}
	if f.refine != nil {
		if err := f.refine(&s); err != nil {
			return Call{}, err
		}
	}
	call, err := f.resolveConverted(s)
	if err == nil && spreads {
		call = overElements(call)
	}
	return call, err
}

// spreads reports whether the function reads the elements of an argument.
func (f *Function) spreads(t vector.Type) bool {
	_, takesWhole := f.Params[0].convert(t)
	return t.IsList() && f.Elements && (f.twin || !takesWhole)
}

func (f *Function) resolveConverted(s Spec) (Call, error) {
	call, err := f.resolve(s)
	if err != nil {
		return call, err
	}
	call.ArgTypes = s.Args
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
