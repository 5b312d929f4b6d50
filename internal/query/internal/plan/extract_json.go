package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// An Extraction is a column that a scan derives from a JSON column, and can take from an index or a cache instead.
type Extraction struct {
	Document *schema.Column
	// Path, if set, is plain, and picks the input out of the document: the raw value there, or JSON's null for none.
	// A document that is NULL or not JSON is its own input. So a function gives for the input at $ just what it gives
	// for the document at Path.
	Path *jsonpath.Path
	// Call, if set, computes the column from the input, which is its Ref 0. A row on which it faults fails the query
	// if the scan produces the column for that row; in a predicate it counts as any other fault.
	Call expr.Expr
	// Filter is set if Call is jsonMatch.
	Filter *jsonpath.Filter
}

// pathFunctions take a document, and then a path or a filter.
var pathFunctions = []string{
	"jsonPath", "jsonPathString", "jsonPathLong", "jsonPathDouble", "jsonPathArray", "jsonPathArrayDefaultEmpty", "jsonValue",
	"jsonQuery", "jsonPathExists", "jsonExtractScalar", "jsonExtractIndex", "jsonMatch",
}

// extractJSON has scans produce what is wanted of their JSON columns, so that no document is parsed for each query.
// The scan computes a whole call if that shows it no new row, and otherwise only finds the call's raw value.
func (o *optimizer) extractJSON(root Node) Node {
	x := extracting{optimizer: o}
	x.node(root, false)
	return root
}

type extracting struct {
	*optimizer
	made  map[extractionKey]int
	scans []*Scan // whose columns the current node can read
}

type extractionKey struct {
	document   int
	path, call string
}

// node rewrites a tree, and returns the scans whose columns it passes on. drained says that all its rows are asked for.
func (x *extracting) node(n Node, drained bool) (scans []*Scan) {
	switch n := n.(type) {
	case *Scan:
		return []*Scan{n}
	case *Limit:
		if project, ok := n.Input.(*Project); ok && feedingScan(project.Input) != nil {
			return x.node(project.Input, false) // parsing these few rows beats extracting from their blocks
		}
		drained = false
	case *Aggregate, *Sort, *Window:
		drained = true
	case *Project:
	default:
		drained = false
	}
	for _, input := range n.Inputs() {
		scans = append(scans, x.node(*input, drained)...)
	}
	var whole *Scan
	_, isFilter := n.(*Filter)
	if isFilter {
		whole = feedingScan(n)
	} else if drained {
		whole = feedingScan(*n.Inputs()[0])
	}
	x.scans = scans
	for _, e := range expressions(n) {
		if isFilteredArgument(n, e) {
			*e = x.expression(*e, nil, false)
		} else {
			*e = x.expression(*e, whole, isFilter)
		}
	}
	switch n.(type) {
	case *Aggregate, *Union:
		return nil
	}
	return scans
}

// isFilteredArgument reports whether e is computed only for the rows that pass the FILTER of an aggregate's call.
func isFilteredArgument(n Node, e *expr.Expr) bool {
	aggregate, ok := n.(*Aggregate)
	return ok && slices.ContainsFunc(aggregate.Calls, func(call Call) bool {
		for i := range call.Args {
			if e == &call.Args[i] {
				return call.Filter != nil
			}
		}
		return false
	})
}

// feedingScan returns the scan, if any, that will produce just the rows that n does.
func feedingScan(n Node) *Scan {
	switch n := n.(type) {
	case *Scan:
		return n
	case *Project:
		return feedingScan(n.Input)
	case *Filter:
		if scan, ok := n.Input.(*Scan); ok && !expr.IsVolatile(n.Condition) {
			return scan
		}
	}
	return nil
}

// expression rewrites the calls in e. whole is the scan that may compute them, or nil.
func (x *extracting) expression(e expr.Expr, whole *Scan, isPredicate bool) expr.Expr {
	if call, ok := e.(*expr.Call); ok && slices.Contains(pathFunctions, call.Name) {
		if extracted := x.call(call, whole); extracted != nil {
			return extracted
		}
	}
	return expr.MapOperands(e, func(operand expr.Expr, needed bool) expr.Expr {
		if !needed && !isPredicate {
			return x.expression(operand, nil, false)
		}
		return x.expression(operand, whole, isPredicate)
	})
}

// call returns nil if it has nothing to offer.
func (x *extracting) call(call *expr.Call, whole *Scan) expr.Expr {
	document := columnOf(call.Args[0])
	setting, isConstant := call.Args[1].(*expr.Const)
	if document < 0 || !slices.Contains(x.scans, x.columns[document].scan) || x.columns[document].stored == SegmentName || !isConstant || setting.Value.Null {
		return nil
	}
	extraction, onInput := Extraction{Document: x.columns[document].stored}, *call
	onInput.Args = slices.Clone(call.Args)
	onInput.Args[0] = &expr.Ref{Typ: extraction.Document.Type}
	if call.Name == "jsonMatch" {
		extraction.Filter, _ = function.ParseJSONFilter(setting.Value.Text) // the binder has reported any error
	} else if path, err := jsonpath.Compile(setting.Value.Text); err == nil && path.IsPlain() && len(path.Steps()) > 0 && call.Name != "jsonExtractIndex" {
		extraction.Path, onInput.Args[0] = path, &expr.Ref{Typ: vector.String}
		onInput.Args[1] = &expr.Const{Value: vector.Value{Type: vector.String, Text: "$"}}
	}
	name := extraction.Document.Name
	switch {
	case x.columns[document].scan == whole && call.Type().IsStorable() && onlyConstants(call.Args[1:]):
		extraction.Call = &onInput
		return x.column(document, &extraction, expr.Readable(expr.MoveRefs(call, func(int) int { return 0 }), []string{name}), call.Type())
	case extraction.Path != nil:
		onInput.Args[0] = x.column(document, &extraction, name+"->"+expr.Readable(setting, nil), vector.String)
		return &onInput
	}
	return nil
}

func onlyConstants(args []expr.Expr) bool {
	return !slices.ContainsFunc(args, func(e expr.Expr) bool { _, ok := e.(*expr.Const); return !ok })
}

// column adds an extraction to the scan of its document, unless it has the same one.
func (x *extracting) column(document int, extraction *Extraction, name string, t vector.Type) expr.Expr {
	key := extractionKey{document: document}
	if extraction.Path != nil {
		key.path = extraction.Path.String()
	}
	if extraction.Call != nil {
		key.call = extraction.Call.String()
	}
	id, made := x.made[key]
	if !made {
		scan, added := x.columns[document].scan, &schema.Column{Name: name, Type: t, Nullable: true}
		if scan.Extracted == nil {
			scan.Extracted = map[*schema.Column]*Extraction{}
		}
		if x.made == nil {
			x.made = map[extractionKey]int{}
		}
		id = x.newColumn(t)
		scan.Columns, x.defines[scan] = append(slices.Clip(scan.Columns), added), append(slices.Clip(x.defines[scan]), id)
		scan.Extracted[added], x.made[key] = extraction, id
	}
	return &expr.Ref{Index: id, Typ: t}
}

// extractLast puts the predicates on extracted columns after the others, which may leave few rows to extract from.
func (n *Scan) extractLast() {
	cost := func(p Predicate) int {
		if slices.ContainsFunc(p.Inputs, func(at int) bool { return n.Extracted[n.Columns[at]] != nil }) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(n.Predicates, func(a, b Predicate) int { return cost(a) - cost(b) })
}
