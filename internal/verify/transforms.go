package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A reading is a field of the source's row, as a column or a transform finds it.
type reading struct {
	field string
	flat  bool // at the top of a flattened message, so not in an envelope
}

func transformOf(def *schema.Definition, name string) *schema.Transform {
	if at := slices.IndexFunc(def.Transforms, func(t schema.Transform) bool { return t.Column == name }); at >= 0 {
		return &def.Transforms[at]
	}
	return nil
}

// readingOf returns the field that a column holds as it is, and false if a transform does more than fetch one.
func readingOf(def *schema.Definition, column *schema.Column) (reading, bool) {
	t := transformOf(def, column.Name)
	if t == nil {
		return reading{field: column.Name}, true
	}
	e, err := sql.ParseExpr(t.Expression)
	if err != nil {
		return reading{}, false
	}
	return fieldIn(def, e, !column.Type.IsList() && column.Type != vector.Timestamp && column.Type != vector.Bytes)
}

// fieldIn knows a bare name, and jsonPath of the row's members. jsonPathString does the same only for a column that reads a
// value's text as it reads the value.
func fieldIn(def *schema.Definition, e sql.Expr, asText bool) (reading, bool) {
	if name, ok := e.(*sql.Column); ok {
		return reading{field: name.Name}, !slices.Contains([]string{"payload", "after", "before"}, name.Name) && transformOf(def, name.Name) == nil
	}
	call, ok := e.(*sql.Call)
	if !ok || len(call.Args) != 2 {
		return reading{}, false
	}
	function := sql.CanonicalName(call.Name)
	document, isName := call.Args[0].(*sql.Column)
	text, isConstant := call.Args[1].(*sql.Literal)
	if !isName || !isConstant || function != "jsonpath" && (function != "jsonpathstring" || !asText) {
		return reading{}, false
	}
	path, err := jsonpath.Compile(text.Value.Text)
	if err != nil || !path.IsPlain() || slices.ContainsFunc(path.Steps(), func(s jsonpath.Step) bool { return s.InArray }) {
		return reading{}, false
	}
	switch steps := path.Steps(); {
	case document.Name == "after" && len(steps) == 1:
		return reading{field: steps[0].Name}, true
	case document.Name == "payload" && len(steps) == 2 && steps[0].Name == "after":
		return reading{field: steps[1].Name}, true
	case document.Name == "payload" && len(steps) == 1 && steps[0].Name != "after" && steps[0].Name != "before":
		return reading{field: steps[0].Name, flat: true}, true
	}
	return reading{}, false
}

// checkTransforms reports an expression that would not find in a repair what it finds in the stream. A repair has only
// the compared fields, and only some types are spelled there as every connector spells them.
func (p *plan) checkTransforms() error {
	fields := map[string]*pair{}
	for _, c := range p.pairs {
		if c.flat {
			return fmt.Errorf("column %s reads flattened rows by a path", c.Name)
		} else if other := fields[c.field]; other != nil && other.Type != c.Type {
			return fmt.Errorf("columns %s and %s read one field as different types", other.Name, c.Name)
		}
		fields[c.field] = c
	}
	for _, t := range p.def.Transforms {
		if slices.ContainsFunc(p.pairs, func(c *pair) bool { return c.Name == t.Column }) {
			continue
		}
		e, err := sql.ParseExpr(t.Expression)
		if err != nil {
			return err
		}
		sql.Walk(e, func(part sql.Expr) bool {
			name, isName := part.(*sql.Column)
			if r, isField := fieldIn(p.def, part, true); isField && !r.flat && fields[r.field].isSpelledAsSent() || readsEventTime(part) {
				return false
			} else if isName && transformOf(p.def, name.Name) == nil {
				err = fmt.Errorf("the transform of %s reads %s, which a repair cannot spell as the stream does", t.Column, name.Name)
			}
			return true
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readsEventTime reports whether an expression fetches one of an envelope's times. A repair has its own, as a snapshot does.
func readsEventTime(e sql.Expr) bool {
	call, ok := e.(*sql.Call)
	if !ok || len(call.Args) < 2 || !strings.HasPrefix(sql.CanonicalName(call.Name), "jsonpath") {
		return false
	}
	document, isName := call.Args[0].(*sql.Column)
	path, isConstant := call.Args[1].(*sql.Literal)
	return isName && isConstant && document.Name == "payload" && (path.Value.Text == "$.ts_ms" || path.Value.Text == "$.source.ts_ms")
}

// isSpelledAsSent reports whether what a column stores is the message's value itself. c may be nil.
func (c *pair) isSpelledAsSent() bool {
	return c != nil && c.Nullable && !c.isCut() && (c.Type.IsInteger() && !c.sourceType.is("bool") || c.Type == vector.Bool || c.Type == vector.UUID ||
		c.Type == vector.JSON || c.Type == vector.String && !c.sourceType.is("bool", "int2", "int4", "int8"))
}
