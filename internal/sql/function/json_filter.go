package function

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// ParseJSONFilter reads the second argument of jsonMatch. Its errors say where in that text they are.
func ParseJSONFilter(text string) (*jsonpath.Filter, error) {
	var filter *jsonpath.Filter
	syntax, err := sql.ParseExpr(text)
	if err == nil {
		reader := filterReader{text: text, whole: syntax, arrays: map[string]bool{}}
		filter, err = reader.condition(syntax)
	}
	if err != nil {
		return nil, errors.New("in the filter, " + sql.Locate(err, text).Error()) // not wrapped: its place is not the statement's
	}
	return filter, nil
}

type filterReader struct {
	text   string
	whole  sql.Expr
	arrays map[string]bool
}

// filterComparisons gives each operator's test with the path on its left, and on its right.
var filterComparisons = map[string][2]jsonpath.FilterOp{
	sql.OpEq: {jsonpath.Among, jsonpath.Among}, sql.OpNe: {jsonpath.NotAmong, jsonpath.NotAmong},
	sql.OpLt: {jsonpath.Less, jsonpath.Greater}, sql.OpLe: {jsonpath.AtMost, jsonpath.AtLeast},
	sql.OpGt: {jsonpath.Greater, jsonpath.Less}, sql.OpGe: {jsonpath.AtLeast, jsonpath.AtMost},
}

func (r filterReader) condition(e sql.Expr) (*jsonpath.Filter, error) {
	call, ok := e.(*sql.Call)
	if !ok || len(call.Args) == 0 {
		return nil, sql.Errorf(sql.Invalid, e.Span(), `expected a condition such as "$.status" = 'paid'`)
	}
	name, args := call.Name, call.Args
	switch ops, compares := filterComparisons[name]; {
	case name == sql.OpAnd || name == sql.OpOr:
		return r.junction(call)
	case compares && len(args) == 2:
		if _, mirrored := args[0].(*sql.Literal); mirrored {
			return r.test(ops[1], args[1], args[0])
		}
		return r.test(ops[0], args[0], args[1])
	case name == sql.OpIn && len(args) > 1:
		return r.test(jsonpath.Among, args[0], args[1:]...)
	case name == sql.OpBetween && len(args) == 3:
		return r.twoBounds(jsonpath.All, jsonpath.AtLeast, jsonpath.AtMost, args)
	case name == sql.OpIsNotNull && len(args) == 1:
		return r.test(jsonpath.Present, args[0])
	case name == sql.OpIsNull && len(args) == 1:
		filter, err := r.test(jsonpath.Missing, args[0])
		if err == nil && len(filter.Path) > 1 && e != r.whole {
			return nil, sql.Errorf(sql.Invalid, e.Span(), "IS NULL on a path with [*] speaks of all the elements, so it needs a JSON_MATCH of its own")
		}
		return filter, err
	case name == sql.OpNot:
		return r.negation(call)
	case slices.Contains([]string{sql.OpLike, sql.OpILike, "regexplike"}, sql.CanonicalName(name)) && len(args) >= 2 && len(args) <= 3:
		return r.patternTest(call)
	}
	return nil, sql.Errorf(sql.Invalid, e.Span(), "only comparisons, IN, BETWEEN, LIKE, REGEXP_LIKE, IS [NOT] NULL, AND and OR can be used")
}

func (r filterReader) junction(call *sql.Call) (*jsonpath.Filter, error) {
	filter := &jsonpath.Filter{Op: jsonpath.All, Args: make([]*jsonpath.Filter, len(call.Args))}
	if call.Name == sql.OpOr {
		filter.Op = jsonpath.Any
	}
	for i, arg := range call.Args {
		var err error
		if filter.Args[i], err = r.condition(arg); err != nil {
			return nil, err
		}
	}
	return filter, nil
}

func (r filterReader) negation(not *sql.Call) (*jsonpath.Filter, error) {
	switch call, ok := not.Args[0].(*sql.Call); {
	case ok && call.Name == sql.OpIn && len(call.Args) > 1:
		return r.test(jsonpath.NotAmong, call.Args[0], call.Args[1:]...)
	case ok && call.Name == sql.OpBetween && len(call.Args) == 3:
		return r.twoBounds(jsonpath.Any, jsonpath.Less, jsonpath.Greater, call.Args)
	}
	return nil, &sql.Error{Code: sql.Invalid, Span: not.Span(), Msg: "NOT cannot be used", Hint: "write NOT JSON_MATCH(...)"}
}

func (r filterReader) twoBounds(junction, lowOp, highOp jsonpath.FilterOp, args []sql.Expr) (*jsonpath.Filter, error) {
	low, err := r.test(lowOp, args[0], args[1])
	if err != nil {
		return nil, err
	}
	high, err := r.test(highOp, args[0], args[2])
	return &jsonpath.Filter{Op: junction, Args: []*jsonpath.Filter{low, high}}, err
}

func (r filterReader) test(op jsonpath.FilterOp, path sql.Expr, constants ...sql.Expr) (*jsonpath.Filter, error) {
	pattern, err := r.path(path)
	if err != nil {
		return nil, err
	}
	filter := &jsonpath.Filter{Op: op, Path: pattern}
	if op == jsonpath.Among || op == jsonpath.NotAmong {
		filter.Texts = map[string]bool{}
	}
	for _, e := range constants {
		text, isNumber, err := r.constant(e)
		switch {
		case err != nil:
		case filter.Texts != nil:
			filter.Texts[text] = true
		case isNumber:
			filter.Bound, err = vector.Parse(vector.Decimal, text)
		default:
			filter.Bound = vector.Value{Type: vector.String, Text: text}
		}
		if err != nil {
			return nil, err
		}
	}
	return filter, nil
}

func (r filterReader) path(e sql.Expr) (jsonpath.Pattern, error) {
	column, ok := e.(*sql.Column)
	if !ok {
		return nil, sql.Errorf(sql.Invalid, e.Span(), `expected a path in double quotes, such as "$.items[*].sku"`)
	}
	text := column.Name
	if column.Table != "" {
		text = column.Table + "." + text
	}
	pattern, err := jsonpath.ParsePattern(text)
	if err != nil {
		return nil, sql.Errorf(sql.Invalid, e.Span(), "%v", err)
	}
	for i := 1; i < len(pattern); i++ {
		if r.arrays[fmt.Sprint(pattern[:i])] = true; len(r.arrays) > jsonpath.MostWildcards {
			return nil, sql.Errorf(sql.Invalid, e.Span(), "the limit is %d different arrays with [*]", jsonpath.MostWildcards)
		}
	}
	return pattern, nil
}

// constant returns a number as it was written, since equality compares text.
func (r filterReader) constant(e sql.Expr) (text string, isNumber bool, err error) {
	literal, ok := e.(*sql.Literal)
	if !ok || literal.Value.Null {
		return "", false, sql.Errorf(sql.Invalid, e.Span(), "expected a number, TRUE, FALSE or text in single quotes")
	}
	text, isNumber = literal.Value.String(), literal.Value.Type.IsNumeric()
	if written := r.text[e.Span().From:e.Span().To]; isNumber && jsonpath.Validate([]byte(written)) == nil {
		text = string(jsonpath.NumberText([]byte(strings.TrimSpace(written))))
	}
	return text, isNumber, nil
}

func (r filterReader) patternTest(call *sql.Call) (*jsonpath.Filter, error) {
	filter, err := r.test(jsonpath.Like, call.Args[0])
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, arg := range call.Args[1:] {
		text, _, err := r.constant(arg)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	if filter.Regexp, err = filterRegexp(sql.CanonicalName(call.Name), texts); err != nil {
		return nil, sql.Errorf(sql.Invalid, call.Args[1].Span(), "%v", err)
	}
	return filter, nil
}

func filterRegexp(name string, args []string) (*regexp.Regexp, error) {
	if name != sql.OpLike && name != sql.OpILike {
		return compileWithFlags(args[0], append(args, "")[1])
	}
	pattern, err := parseLike(args[0], append(args, `\`)[1])
	if err != nil {
		return nil, err
	}
	return pattern.regexp(name == sql.OpILike)
}
