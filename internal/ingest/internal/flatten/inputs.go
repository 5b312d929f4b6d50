package flatten

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// An Input is a name that a table reads from its messages.
type Input struct {
	Name string
	Type vector.Type // of the column that takes it; Variant if only expressions do
}

// Inputs lists the columns that have no transform, then the other names in transforms and the filter.
func Inputs(def *schema.Definition) (inputs []Input) {
	add := func(name string, t vector.Type) {
		if !slices.ContainsFunc(def.Transforms, func(t schema.Transform) bool { return t.Column == name }) &&
			!slices.ContainsFunc(inputs, func(in Input) bool { return in.Name == name }) {
			inputs = append(inputs, Input{name, t})
		}
	}
	for _, column := range def.Columns {
		add(column.Name, column.Type)
	}
	for _, t := range append([]schema.Transform{{Expression: def.Filter}}, def.Transforms...) {
		for _, name := range namesIn(t.Expression) {
			add(name, vector.Variant)
		}
	}
	return inputs
}

// FindInput returns the place of the input that a name in a file stands for, or -1. Its letter case may differ.
func FindInput(inputs []Input, name string) int {
	if at := slices.IndexFunc(inputs, func(in Input) bool { return in.Name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(inputs, func(in Input) bool { return strings.EqualFold(in.Name, name) })
}

// keyNames lists the key columns and every name that they depend on.
func keyNames(def *schema.Definition) (names []string) {
	for _, column := range def.Key {
		names = append(names, def.Columns[column].Name)
	}
	for i := 0; i < len(names); i++ {
		for _, t := range def.Transforms {
			if t.Column == names[i] && !slices.Contains(names[:i], t.Column) {
				names = append(names, namesIn(t.Expression)...)
			}
		}
	}
	return names
}

// namesIn leaves a malformed expression for the decoder's compiler to report.
func namesIn(expression string) (names []string) {
	if parsed, err := sql.ParseExpr(expression); err == nil {
		sql.Walk(parsed, func(e sql.Expr) bool {
			if column, ok := e.(*sql.Column); ok {
				names = append(names, column.Name)
			}
			return true
		})
	}
	return names
}
