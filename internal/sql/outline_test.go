package sql

import (
	"fmt"
	"strings"
)

// An outliner prints a tree with its structure made plain, and shows each of its expressions to visit.
type outliner struct{ visit func(Expr) }

func each[T any](items []T, text func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return strings.Join(texts, ",")
}

// labelled is empty if its text is.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return " " + label + ":" + text
}

func flagged(set bool, word string) string {
	if !set {
		return ""
	}
	return " " + word
}

func nameList(names []Name) string {
	return labelled("columns", each(names, func(n Name) string { return n.Text }))
}

func (o outliner) statement(s *Statement) string {
	options := labelled("options", each(s.Options, func(o Option) string { return o.Key + "=" + o.Value }))
	switch c := s.Command.(type) {
	case *Explain:
		return "explain" + flagged(c.Analyze, "analyze") + " " + o.body(c.Query) + options
	case *Describe:
		return fmt.Sprint("describe ", c.Table.Name, " ", c.Limit)
	case *CreateView:
		return "create " + c.Name.Text + nameList(c.Columns) + flagged(c.Replace, "replace") + flagged(c.IfNotExists, "new") + " " + o.body(c.Query)
	case *DropView:
		return "drop " + c.Name.Text + flagged(c.IfExists, "quietly")
	case *ShowTables:
		return fmt.Sprint("tables ", c.Limit)
	}
	return o.body(s.Command.(*Query)) + options
}

func (o outliner) body(b Body) string {
	switch b := b.(type) {
	case *Query:
		with := each(b.With, func(c CTE) string { return c.Name.Text + nameList(c.Columns) + o.body(c.Query) })
		return "{" + o.body(b.Body) + labelled("with", with) + o.order(b.OrderBy) +
			flagged(b.Limit >= 0, fmt.Sprint("limit:", b.Limit)) + flagged(b.Offset > 0, fmt.Sprint("offset:", b.Offset)) + "}"
	case *SetOp:
		return []string{"union", "intersect", "except"}[b.Kind] + flagged(b.All, "all") + "(" + each(b.Operands, o.body) + ")"
	case *Values:
		return "values" + each(b.Rows, func(row []Expr) string { return "(" + each(row, o.expr) + ")" })
	}
	s := b.(*Select)
	return each(s.Items, func(i SelectItem) string { return o.expr(i.Expr) + labelled("as", i.Alias) }) + flagged(s.Distinct, "distinct") +
		labelled("from", o.source(s.From)) + labelled("where", o.expr(s.Where)) + labelled("group", each(s.GroupBy, o.expr)) +
		flagged(s.Sets != nil, fmt.Sprint(s.Sets)) + labelled("having", o.expr(s.Having)) +
		labelled("window", each(s.Windows, func(w NamedWindow) string { return w.Name.Text + o.window(w.Window) })) +
		labelled("qualify", o.expr(s.Qualify))
}

func (o outliner) source(s Source) string {
	alias := func(a Alias) string { return labelled("as", a.Name.Text) + nameList(a.Columns) }
	switch s := s.(type) {
	case *TableRef:
		return s.Name + alias(s.Alias)
	case *Derived:
		return o.body(s.Query) + flagged(s.Lateral, "lateral") + alias(s.Alias)
	case *Unnest:
		return "unnest(" + each(s.Lists, o.expr) + ")" + flagged(s.Ordinality, "numbered") + alias(s.Alias)
	case *Join:
		return "(" + o.source(s.Left) + flagged(s.Natural, "natural") + flagged(s.AsOf, "asof") + " " +
			[]string{"inner", "left", "right", "full", "semi", "anti"}[s.Kind] + " " + o.source(s.Right) +
			labelled("match", o.expr(s.Match)) + labelled("on", o.expr(s.On)) + nameList(s.Using) + ")"
	}
	return ""
}

func (o outliner) order(items []OrderItem) string {
	return labelled("order", each(items, func(i OrderItem) string {
		return o.expr(i.Expr) + flagged(i.Desc, "desc") + flagged(i.NullsFirst, "nulls-first")
	}))
}

func (o outliner) window(w *Window) string {
	text := w.Base.Text + labelled("partition", each(w.PartitionBy, o.expr)) + o.order(w.OrderBy)
	if f := w.Frame; f != nil {
		bound := func(b FrameBound) string {
			return []string{"start", "-", "here", "+", "end"}[b.Kind] + o.expr(b.Offset)
		}
		text += " " + []string{"rows", "range", "groups"}[f.Unit] + ":" + bound(f.From) + ".." + bound(f.To) +
			labelled("exclude", []string{"", "row", "group", "ties"}[f.Exclude])
	}
	return "[" + strings.TrimSpace(text) + "]"
}

// expr adds to the Pinot name what that leaves out.
func (o outliner) expr(e Expr) string {
	if e == nil {
		return ""
	}
	text := PinotName(e)
	Walk(e, func(e Expr) bool {
		o.visit(e)
		switch e := e.(type) {
		case *Subquery:
			text += o.body(e.Query)
		case *Call:
			if e.Over != nil {
				text += o.window(e.Over)
			}
			text += o.order(e.OrderBy) + flagged(e.IgnoreNulls, "ignore-nulls")
		}
		return true
	})
	return text
}
