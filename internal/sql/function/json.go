package function

import (
	"fmt"
	"math"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(JSON,
	&Scalar{
		Name: "jsonPath",
		Doc: "The value at a JSONPath, or NULL. It has no type of its own, and converts to whatever needs it. Paths are Jayway's: " +
			"`$.a.b`, `$['a b']`, `[0]`, `[*]`, `..x`, `[?(@.k == 1)]`, `.length()`; one that can match several values gives an array. " +
			"A document that is not JSON is an error.",
		Example: Example{`jsonPath('{"qty": 3}', '$.qty') * 2`, "6"},
		Forms:   []Form{pathForm(vector.Variant, putRaw, (*Frame).putNull)},
	},
	&Scalar{
		Name: "jsonPathString",
		Doc: "The value as text: a string unquoted, anything else as JSON. If it is missing: NULL, or `default`, " +
			"which also stands in for a document that is NULL or not JSON.",
		Example: Example{`jsonPathString('{"a": {"b": [1, 2]}}', '$.a')`, `{"b":[1,2]}`},
		Forms:   []Form{pathForm(vector.String, putRawText, (*Frame).putNull), defaultedPathForm(vector.String, putRawText)},
	},
	&Scalar{
		Name: "jsonPathLong",
		Doc: "The value as a LONG: a fraction is cut, numeric text is read, and true is 1. " +
			"If that fails: `default`, or as in Pinot -9223372036854775808.",
		Example: Example{`jsonPathLong('{"n": "12.9"}', '$.n')`, "12"},
		Forms:   numberPathForms(vector.Value{Type: vector.Long, Int: math.MinInt64}, putRawWhole),
	},
	&Scalar{
		Name:    "jsonPathDouble",
		Doc:     "The value as a DOUBLE. If that fails: `default`, or NaN, which a table stores as NULL.",
		Example: Example{`jsonPathDouble('{}', '$.n', 1.5)`, "1.5"},
		Forms:   numberPathForms(vector.Value{Type: vector.Double, Float: math.NaN()}, putRawAs),
	},
	&Scalar{
		Name:    "jsonPathArray",
		Doc:     "The value as an array, of one element if it is not one itself. NULL if it is missing.",
		Example: Example{`jsonPathArray('[{"k": 1}, {"k": 2}]', '$[*].k')`, "[1,2]"},
		Forms:   []Form{pathForm(vector.Variant, putRawArray, (*Frame).putNull)},
	},
	&Scalar{
		Name:    "jsonPathArrayDefaultEmpty",
		Doc:     "`jsonPathArray`, but empty instead of NULL or an error.",
		Example: Example{`jsonPathArrayDefaultEmpty(NULL, '$.tags')`, "[]"},
		Forms:   []Form{forgivingPathForm(vector.Variant, putRawArray, func(f *Frame) error { return f.putText("[]") })},
	},
	&Scalar{
		Name: "jsonValue", Doc: "The text of the string, number or boolean at a path. Anything else gives NULL.",
		Example: Example{`json_value('{"a": "x"}', '$.a')`, "x"},
		Forms:   []Form{pathForm(vector.String, putRawScalar, (*Frame).putNull)},
	},
	&Scalar{
		Name: "jsonQuery", Aliases: []string{"jsonExtract"}, Doc: "The value at a path as JSON, which nests in `jsonObject`. NULL if it is missing.",
		Example: Example{`json_query('{"a": {"b": 1}}', '$.a')`, `{"b":1}`},
		Forms: []Form{pathForm(vector.JSON, func(f *Frame, raw []byte) error {
			return f.putData(jsonpath.Compact(f.Out.Data, raw))
		}, (*Frame).putNull)},
	},
	&Scalar{
		Name: "jsonPathExists", Aliases: []string{"jsonExists"},
		Doc:     "Whether the path leads to a value other than JSON's null.",
		Example: Example{`jsonPathExists('{"a": null}', '$.a')`, "false"},
		Forms: []Form{pathForm(vector.Bool,
			func(f *Frame, _ []byte) error { return f.putBool(true) },
			func(f *Frame) error { return f.putBool(false) })},
	},
	&Scalar{
		Name: "jsonExtractScalar",
		Doc: "The value in the type that `type` names, such as `'LONG'` or `'STRING_ARRAY'`. If it is missing: NULL, or `default`, " +
			"which also stands in for a document that is NULL or not JSON. A value that does not convert is an error, " +
			"but an integer type cuts a fraction.",
		Example: Example{`jsonExtractScalar('{"total": 19.90}', '$.total', 'BIG_DECIMAL')`, "19.9"},
		Forms: []Form{
			{Params: []Param{documentParam, setting("path"), constant("type")}, Refine: refineExtract},
			{Params: []Param{documentParam, setting("path"), constant("type"), anything("default")}, Refine: refineExtract},
		},
	},
	&Scalar{
		Name:    "jsonFormat",
		Doc:     "`toJson`, as a STRING. A STRING comes back quoted.",
		Example: Example{"jsonFormat(ARRAY['a', 'b'])", `["a","b"]`},
		Forms:   []Form{rowForm(vector.String, putFirstAsJSON, anything("x"))},
	},
	&Scalar{
		Name: "toJsonMapStr", Doc: "`jsonFormat`, but NULL gives the text `null`.", Example: Example{"toJsonMapStr(NULL)", "null"},
		Forms: []Form{{Params: []Param{anything("x")}, Result: vector.String, SeesNulls: true, Run: perRow(putFirstAsJSON)}},
	},
	&Scalar{
		Name:    "isJson",
		Doc:     "Whether text is exactly one JSON value.",
		Example: Example{`isJson('{"a": 1,}')`, "false"},
		Forms:   []Form{rowForm(vector.Bool, func(f *Frame) error { return f.putBool(jsonpath.Validate(f.bytes(0)) == nil) }, text("s"))},
	},
	containerParser("jsonStringToMap", "an object", Example{`jsonStringToMap('{"a": 1}')`, `{"a":1}`}, jsonpath.IsObject),
	containerParser("jsonStringToArray", "an array", Example{`jsonStringToArray('{}')`, "NULL"}, jsonpath.IsArray),
	containerParser("jsonStringToListOrMap", "an array or an object", Example{`jsonStringToListOrMap('[1, 2]')`, "[1,2]"},
		func(raw []byte) bool { return jsonpath.IsObject(raw) || jsonpath.IsArray(raw) }),
)

// A putter ends a row with a raw JSON value that is not null.
type putter func(f *Frame, raw []byte) error

// pathForm returns a form that looks a path up in a document. missing ends a row where it finds nothing or null.
func pathForm(result vector.Type, put putter, missing func(*Frame) error) Form {
	return Form{Params: []Param{documentParam, setting("path")}, Result: result, Prepare: preparePath(put, missing, false)}
}

// forgivingPathForm is pathForm, but missing also serves a document that is null or not JSON.
func forgivingPathForm(result vector.Type, put putter, missing func(*Frame) error) Form {
	form := pathForm(result, put, missing)
	form.SeesNulls, form.Prepare = true, preparePath(put, missing, true)
	return form
}

func defaultedPathForm(result vector.Type, put putter) Form {
	form := forgivingPathForm(result, orElse(put, putDefault), putDefault)
	form.Params = append(form.Params, param("default", result))
	return form
}

func numberPathForms(placeholder vector.Value, put putter) []Form {
	missing := func(f *Frame) error { f.Out.AppendValue(placeholder); return nil }
	plain := pathForm(placeholder.Type, nil, nil)
	plain.Prepare = preparePath(orElse(put, missing), missing, true)
	return []Form{plain, defaultedPathForm(placeholder.Type, put)}
}

func refineExtract(form *Form, args []Argument) error {
	t, known := sql.TypeNamed(args[2].Value.Text)
	if !known {
		return fmt.Errorf("there is no type %s", vector.Excerpt(args[2].Value.Text))
	}
	put := putRawAs
	if t.IsInteger() {
		put = putRawWhole
	}
	form.Result, form.Prepare = t, preparePath(put, (*Frame).putNull, false)
	if len(args) == 4 {
		if _, ok := Cast(args[3].Type, t); !ok {
			return fmt.Errorf("a %s cannot be the default of a %s", args[3].Type, t)
		}
		form.Params[3].Type, form.SeesNulls, form.Prepare = t, true, preparePath(put, putDefault, true)
	}
	return nil
}

func preparePath(put putter, missing func(*Frame) error, forgiving bool) func([]vector.Value) (Kernel, error) {
	return func(settings []vector.Value) (Kernel, error) {
		path, err := jsonpath.Compile(settings[1].Text)
		return perRow(func(f *Frame) error {
			if f.isNull(0) {
				return missing(f)
			}
			switch raw, err := path.Find(f.document()); {
			case err != nil && !forgiving:
				return err
			case err != nil || jsonpath.IsNull(raw):
				return missing(f)
			default:
				return put(f, raw)
			}
		}), err
	}
}

// document returns the first argument's JSON text. As in Pinot, a message field that is a string holds the document:
// that is how Debezium sends a database's JSON columns. The result may be in scratch.
func (f *Frame) document() []byte {
	doc := f.bytes(0)
	if f.Args[0].Type == vector.Variant && jsonpath.IsString(doc) {
		f.scratch = jsonpath.Unquote(f.scratch[:0], doc)
		return f.scratch
	}
	return doc
}

func putDefault(f *Frame) error { return f.putArg(len(f.Args) - 1) }

// orElse lets fallback serve a value that put refuses. put must write nothing when it fails.
func orElse(put putter, fallback func(*Frame) error) putter {
	return func(f *Frame, raw []byte) error {
		if put(f, raw) != nil {
			return fallback(f)
		}
		return nil
	}
}

func putRaw(f *Frame, raw []byte) error { return f.putBytes(raw) }

func putRawText(f *Frame, raw []byte) error { return f.putData(appendRawText(f.Out.Data, raw)) }

func putRawScalar(f *Frame, raw []byte) error {
	if jsonpath.IsArray(raw) || jsonpath.IsObject(raw) {
		return f.putNull()
	}
	return putRawText(f, raw)
}

func putRawAs(f *Frame, raw []byte) error { return jsonpath.AppendAs(f.Out, raw) }

// putRawWhole is putRawAs for an integer type, but cuts a fraction off instead of refusing it.
func putRawWhole(f *Frame, raw []byte) error {
	refusal := putRawAs(f, raw)
	if refusal == nil {
		return nil
	}
	number, err := vector.ParseDecimal(nil, string(appendRawText(nil, raw)))
	if err != nil {
		return refusal
	}
	x, fits := truncateDecimal(number, 0, f.Out.Type)
	if !fits {
		return refusal
	}
	return f.putInt(x)
}

func putRawArray(f *Frame, raw []byte) error {
	if jsonpath.IsArray(raw) {
		return f.putData(jsonpath.Compact(f.Out.Data, raw))
	}
	return f.putData(append(jsonpath.Compact(append(f.Out.Data, '['), raw), ']'))
}

func containerParser(name, what string, example Example, wanted func([]byte) bool) *Scalar {
	parse := func(f *Frame) error {
		if jsonpath.Validate(f.bytes(0)) != nil {
			return f.putNull()
		}
		if f.scratch = jsonpath.Compact(f.scratch[:0], f.bytes(0)); !wanted(f.scratch) {
			return f.putNull()
		}
		return f.putBytes(f.scratch)
	}
	return &Scalar{
		Name: name, Doc: "Reads JSON text that holds " + what + ". Anything else gives NULL.", Example: example,
		Forms: []Form{rowForm(vector.Variant, parse, text("s"))},
	}
}
