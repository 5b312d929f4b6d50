package expr

import (
	"fmt"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	mostShownValues = 10
	mostShownText   = 60
)

var escapes = strings.NewReplacer("'", "''", "\n", `\n`, "\r", `\r`)

var infix = map[string]string{
	sql.OpPlus: " + ", sql.OpMinus: " - ", sql.OpTimes: " * ", sql.OpDivide: " / ", sql.OpMod: " % ", "integerDivide": " / ",
}

// Readable writes e much as SQL would, for a person to read, given the name of each column. It shortens long constants.
func Readable(e Expr, names []string) string {
	w := readableWriter{names: names}
	w.write(e)
	return w.String()
}

// ReadableValue writes a constant as Readable does.
func ReadableValue(x vector.Value) string {
	switch {
	case x.Null, x.Type.IsNumeric(), x.Type == vector.Bool:
		return Shorten(x.String())
	case x.Type.IsList():
		return "[" + readableValues(x.Elems) + "]"
	}
	return "'" + escapes.Replace(Shorten(x.String())) + "'"
}

// Shorten cuts a text that is too long to show.
func Shorten(text string) string {
	if len(text) <= mostShownText {
		return text
	}
	return strings.ToValidUTF8(text[:mostShownText], "") + "..."
}

func readableValues(values []vector.Value) string {
	var texts []string
	for _, x := range values[:min(len(values), mostShownValues)] {
		texts = append(texts, ReadableValue(x))
	}
	if more := len(values) - len(texts); more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, ", ")
}

type readableWriter struct {
	strings.Builder
	names []string
}

func (w *readableWriter) write(e Expr) {
	switch e := e.(type) {
	case *Ref:
		w.WriteString(w.names[e.Index])
	case *Const:
		w.WriteString(ReadableValue(e.Value))
	case *Compare:
		w.operator(e, " "+e.Op.String()+" ")
	case *In:
		w.operator(e, "")
		w.WriteString(string(appendNot(nil, e.Not)) + " IN (" + readableValues(e.Values) + ")")
	case *IsNull:
		w.operator(e, "")
		w.WriteString(" IS" + string(appendNot(nil, e.Not)) + " NULL")
	case *And:
		w.operator(e, " AND ")
	case *Or:
		w.operator(e, " OR ")
	case *Not:
		w.WriteString("NOT ")
		w.operator(e, "")
	case *Case:
		w.choice(e)
	case *Call:
		if symbol, ok := infix[e.Name]; ok && len(e.Args) == 2 {
			w.operator(e, symbol)
		} else {
			w.call(e.Name, e.Args...)
		}
	case *anyElement:
		w.call("any element of ", e.list)
		w.WriteString(" has (" + Readable(e.test, []string{"element"}) + ")")
	case *drawn:
		w.drawn(e)
	case *lenient:
		w.call("maybe", e.test)
	case *failure:
		w.write(e.of)
	default:
		w.WriteString(e.String())
	}
}

// drawn writes each volatile value once, under a name.
func (w *readableWriter) drawn(e *drawn) {
	names := make([]string, len(e.values))
	w.WriteString("(")
	for i, value := range e.values {
		if names[i] = Readable(value, w.names); IsVolatile(value) {
			fmt.Fprintf(w, "with draw%d = %s, ", i+1, names[i])
			names[i] = fmt.Sprint("draw", i+1)
		}
	}
	w.WriteString(Readable(e.body, names) + ")")
}

// operator writes e's operands with a symbol between them, in brackets where they bind no tighter than e.
func (w *readableWriter) operator(e Expr, symbol string) {
	for i, operand := range operands(e) {
		if i > 0 {
			w.WriteString(symbol)
		}
		if tightness(operand) > tightness(e) {
			w.write(operand)
		} else {
			w.call("", operand)
		}
	}
}

func tightness(e Expr) int {
	switch e := e.(type) {
	case *And, *Or:
		return 0
	case *Compare, *In, *IsNull, *Not:
		return 1
	case *Call:
		if infix[e.Name] != "" {
			return 2
		}
	}
	return 3
}

func (w *readableWriter) call(name string, args ...Expr) {
	w.WriteString(name + "(")
	for i, arg := range args {
		if i > 0 {
			w.WriteString(", ")
		}
		w.write(arg)
	}
	w.WriteString(")")
}

func (w *readableWriter) choice(e *Case) {
	if every(e.Arms, func(arm Arm) bool { return arm.If == nil }) {
		w.call("coalesce", operands(e)...)
		return
	}
	w.WriteString("CASE")
	for _, arm := range e.Arms {
		if arm.If == nil {
			w.WriteString(" ELSE ")
		} else {
			w.WriteString(" WHEN ")
			w.write(arm.If)
			w.WriteString(" THEN ")
		}
		w.write(arm.Then)
	}
	w.WriteString(" END")
}
