package function

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/vector"
)

// The functions here take arrays of any element type, and find that type from their arguments.

var _ = declare(Arrays,
	&Scalar{
		Name: "item", Aliases: []string{"elementAt", "arrayElementAt"},
		Doc:     "`array[position]`, counted from 1, or from the end if negative. Out of range it is NULL.",
		Example: Example{"split('a,b,c', ',')[-1]", "c"},
		Forms:   []Form{genericForm(func(array Param) Form { return rowForm(array.Type.Elem(), item, array, long("position")) })},
	},
	&Scalar{
		Name: "valueIn", Doc: "The distinct elements that are among the values, in their order.",
		Example: Example{"valueIn(ARRAY[3, 1, 3, 2], 2, 3)", "[3,2]"},
		Forms: []Form{genericForm(func(array Param) Form {
			return Form{Params: []Param{array, elementParam(array)}, Variadic: true, Result: array.Type, Run: perRow(valueIn)}
		})},
	},
	&Scalar{
		Name: "arraysOverlap", Doc: "Whether two arrays have an element in common.", Example: Example{"arraysOverlap(ARRAY[1, 2], ARRAY[2.0])", "true"},
		Forms: []Form{genericForm(func(array Param) Form {
			return Form{Params: []Param{array, param(otherArrayParam, array.Type)}, Result: vector.Bool, Prepare: prepareOverlap}
		})},
	},
	&Scalar{
		Name: "arrayMin", Doc: "The smallest element, or NULL if there is none.", Example: Example{"arrayMin(ARRAY[3, 1])", "1"},
		Forms: []Form{extremeElementForm(-1)},
	},
	&Scalar{
		Name: "arrayMax", Doc: "The largest element, or NULL if there is none.", Example: Example{"arrayMax(ARRAY['a', 'b'])", "b"},
		Forms: []Form{extremeElementForm(1)},
	},
)

// The names of the parameters that share the element type.
const (
	arrayParam, otherArrayParam = "array", "other"
	elementParamName            = "x"
)

func elementParam(array Param) Param { return param(elementParamName, array.Type.Elem()) }

// genericForm makes a form for arrays of one type serve any: the type that the arrays' elements and x have in common.
func genericForm(typedForm func(array Param) Form) Form {
	form := typedForm(param(arrayParam, vector.ListOf(vector.String)))
	form.Result = vector.Null
	for i, p := range form.Params {
		if p.Name == arrayParam || p.Name == otherArrayParam || p.Name == elementParamName {
			form.Params[i].Type = vector.Null
		}
	}
	form.Refine = func(refined *Form, args []Argument) error {
		t, err := commonElement(refined.Params, args)
		if err != nil {
			return err
		}
		*refined = typedForm(param(arrayParam, vector.ListOf(t)))
		for len(refined.Params) < len(args) {
			refined.Params = append(refined.Params, refined.Params[len(refined.Params)-1])
		}
		return nil
	}
	return form
}

// commonElement takes a message's untyped array as text, unless another argument has a type.
func commonElement(params []Param, args []Argument) (vector.Type, error) {
	var elements []Argument
	for i, arg := range args {
		switch isArray := params[i].Name != elementParamName; {
		case params[i].Type != vector.Null || arg.Type == vector.Null || arg.Type == vector.Variant || isArray && arg.Type == vector.JSON:
		case isArray && !arg.Type.IsList():
			return 0, fmt.Errorf("%s is not an array", arg.Type)
		case isArray:
			elements = append(elements, Argument{Type: arg.Type.Elem()})
		case arg.Type.IsList():
			return 0, errNestedArray
		case arg.Value != nil && arg.Type == vector.Double && len(elements) > 0 && elements[0].Type == vector.Float:
			// as in a comparison, 5.1 is the FLOAT nearest to it
		default:
			elements = append(elements, arg)
		}
	}
	t, err := CommonType(elements)
	if t == vector.Null {
		t = vector.String
	}
	return t, err
}

func item(f *Frame) error {
	elems, from, to := f.elements(0)
	position, length := f.int(1), int64(to-from)
	if position < 0 {
		position += length + 1
	}
	if position < 1 || position > length {
		return f.putNull()
	}
	f.Out.AppendRow(elems, from+int(position)-1)
	return nil
}

func valueIn(f *Frame) error {
	elems, from, to := f.elements(0)
	f.scratch = vector.Resize(f.scratch, len(f.Args)) // 1 for each value that has been found
	clear(f.scratch)
	for e := from; e < to; e++ {
		for arg := 1; arg < len(f.Args); arg++ {
			if x, row := f.at(arg); vector.Compare(elems, e, x, row) != 0 {
				continue
			}
			if f.scratch[arg] == 0 {
				f.Out.Elems.AppendRow(elems, e)
			}
			f.scratch[arg] = 1
			break
		}
	}
	f.Out.EndList()
	return nil
}

// prepareOverlap sorts the elements of both arrays together, so that long ones do not cost the product of their lengths.
func prepareOverlap([]vector.Value) (Kernel, error) {
	var pool elementPool
	return perRow(func(f *Frame) error {
		_, from, to := f.elements(0)
		places, firsts := sortPlaces(&pool.values, pool.fill(f, 2)), uint32(to-from)
		for i := 1; i < len(places); i++ {
			if a, b := places[i-1], places[i]; a < firsts && b >= firsts && vector.Compare(&pool.values, int(a), &pool.values, int(b)) == 0 {
				return f.putBool(true)
			}
		}
		return f.putBool(false)
	}), nil
}

func extremeElementForm(wanted int) Form {
	compute := func(f *Frame) error {
		elems, best, to := f.elements(0)
		if best == to {
			return f.putNull()
		}
		for e := best + 1; e < to; e++ {
			if vector.Compare(elems, e, elems, best) == wanted {
				best = e
			}
		}
		f.Out.AppendRow(elems, best)
		return nil
	}
	form := genericForm(func(array Param) Form { return rowForm(array.Type.Elem(), compute, array) })
	refine := form.Refine
	form.Refine = func(form *Form, args []Argument) error {
		if args[0].Type == vector.Variant || args[0].Type == vector.JSON { // as text, 9 would be above 10
			return refine(form, []Argument{{Type: vector.ListOf(vector.Decimal)}})
		}
		return refine(form, args)
	}
	return form
}
