package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql/expr"
)

// describe returns a node's text and the names of its columns, given those of its inputs.
func (x *explainer) describe(n Node, inputs [][]string) (text string, names []string) {
	if len(inputs) > 0 {
		names = inputs[0]
	}
	switch n := n.(type) {
	case *Scan:
		return x.describeScan(n)
	case *Values:
		for i := range n.Rows.Columns {
			names = append(names, fmt.Sprint("column", i+1))
		}
		return "values, " + counted(int64(n.Rows.Rows), "row"), names
	case *Reread:
		return strings.TrimSpace("shared " + n.Of.Name), names
	case *Union:
		return "union", names
	case *Filter:
		return "filter " + expr.Readable(n.Condition, names), names
	case *Project:
		texts := readable(n.Exprs, names)
		return "project " + list(texts), asNames(texts)
	case *Aggregate:
		return describeAggregate(n, names)
	case *Join:
		return describeJoin(n, names, inputs[1])
	case *Window:
		return describeWindow(n, names)
	case *Unnest:
		return describeUnnest(n, names)
	case *Sort:
		return "sort " + describeOrder(n.Keys, names) + x.kept(n.Count), names
	case *Limit:
		return fmt.Sprintf("skip %d%s", n.Offset, x.kept(n.Count)), names
	case *Broadcast:
		return "send from the broker", names
	case *Gather:
		if n.Spread && n.Routed {
			return "gather from the shards of " + n.Table, names
		} else if n.Routed {
			return "gather from one server", names
		}
	}
	return "gather", names
}

// describeScan calls the second scan of orders "orders#2".
func (x *explainer) describeScan(n *Scan) (text string, names []string) {
	table := n.Table.Name
	if x.scans[table]++; x.scans[table] > 1 {
		table += fmt.Sprint("#", x.scans[table])
	}
	var fetched, predicates []string
	for i, column := range n.Columns {
		if names = append(names, column.Name); n.Unread == nil || !n.Unread[i] {
			fetched = append(fetched, column.Name)
		}
	}
	text = fmt.Sprintf("scan %s %s", table, list(fetched))
	for _, p := range n.Predicates {
		predicates = append(predicates, expr.Readable(p.Condition, names))
	}
	if len(predicates) > 0 {
		text += " where " + list(predicates)
	}
	if n.Keys != nil {
		text += " looking up " + counted(int64(n.Keys[0].Len()), "key")
	}
	if n.Top != nil {
		text += " best first by " + names[n.Top.Column]
	}
	for i := 0; x.qualify && i < len(names); i++ {
		names[i] = table + "." + names[i]
	}
	return text + estimated(n.Estimate), names
}

func describeAggregate(n *Aggregate, input []string) (text string, names []string) {
	var keys, calls []string
	if n.Stage == Final {
		// The expressions are over the input of the first half, which passes their texts on.
		keys, input = input[:len(n.Keys)], input[len(n.Keys):]
		for _, call := range n.Calls {
			calls, input = append(calls, input[0]), input[len(call.StateTypes):]
		}
	} else {
		keys = readable(n.Keys, input)
		for _, call := range n.Calls {
			calls = append(calls, describeCall(call, input))
		}
	}
	by := list(keys)
	if n.Sets != nil {
		keys = append(slices.Clone(keys[:len(keys)-1]), "grouping set")
		sets := make([]string, len(n.Sets))
		for i, set := range n.Sets {
			sets[i] = list(pick(keys, set))
		}
		by = "each of " + strings.Join(sets, ", ")
	}
	stage := [...]string{Whole: "", Partial: "partial ", Final: "final "}[n.Stage]
	if names = slices.Clone(keys); n.Stage != Partial {
		names = asNames(append(names, calls...))
	} else {
		for i, call := range n.Calls {
			names = append(names, slices.Repeat(calls[i:i+1], len(call.StateTypes))...)
		}
	}
	return fmt.Sprintf("%saggregate %s by %s", stage, list(calls), by), names
}

func describeCall(call Call, input []string) string {
	args := readable(call.Args, input)
	if len(args) == 0 {
		args = []string{"*"}
	} else if call.Spec.Of != nil {
		return args[0] // a state is named for its call
	}
	order := ""
	if keys := len(args) - len(call.Spec.Order); keys < len(args) && !call.Spec.Distinct {
		args, order = args[:keys], " ORDER BY "+strings.Join(args[keys:], ", ")
	}
	for _, constant := range call.Spec.Constants {
		args = append(args, expr.ReadableValue(constant))
	}
	if call.Spec.Distinct {
		args[0] = "DISTINCT " + args[0]
	}
	text := call.Spec.Name + "(" + strings.Join(args, ", ") + order + ")"
	if call.Filter != nil {
		text += " FILTER (" + expr.Readable(call.Filter, input) + ")"
	}
	return text
}

var joinKindNames = [...]string{
	Inner: "inner", Left: "left", Right: "right", Full: "full", Semi: "semi", Anti: "anti", Single: "single", Mark: "mark",
}

func describeJoin(n *Join, left, right []string) (text string, names []string) {
	text, names = joinKindNames[n.Kind]+" join", slices.Concat(left, right)
	if n.Kind == Inner && len(expressions(n)) == 0 {
		text = "cross join"
	}
	var keys []string
	for _, key := range n.Keys {
		symbol := " = "
		if key.NullsEqual {
			symbol = " IS NOT DISTINCT FROM "
		}
		keys = append(keys, expr.Readable(key.Left, left)+symbol+expr.Readable(key.Right, right))
	}
	if len(keys) > 0 {
		text += " on " + list(keys)
	}
	if near := n.Nearest; near != nil {
		text += fmt.Sprintf(" nearest %s %s %s", expr.Readable(near.Left, left), near.Op, expr.Readable(near.Right, right))
	}
	if n.Condition != nil {
		text += " where " + expr.Readable(n.Condition, names)
	}
	if n.Test != nil {
		text += " testing " + expr.Readable(n.Test, names)
	}
	if n.Kind == Mark {
		names = append(names[:len(left)], "mark")
	} else if !n.Kind.ShowsRight() {
		names = left
	}
	if n.Output != nil {
		names = pick(names, n.Output)
	}
	built := "right"
	if n.BuildLeft {
		built = "left"
	}
	return text + ", building " + built + estimated(n.Estimate), names
}

func describeWindow(n *Window, input []string) (text string, names []string) {
	var calls []string
	for _, call := range n.Calls {
		calls = append(calls, call.Format(func(place int) string { return input[place] }))
	}
	if text = "window " + list(calls); len(n.PartitionBy) > 0 {
		text += " by " + list(pick(input, n.PartitionBy))
	}
	if len(n.OrderBy) > 0 {
		text += " in order " + describeOrder(n.OrderBy, input)
	}
	if n.Keep > 0 {
		text += fmt.Sprintf(" keep %d of each", n.Keep)
	}
	return text, slices.Concat(input, asNames(calls))
}

func describeUnnest(n *Unnest, input []string) (text string, names []string) {
	lists := readable(n.Lists, input)
	text, names = "unnest "+list(lists), slices.Clone(input)
	for _, name := range asNames(lists) {
		names = append(names, "element of "+name)
	}
	if n.Ordinality {
		text, names = text+" with ordinality", append(names, "ordinality")
	}
	if n.KeepEmpty {
		text += " keeping empty lists"
	}
	return text, names
}

func describeOrder(keys []SortKey, names []string) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		if texts[i] = names[key.Column]; key.Desc {
			texts[i] += " desc"
		}
		if key.NullsFirst {
			texts[i] += " nulls first"
		}
	}
	return list(texts)
}

func readable(exprs []expr.Expr, names []string) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = expr.Readable(e, names)
	}
	return texts
}

// asNames makes the texts of expressions fit to stand in others. They are cut, or nesting could double them at each step.
func asNames(texts []string) []string {
	names := make([]string, len(texts))
	for i, text := range texts {
		names[i] = expr.Shorten(text)
		if word, _, more := strings.Cut(text, " "); more && !strings.Contains(word, "(") {
			names[i] = "(" + names[i] + ")"
		}
	}
	return names
}

func list(texts []string) string { return "[" + strings.Join(texts, ", ") + "]" }

func (x *explainer) kept(rows int64) string {
	if rows == Unlimited || slices.Contains(x.guards, rows) {
		return ""
	}
	return fmt.Sprintf(" keep %d", rows)
}

func estimated(rows int64) string {
	if rows == 0 {
		return ""
	}
	return " (about " + counted(rows, "row") + ")"
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
