package function

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohler55/ojg/jp"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(JSON,
	&Scalar{
		Name: "jsonExtractKey",
		Doc: "The path of each value that a path matches, in order of name and position; `$..**` matches all. " +
			"`options` such as `'maxDepth=2;dotNotation=true'` leave out deeper paths, and write `a.b` for `$['a']['b']`.",
		Example: Example{`jsonExtractKey('{"b": 1, "a": 2}', '$.*')`, `["$['a']","$['b']"]`},
		Forms: []Form{{
			Params: []Param{documentParam, setting("path"), setting("options").orText("")}, Result: vector.ListOf(vector.String),
			Prepare: prepareExtractKey,
		}},
	},
	&Scalar{
		Name:    "jsonKeyValueArrayToMap",
		Doc:     "An object from an array of pairs, whose members are called `key` and `value` unless other names are given.",
		Example: Example{`jsonKeyValueArrayToMap('[{"key": "a", "value": 1}]')`, `{"a":1}`},
		Forms:   []Form{rowForm(vector.Variant, pairsToObject, documentParam, text("keyName").orText("key"), text("valueName").orText("value"))},
	},
)

type keyOptions struct {
	maxDepth int // negative: any
	dotted   bool
}

func parseKeyOptions(text string) (keyOptions, error) {
	options := keyOptions{maxDepth: -1}
	for option := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(option, " ", "")), "=")
		var err error
		switch name {
		case "":
		case "maxdepth":
			options.maxDepth, err = strconv.Atoi(value)
		case "dotnotation":
			options.dotted, err = strconv.ParseBool(value)
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			return options, fmt.Errorf("%s is not an option such as maxDepth=2 or dotNotation=true", vector.Excerpt(option))
		}
	}
	return options, nil
}

func prepareExtractKey(settings []vector.Value) (Kernel, error) {
	source := settings[1].Text
	if source == "$..**" || source == "$.." {
		source = "$..*"
	}
	path, err := jsonpath.Compile(source)
	if err != nil {
		return nil, err
	}
	options, err := parseKeyOptions(settings[2].Text)
	return perRow(func(f *Frame) error {
		found, err := path.Locate(f.document())
		if err != nil {
			return err
		}
		slices.SortFunc(found, func(a, b jp.Expr) int { return slices.CompareFunc(a, b, compareSteps) })
		for _, steps := range found {
			steps = slices.DeleteFunc(steps, func(step jp.Frag) bool { _, isRoot := step.(jp.Root); return isRoot })
			if options.maxDepth < 0 || len(steps) <= options.maxDepth {
				f.Out.Elems.Data = appendSteps(f.Out.Elems.Data, steps, options.dotted)
				f.Out.Elems.EndText()
			}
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

// appendSteps writes a path as Jayway does, with every name in brackets, or else with dots between its steps.
func appendSteps(dst []byte, steps jp.Expr, dotted bool) []byte {
	name, position := ".%s", ".%d"
	if !dotted {
		dst, name, position = append(dst, '$'), "['%s']", "[%d]"
	}
	start := len(dst)
	for _, step := range steps {
		switch step := step.(type) {
		case jp.Child:
			dst = fmt.Appendf(dst, name, string(step))
		case jp.Nth:
			dst = fmt.Appendf(dst, position, int(step))
		}
	}
	if dotted && len(dst) > start {
		return slices.Delete(dst, start, start+1)
	}
	return dst
}

func pairsToObject(f *Frame) error {
	doc := f.document()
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
