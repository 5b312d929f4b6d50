package sql

import "strings"

// CanonicalName returns the form in which function names are compared: lower case, without underscores.
func CanonicalName(function string) string {
	return strings.ToLower(strings.ReplaceAll(function, "_", ""))
}

// PinotName returns the name that Pinot's single-stage engine gives a result column without an alias:
// sum(price), plus(a,'1'), datetrunc('DAY',ts).
func PinotName(e Expr) string {
	var name nameWriter
	name.expr(e)
	return name.String()
}

type nameWriter struct{ strings.Builder }

func (w *nameWriter) expr(e Expr) {
	switch e := e.(type) {
	case *Column:
		w.WriteString(e.Name)
	case *Star:
		w.WriteByte('*')
	case *Literal:
		if e.Value.Null {
			w.WriteString("'null'")
		} else {
			w.WriteString("'" + e.Value.String() + "'")
		}
	case *Cast:
		if e.Try {
			w.WriteString("try")
		}
		w.WriteString("cast(")
		w.expr(e.Arg)
		w.WriteString(",'" + e.Type.String() + "')")
	case *Case:
		w.call("case", caseArguments(e))
	case *Call:
		name := CanonicalName(e.Name)
		if e.Distinct {
			name = "distinct" + name
		}
		w.call(name, e.Args)
		if e.Filter != nil {
			w.WriteString(" FILTER(WHERE ")
			w.expr(e.Filter)
			w.WriteByte(')')
		}
		if e.Over != nil {
			w.WriteString(" OVER")
		}
	case *Subquery:
		w.subquery(e)
	}
}

// subquery has no model in Pinot, whose single-stage engine has none. A scalar one is named after its column.
func (w *nameWriter) subquery(e *Subquery) {
	switch s, plain := e.Query.Body.(*Select); {
	case e.Kind == Exists:
		w.WriteString("exists(subquery)")
	case e.Kind == Any:
		w.WriteString(CanonicalName(e.Op) + "(")
		w.expr(e.Left)
		w.WriteString(",any(subquery))")
	case !plain:
		w.WriteString("subquery")
	case s.Items[0].Alias != "":
		w.WriteString(s.Items[0].Alias)
	default:
		w.expr(s.Items[0].Expr)
	}
}

func (w *nameWriter) call(name string, args []Expr) {
	w.WriteString(name + "(")
	for i, arg := range args {
		if i > 0 {
			w.WriteByte(',')
		}
		w.expr(arg)
	}
	w.WriteByte(')')
}

// caseArguments lists a simple CASE's operand once, where Pinot repeats it in every arm:
// nested, the repeats would make a name of exponential length.
func caseArguments(e *Case) []Expr {
	var args []Expr
	if e.Operand != nil {
		args = append(args, e.Operand)
	}
	for _, when := range e.Whens {
		args = append(args, when.If, when.Then)
	}
	if e.Else != nil {
		args = append(args, e.Else)
	}
	return args
}
