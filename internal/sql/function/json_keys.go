package function

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ohler55/ojg/jp"
	"github.com/ohler55/ojg/oj"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(JSON,
	&Scalar{
		Name:    "jsonExtractKey",
		Doc:     "The path of each value that a path matches, in order of name and position.",
		Example: Example{`jsonExtractKey('{"b": 1, "a": 2}', '$.*')`, `["$['a']","$['b']"]`},
		Forms:   []Form{{Params: []Param{documentParam, setting("path")}, Result: vector.ListOf(vector.String), Prepare: prepareExtractKey}},
	},
	&Scalar{
		Name:    "jsonKeyValueArrayToMap",
		Doc:     "An object from an array of pairs, whose members are called `key` and `value` unless other names are given.",
		Example: Example{`jsonKeyValueArrayToMap('[{"key": "a", "value": 1}]')`, `{"a":1}`},
		Forms:   []Form{rowForm(vector.Variant, pairsToObject, documentParam, text("keyName").orText("key"), text("valueName").orText("value"))},
	},
)

func prepareExtractKey(settings []vector.Value) (Kernel, error) {
	if _, err := jsonpath.Compile(settings[1].Text); err != nil { // for its limits and its wording
		return nil, err
	}
	path, err := jp.ParseString(settings[1].Text)
	return perRow(func(f *Frame) error {
		doc := f.document(0)
		if err := jsonpath.Validate(doc); err != nil {
			return err
		}
		tree, err := oj.Parse(doc)
		if err != nil {
			return err
		}
		found := path.Locate(tree, 0)
		slices.SortFunc(found, func(a, b jp.Expr) int { return slices.CompareFunc(a, b, compareSteps) })
		for _, steps := range found {
			f.Out.Elems.Data = appendSteps(f.Out.Elems.Data, steps)
			f.Out.Elems.EndText()
		}
		f.Out.EndList()
		return nil
	}), err
}

func compareSteps(a, b jp.Frag) int {
	aName, _ := a.(jp.Child)
	bName, _ := b.(jp.Child)
	aPlace, _ := a.(jp.Nth)
	bPlace, _ := b.(jp.Nth)
	return cmp.Or(cmp.Compare(aName, bName), cmp.Compare(aPlace, bPlace))
}

// appendSteps writes a path as Jayway does, with every name in brackets.
func appendSteps(dst []byte, steps jp.Expr) []byte {
	dst = append(dst, '$')
	for _, step := range steps {
		switch step := step.(type) {
		case jp.Child:
			dst = fmt.Appendf(dst, "['%s']", string(step))
		case jp.Nth:
			dst = fmt.Appendf(dst, "[%d]", int(step))
		}
	}
	return dst
}

func pairsToObject(f *Frame) error {
	doc := f.document(0)
	if err := jsonpath.Validate(doc); err != nil {
		return err
	}
	pairs := jsonpath.Compact(nil, doc)
	if !jsonpath.IsArray(pairs) {
		return fmt.Errorf("%s is not an array", jsonpath.Excerpt(pairs))
	}
	object := f.Out.Data
	object = append(object, '{')
	start := len(object)
	for _, pair := range jsonpath.Members(pairs) {
		var key, value []byte
		if jsonpath.IsObject(pair) {
			key, value = jsonpath.Member(pair, f.text(1)), jsonpath.Member(pair, f.text(2))
		}
		if jsonpath.IsNull(key) {
			return fmt.Errorf("%s has no %s", jsonpath.Excerpt(pair), vector.Excerpt(f.text(1)))
		}
		if len(object) > start {
			object = append(object, ',')
		}
		if value == nil {
			value = []byte("null")
		}
		object = append(append(vector.AppendJSONString(object, string(appendRawText(nil, key))), ':'), value...)
	}
	return f.putData(append(object, '}'))
}
