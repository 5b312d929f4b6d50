package function

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(JSON,
	&Scalar{
		Name: "jsonMatch",
		Doc: "Whether a document passes a filter; no index is needed. The filter is a SQL condition on paths in double quotes, " +
			"as [described above](#json-filters).",
		Example: Example{`JSON_MATCH('{"items": [{"sku": "A", "qty": 3}]}', '"$.items[*].sku" = ''A'' AND "$.items[*].qty" > 2')`, "true"},
		Forms:   []Form{{Params: []Param{documentParam, setting("filter")}, Result: vector.Bool, Prepare: prepareMatch}},
	},
	&Scalar{
		Name: "jsonExtractIndex",
		Doc: "`jsonExtractScalar` for a path of `jsonMatch`, from only those array elements that pass a `filter`; no index is needed. " +
			"An array type takes all the values, and its `default` is JSON text such as `'[]'`. Any other type takes the first.",
		Example: Example{`jsonExtractIndex('[{"k": "a", "n": 1}, {"k": "b", "n": 2}]', '$[*].n', 'INT_ARRAY', '[]', '"$[*].k" = ''b''')`, "[2]"},
		Forms: []Form{
			{Params: slices.Clip(extractIndexParams[:3]), Refine: refineExtractIndex},
			{Params: extractIndexParams, Refine: refineExtractIndex},
		},
	},
)

var extractIndexParams = []Param{documentParam, constant("path"), constant("type"), anything("default"), constant("filter").orText("")}

func prepareMatch(settings []vector.Value) (Kernel, error) {
	filter, err := ParseJSONFilter(settings[1].Text)
	if err != nil {
		return nil, err
	}
	matcher := jsonpath.NewMatcher(filter)
	return perRow(func(f *Frame) error {
		matches, err := matcher.Match(f.document())
		return f.tryInt(Bit(matches), err)
	}), nil
}

func refineExtractIndex(form *Form, args []Argument) error {
	t, known := sql.TypeNamed(args[2].Value.Text)
	if !known {
		return fmt.Errorf("there is no type %s", vector.Excerpt(args[2].Value.Text))
	}
	missing := (*Frame).putNull
	switch {
	case len(args) == 3:
	case t.IsList() && args[3].Type == vector.String:
		form.Params[3].Type, missing = vector.String, putDefaultJSON
	default:
		if _, ok := Cast(args[3].Type, t); !ok {
			return fmt.Errorf("a %s cannot be the default of a %s", args[3].Type, t)
		}
		form.Params[3].Type, missing = t, func(f *Frame) error { return f.putArg(3) }
	}
	form.Result, form.SeesNulls = t, len(args) > 3
	form.Prepare = func(settings []vector.Value) (Kernel, error) { return prepareExtractIndex(settings, missing) }
	return nil
}

func putDefaultJSON(f *Frame) error {
	if f.isNull(3) {
		return f.putNull()
	}
	if err := jsonpath.Validate(f.bytes(3)); err != nil {
		return fmt.Errorf("the default: %w", err)
	}
	return putRawAs(f, jsonpath.Compact(nil, f.bytes(3)))
}

func prepareExtractIndex(settings []vector.Value, missing func(*Frame) error) (Kernel, error) {
	pattern, err := jsonpath.ParsePattern(settings[1].Text)
	filter := &jsonpath.Filter{Op: jsonpath.All}
	if err == nil && len(settings) > 4 && settings[4].Text != "" {
		filter, err = ParseJSONFilter(settings[4].Text)
	}
	if err != nil {
		return nil, err
	}
	selector := jsonpath.NewSelector(pattern, filter)
	var array []byte
	return perRow(func(f *Frame) error {
		if f.isNull(0) {
			return missing(f)
		}
		values, err := selector.Select(f.document())
		switch t := f.Out.Type; {
		case err != nil && len(f.Args) == 3:
			return err
		case err != nil || len(values) == 0:
			return missing(f)
		case t.IsInteger():
			return putRawWhole(f, values[0])
		case !t.IsList() || len(pattern) == 1:
			return putRawAs(f, values[0])
		}
		array = array[:0]
		for _, value := range values {
			array = append(append(array, ','), value...)
		}
		array[0] = '['
		return putRawAs(f, append(array, ']'))
	}), nil
}
