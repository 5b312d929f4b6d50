package function

import (
	"errors"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(JSON,
	&Scalar{
		Name: "toJson", Aliases: []string{"toJsonb"},
		Doc: "A value as JSON. A JSON value stays as it is, an array becomes one, and numbers and booleans are bare. " +
			"Anything else, NaN included, becomes a string; to have text read as JSON, cast it to JSON.",
		Example: Example{`to_json('say "hi"')`, `"say \"hi\""`},
		Forms:   []Form{rowForm(vector.JSON, putFirstAsJSON, anything("x"))},
	},
	&Scalar{
		Name: "jsonObject", Aliases: []string{"jsonBuildObject", "jsonbBuildObject"},
		Doc: "An object from names and values in turn, also written `JSON_OBJECT(name: value, ...)` or with `VALUE`. " +
			"Values are those of `toJson`, and NULL is `null`. A NULL name is an error.",
		Example: Example{"json_object('id', 7, 'tags', json_array('a', NULL))", `{"id":7,"tags":["a",null]}`},
		Forms:   objectForms(true),
	},
	&Scalar{
		Name:    "jsonObjectAbsentOnNull",
		Doc:     "`JSON_OBJECT(... ABSENT ON NULL)`, which leaves out the members whose value is NULL.",
		Example: Example{"JSON_OBJECT('id': 7, 'note': NULL ABSENT ON NULL)", `{"id":7}`},
		Forms:   objectForms(false),
	},
	&Scalar{
		Name: "jsonArray", Aliases: []string{"jsonBuildArray", "jsonbBuildArray"},
		Doc:     "A JSON array of values of any types, as `toJson` writes them. NULL is `null`.",
		Example: Example{"json_array(1, 'two', ARRAY[3])", `[1,"two",[3]]`},
		Forms:   jsonArrayForms(true),
	},
	&Scalar{
		Name:    "jsonArrayAbsentOnNull",
		Doc:     "`JSON_ARRAY(... ABSENT ON NULL)`, which leaves out NULL.",
		Example: Example{"JSON_ARRAY(NULL, 1 ABSENT ON NULL)", "[1]"},
		Forms:   jsonArrayForms(false),
	},
)

// AppendJSON appends any row of any vector as JSON. Unlike in a response's cell, a decimal is a number and JSON nests.
func AppendJSON(dst []byte, v *vector.Vector, i int) []byte {
	t := v.Type
	switch flat, at := v.At(i); {
	case flat.IsNull(at):
		return append(dst, "null"...)
	case t.IsList():
		dst = append(dst, '[')
		for e := flat.Offsets[at]; e < flat.Offsets[at+1]; e++ {
			if e > flat.Offsets[at] {
				dst = append(dst, ',')
			}
			dst = AppendJSON(dst, flat.Elems, int(e))
		}
		return append(dst, ']')
	case t == vector.Decimal:
		return v.Format(dst, i)
	case (t == vector.JSON || t == vector.Variant) && jsonpath.Validate(flat.Bytes(at)) == nil:
		return jsonpath.Compact(dst, flat.Bytes(at))
	}
	return v.FormatJSON(dst, i)
}

func (f *Frame) appendArgAsJSON(dst []byte, arg int) []byte {
	v, i := f.at(arg)
	return AppendJSON(dst, v, i)
}

func putFirstAsJSON(f *Frame) error { return f.putData(f.appendArgAsJSON(f.Out.Data, 0)) }

var (
	errUnpaired = errors.New("it takes a name and a value for each member, so an even number of arguments")
	errNullName = errors.New("the name of a member is NULL")
)

func objectForms(keepNulls bool) []Form {
	build := func(f *Frame) error { return buildJSONObject(f, keepNulls) }
	refine := func(form *Form, args []Argument) error {
		if len(args)%2 != 0 {
			return errUnpaired
		}
		for i := 0; i < len(args); i += 2 {
			form.Params[i].Type = vector.String
		}
		return nil
	}
	return []Form{
		{Params: []Param{text("name"), anything("value")}, Variadic: true, SeesNulls: true, Result: vector.JSON, Run: perRow(build), Refine: refine},
		rowForm(vector.JSON, build),
	}
}

func buildJSONObject(f *Frame, keepNulls bool) error {
	start := len(f.Out.Data)
	out := append(f.Out.Data, '{') //nolint:gocritic // putData stores it
	for name := 0; name < len(f.Args); name += 2 {
		switch err := f.fit(len(out) - start); {
		case f.isNull(name):
			return errNullName
		case err != nil:
			return err
		case f.isNull(name+1) && !keepNulls:
			continue
		case len(out) > start+1:
			out = append(out, ',')
		}
		out = f.appendArgAsJSON(append(vector.AppendJSONString(out, f.text(name)), ':'), name+1)
	}
	return f.putData(append(out, '}'))
}

func jsonArrayForms(keepNulls bool) []Form {
	build := func(f *Frame) error { return buildJSONArray(f, keepNulls) }
	return []Form{
		{Params: []Param{anything("x")}, Variadic: true, SeesNulls: true, Result: vector.JSON, Run: perRow(build)},
		rowForm(vector.JSON, build),
	}
}

func buildJSONArray(f *Frame, keepNulls bool) error {
	start := len(f.Out.Data)
	out := append(f.Out.Data, '[') //nolint:gocritic // putData stores it
	for arg := range f.Args {
		if f.isNull(arg) && !keepNulls {
			continue
		}
		if len(out) > start+1 {
			out = append(out, ',')
		}
		out = f.appendArgAsJSON(out, arg)
		if err := f.fit(len(out) - start); err != nil {
			return err
		}
	}
	return f.putData(append(out, ']'))
}
