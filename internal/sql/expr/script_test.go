package expr

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/vector"
)

// A table is named columns to bind and evaluate against.
type table struct {
	names           []string
	batch           vector.Batch
	integerDivision bool
}

func (tb *table) add(name string, column *vector.Vector) {
	tb.names, tb.batch = append(tb.names, name), vector.Batch{Rows: column.Len(), Columns: append(tb.batch.Columns, column)}
}

func (tb *table) bind(text string) (Expr, error) {
	syntax, err := sql.ParseExpr(text)
	if err != nil {
		return nil, err
	}
	binder := Binder{
		IntegerDivision: tb.integerDivision,
		Now:             &Const{vector.Value{Type: vector.Long, Int: 1_700_000_000_000}},
		Column: func(c *sql.Column) (Expr, error) {
			if i := slices.Index(tb.names, c.Name); i >= 0 {
				return &Ref{Index: i, Name: c.Name, Typ: tb.batch.Columns[i].Type}, nil
			}
			return nil, sql.Errorf(sql.UnknownColumn, c.Span(), "no column %s", c.Name)
		},
	}
	e, err := binder.Bind(syntax)
	return e, sql.Locate(err, text)
}

// sent returns an expression as another process gets it.
func (tb *table) sent(t testing.TB, e Expr) (received Expr) {
	t.Helper()
	message, err := wire.Write(func(c *wire.Coder) { Coder{c, len(tb.names)}.Expr(&e) })
	if err == nil {
		err = wire.Read(message, func(c *wire.Coder) { Coder{c, len(tb.names)}.Expr(&received) })
	}
	if err != nil || received.String() != e.String() {
		t.Fatalf("%s arrives as %v: %v", e, received, err)
	}
	return received
}

func (tb *table) mustBind(t testing.TB, text string) Expr {
	t.Helper()
	e, err := tb.bind(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return e
}

// outcomes returns each row's value, or its fault after a "!".
func outcomes(t testing.TB, ev *Evaluator, in *vector.Batch) []string {
	t.Helper()
	result, faults := ev.Eval(in)
	if result.Len() != in.Rows || result.Type != ev.expr.Type() {
		t.Fatalf("%s: got %d rows of %s from %d rows", ev.expr, result.Len(), result.Type, in.Rows)
	}
	rows := make([]string, in.Rows)
	for i := range rows {
		rows[i] = result.Value(i).String()
	}
	for _, fault := range faults {
		if rows[fault.Row] != "NULL" {
			t.Fatalf("%s: row %d has a fault and the value %s", ev.expr, fault.Row, rows[fault.Row])
		}
		rows[fault.Row] = "!" + fault.Err.Error()
	}
	return rows
}

// TestScripts runs testdata/*.txt, whose lines are:
//
//	rows                          starts a new table; without columns it has one row
//	column NAME TYPE: a | b       adds a column
//	multistage                    turns integer division on for this table
//	EXPRESSION => [TYPE:] a | b   a value for each row; "!text" is a fault that contains text
//	EXPRESSION => error: text     binding fails with an error that contains text
//	EXPRESSION => plan: text      the bound expression's String
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no scripts")
	}
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		tb := &table{batch: vector.Batch{Rows: 1}}
		for n, line := range strings.Split(string(script), "\n") {
			switch {
			case line == "" || line[0] == '#':
			case line == "rows":
				tb = &table{batch: vector.Batch{Rows: 1}}
			case line == "multistage":
				tb.integerDivision = true
			case strings.HasPrefix(line, "column "):
				head, values, _ := strings.Cut(line, ": ")
				tb.add(strings.Fields(head)[1], parseColumn(t, strings.Fields(head)[2], strings.Split(values, " | ")))
			default:
				text, want, _ := strings.Cut(line, " => ")
				if got, ok := tb.check(t, text, want); !ok {
					t.Errorf("%s:%d: %s\n got %s\nwant %s", path, n+1, text, got, want)
				}
			}
		}
	}
}

func parseColumn(t *testing.T, typeName string, values []string) *vector.Vector {
	typ, ok := sql.TypeNamed(typeName)
	if !ok {
		typ = vector.Variant
	}
	column := vector.New(typ)
	for _, value := range values {
		var err error
		switch {
		case value == "NULL":
			column.AppendNull()
		case typ.IsList():
			for _, element := range strings.Fields(strings.Trim(value, "[]")) {
				err = column.Elems.AppendParsed(element)
			}
			column.EndList()
		default:
			err = column.AppendParsed(value)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return column
}

func (tb *table) check(t *testing.T, text, want string) (got string, ok bool) {
	e, err := tb.bind(text)
	if message, wantError := strings.CutPrefix(want, "error: "); err != nil {
		return "error: " + err.Error(), wantError && strings.Contains(err.Error(), message)
	}
	if plan, wantPlan := strings.CutPrefix(want, "plan: "); wantPlan {
		return "plan: " + e.String(), e.String() == plan
	}
	rows := outcomes(t, NewEvaluator(e), &tb.batch)
	if remote := outcomes(t, NewEvaluator(tb.sent(t, e)), &tb.batch); !IsVolatile(e) && !slices.Equal(remote, rows) {
		return "once it is sent: " + strings.Join(remote, " | "), false
	}
	wanted := strings.Split(strings.TrimPrefix(want, e.Type().String()+": "), " | ")
	return e.Type().String() + ": " + strings.Join(rows, " | "), slices.EqualFunc(rows, wanted, func(got, want string) bool {
		return got == want || got == "" && want == "''" ||
			strings.HasPrefix(want, "!") && strings.HasPrefix(got, "!") && strings.Contains(got, want[1:])
	})
}
