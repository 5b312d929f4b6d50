package function

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// Pinot puts the element type into the name of an array function, which is also how a message's untyped array
// gets its type. So each function is declared once here, for a list of types and, without a type in its name, for any.

type elementType struct {
	suffix string
	typ    vector.Type
}

var (
	ints, longs   = elementType{"Int", vector.Int}, elementType{"Long", vector.Long}
	floats        = elementType{"Float", vector.Float}
	doubles, strs = elementType{"Double", vector.Double}, elementType{"String", vector.String}
)

var _ = declare(Arrays, slices.Concat(
	typed("arrayElementAt", "The element at a position, counted from 1. Out of range it is 0, or empty text, as in Pinot.",
		Example{"([3, 1], 2)", "1"}, []elementType{ints, longs, floats, doubles, strs},
		func(array Param) Form { return rowForm(array.Type.Elem(), elementAt, array, long("position")) }),
	anyAndTyped("arrayIndexOf", "The position of the first `x`, counted from 0, or -1.", Example{"([3, 1], 1)", "1"}, []elementType{ints, longs, strs},
		withElement(vector.Int, func(f *Frame) error { return f.putInt(int64(f.indexOfElement())) })),
	anyAndTyped("arrayContains", "Whether `x` is an element.", Example{"([3, 1], 2)", "false"}, []elementType{ints, longs, strs},
		withElement(vector.Bool, func(f *Frame) error { return f.putBool(f.indexOfElement() >= 0) })),
	anyAndTyped("arrayRemove", "The array without its first `x`.", Example{"([3, 1, 3], 3)", "[1,3]"}, []elementType{ints, longs, strs},
		func(array Param) Form { return withElement(array.Type, removeElement)(array) }),
	anyAndTyped("arraySlice", "The elements from `from` to before `to`, counted from 0 and kept within the array.",
		Example{"([3, 1, 2], 1, 9)", "[1,2]"}, []elementType{ints, longs, strs},
		func(array Param) Form { return rowForm(array.Type, sliceArray, array, long("from"), long("to")) }),
	anyAndTyped("arraySort", "The elements in ascending order.", Example{"([3, 1])", "[1,3]"}, []elementType{ints, longs, strs},
		rearranging(1, sortPlaces)),
	anyAndTyped("arrayReverse", "The elements from last to first.", Example{"([3, 1])", "[1,3]"}, []elementType{ints, longs, strs},
		rearranging(1, func(_ *vector.Vector, places []uint32) []uint32 { slices.Reverse(places); return places })),
	anyAndTyped("arrayDistinct", "The first of each distinct element.", Example{"([3, 1, 3])", "[3,1]"}, []elementType{ints, longs, strs},
		rearranging(1, firstOfEach)),
	anyAndTyped("arrayUnion", "The first of each distinct element of two arrays.", Example{"([3, 1], [1, 2])", "[3,1,2]"}, []elementType{ints, longs, strs},
		rearranging(2, firstOfEach)),
	anyAndTyped("arrayConcat", "The elements of one array, then of another.", Example{"([3], [1, 3])", "[3,1,3]"}, []elementType{ints, longs, floats, doubles, strs},
		rearranging(2, func(_ *vector.Vector, places []uint32) []uint32 { return places })),
	[]*Scalar{{
		Name: "arrayToString", Aliases: []string{"arrayJoin"},
		Doc:     "The elements with a delimiter between them. `nullText` stands for empty elements, which is how Pinot marks nulls.",
		Example: Example{"arrayToString(ARRAY['a', '', 'b'], '-', '?')", "a-?-b"},
		Forms:   []Form{rowForm(vector.String, joinArray, param("array", vector.ListOf(vector.String)), text("delimiter"), text("nullText").orText(""))},
	}},
)...)

// typed declares a function for each element type. The example is written for the first, with [] for ARRAY[].
func typed(name, doc string, example Example, types []elementType, form func(array Param) Form) []*Scalar {
	var scalars []*Scalar
	for i, t := range types {
		s := &Scalar{Name: name + t.suffix, Forms: []Form{form(param(arrayParam, vector.ListOf(t.typ)))}}
		if i == 0 {
			s.Doc, s.Example = doc, Example{s.Name + strings.ReplaceAll(example.SQL, "[", "ARRAY["), example.Want}
		} else {
			s.Sibling = scalars[0]
		}
		scalars = append(scalars, s)
	}
	return scalars
}

// anyAndTyped is typed, led by the function that has no type in its name.
func anyAndTyped(name, doc string, example Example, types []elementType, form func(array Param) Form) []*Scalar {
	scalars := typed(name, doc, example, append([]elementType{{"", vector.String}}, types...), form)
	scalars[0].Forms = []Form{genericForm(form)}
	return scalars
}

func withElement(result vector.Type, compute func(*Frame) error) func(Param) Form {
	return func(array Param) Form {
		x := elementParam(array)
		if x.Type == vector.Int {
			x.Type = vector.Long
		}
		return rowForm(result, compute, array, x)
	}
}

// elements returns the current row of an argument that is a list, as a range of a vector.
func (f *Frame) elements(arg int) (elems *vector.Vector, from, to int) {
	v, i := f.at(arg)
	return v.Elems, int(v.Offsets[i]), int(v.Offsets[i+1])
}

func elementAt(f *Frame) error {
	if elems, from, to := f.elements(0); f.int(1) >= 1 && f.int(1) <= int64(to-from) {
		f.Out.AppendRow(elems, from+int(f.int(1))-1)
	} else {
		f.Out.AppendValue(vector.Value{Type: f.Out.Type})
	}
	return nil
}

// indexOfElement looks for the second argument in the first.
func (f *Frame) indexOfElement() int {
	elems, from, to := f.elements(0)
	x, row := f.at(1)
	for e := from; e < to; e++ {
		if vector.Compare(elems, e, x, row) == 0 {
			return e - from
		}
	}
	return -1
}

func removeElement(f *Frame) error {
	elems, from, to := f.elements(0)
	if at := f.indexOfElement(); at >= 0 {
		f.Out.Elems.AppendRange(elems, from, from+at)
		from += at + 1
	}
	f.Out.Elems.AppendRange(elems, from, to)
	f.Out.EndList()
	return nil
}

func sliceArray(f *Frame) error {
	elems, from, to := f.elements(0)
	start := min(max(f.int(1), 0), int64(to-from))
	end := min(max(f.int(2), start), int64(to-from))
	f.Out.Elems.AppendRange(elems, from+int(start), from+int(end))
	f.Out.EndList()
	return nil
}

// rearranging returns the form that pools the elements of one or two arrays, and keeps those at the places that
// choose returns. choose is given every place, in order.
func rearranging(arrays int, choose func(pool *vector.Vector, places []uint32) []uint32) func(Param) Form {
	return func(array Param) Form {
		params := []Param{array, param(otherArrayParam, array.Type)}[:arrays]
		return Form{Params: params, Result: array.Type, Prepare: func([]vector.Value) (Kernel, error) {
			var pool elementPool
			return perRow(func(f *Frame) error {
				f.Out.Elems.AppendRows(&pool.values, choose(&pool.values, pool.fill(f, arrays)))
				f.Out.EndList()
				return nil
			}), nil
		}}
	}
}

type elementPool struct {
	values vector.Vector
	places []uint32
}

// fill takes the current row's elements of the first one or two arguments, and returns all their places in order.
func (p *elementPool) fill(f *Frame, arrays int) []uint32 {
	p.values.Reset(f.Args[0].Type.Elem())
	for arg := range arrays {
		p.values.AppendRange(f.elements(arg))
	}
	p.places = vector.Resize(p.places, p.values.Len())
	for i := range p.places {
		p.places[i] = uint32(i)
	}
	return p.places
}

func sortPlaces(pool *vector.Vector, places []uint32) []uint32 {
	slices.SortFunc(places, func(a, b uint32) int { return cmp.Or(vector.Compare(pool, int(a), pool, int(b)), cmp.Compare(a, b)) })
	return places
}

func firstOfEach(pool *vector.Vector, places []uint32) []uint32 {
	places = slices.CompactFunc(sortPlaces(pool, places), func(a, b uint32) bool { return vector.Compare(pool, int(a), pool, int(b)) == 0 })
	slices.Sort(places)
	return places
}

func joinArray(f *Frame) error {
	elems, from, to := f.elements(0)
	if err := f.fit((to - from) * (len(f.text(1)) + len(f.text(2)))); err != nil {
		return err
	}
	data := f.Out.Data
	for e := from; e < to; e++ {
		if e > from {
			data = append(data, f.text(1)...)
		}
		data = append(data, cmp.Or(elems.Text(e), f.text(2))...)
	}
	return f.putData(data)
}
