package decode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

const boxedPath = "$[0]"

// pathFunctions take a document and a path first. All but jsonPath itself go on to work on what they find.
var pathFunctions = []string{
	"jsonpath", "jsonpathstring", "jsonpathlong", "jsonpathdouble", "jsonpatharray", "jsonpatharraydefaultempty", "jsonpathexists",
}

// A compiler binds transforms in the order in which they read each other.
type compiler struct {
	plan       *Plan
	fields     *fieldSet
	fold       bool
	transforms map[string]*transform
	inputs     map[inputName]*expr.Ref
	binding    []string // the transforms that are being bound, outermost first
}

type transform struct {
	schema.Transform
	parsed sql.Expr
	bound  map[bool]value // by scope.forKey
	read   bool
}

// A value is what a name or a transform stands for: a field of the message, or else a register.
type value struct {
	field *field
	ref   *expr.Ref
}

// A scope is what an expression is being bound for.
type scope struct {
	label  string
	forKey bool
}

type inputName struct {
	origin
	typ    vector.Type
	forKey bool
}

func newCompiler(p *Plan, trie *jsonpath.Trie, fold bool) (*compiler, error) {
	c := &compiler{plan: p, fields: newFieldSet(trie), fold: fold, transforms: map[string]*transform{}, inputs: map[inputName]*expr.Ref{}}
	for _, t := range p.def.Transforms {
		parsed, err := parse(t.Expression)
		if _, repeated := c.transforms[t.Column]; repeated {
			err = fmt.Errorf("%q already has a transform", t.Column)
		}
		if err != nil {
			return nil, blame(t.ConfigKey, t.Expression, err)
		}
		c.transforms[t.Column] = &transform{Transform: t, parsed: parsed, bound: map[bool]value{}}
	}
	return c, nil
}

// name resolves an identifier: a transform's result hides the message's field.
func (c *compiler) name(name string, s scope) (value, error) {
	column := columnIndex(c.plan.def, name)
	from, typ, ofRecord := c.plan.recordField(name)
	// A key column means the same to every reader: on a delete, the key that is being deleted.
	isKey := slices.Contains(c.plan.def.Key, column)
	switch t := c.transforms[name]; {
	case t != nil:
		return c.transform(t, s.forKey || isKey)
	case ofRecord:
		return value{ref: c.input(from, typ, s)}, nil
	case isKey:
		return value{field: c.fields.overlaid(c.fields.identifier(name, true))}, nil
	}
	return value{field: c.fields.identifier(name, column >= 0)}, nil
}

func (c *compiler) transform(t *transform, forKey bool) (v value, err error) {
	if v, done := t.bound[forKey]; done {
		return v, nil
	}
	switch at := slices.Index(c.binding, t.Column); {
	case at < 0:
	case at == len(c.binding)-1:
		return v, fmt.Errorf("the transform of %q reads its own column; for the message's field, write jsonPath(payload, '$.%s')", t.Column, t.Column)
	default:
		return v, fmt.Errorf("transforms read each other in a cycle: %s -> %s", strings.Join(c.binding[at:], " -> "), t.Column)
	}
	c.binding, t.read = append(c.binding, t.Column), true
	defer func() { c.binding = c.binding[:len(c.binding)-1] }()

	s := scope{columnLabel(t.Column), forKey}
	if v, err = c.reference(t.parsed, s); err == nil && v == (value{}) {
		var bound expr.Expr
		if bound, err = c.binder(s).Bind(t.parsed); err == nil {
			v.ref = c.add(register{typ: bound.Type(), expr: bound, label: s.label, forKey: forKey})
		}
	}
	if err != nil {
		return v, blame(t.ConfigKey, t.Expression, err)
	}
	if v.field != nil && forKey {
		v.field = c.fields.overlaid(v.field)
	}
	t.bound[forKey] = v
	return v, nil
}

// reference resolves an expression that is only a name, or jsonPath of a field. For any other it gives no value.
func (c *compiler) reference(e sql.Expr, s scope) (value, error) {
	switch e := e.(type) {
	case *sql.Column:
		if e.Table != "" {
			return value{}, sql.Errorf(sql.Invalid, e.Span(), "a nested field is written jsonPath(%s, '$.%s'), and a name with a dot in double quotes", e.Table, e.Name)
		}
		return c.name(e.Name, s)
	case *sql.Call:
		if sql.CanonicalName(e.Name) == "jsonpath" && len(e.Args) == 2 {
			f, err := c.pathCall(e, s)
			return value{field: f}, err
		}
	}
	return value{}, nil
}

// pathCall returns the field that a call looks up, if it applies a constant path to another field.
func (c *compiler) pathCall(call *sql.Call, s scope) (*field, error) {
	if !c.fold || len(call.Args) < 2 || call.Distinct || call.Filter != nil || !slices.Contains(pathFunctions, sql.CanonicalName(call.Name)) {
		return nil, nil
	}
	text, constant := call.Args[1].(*sql.Literal)
	if !constant || text.Value.Null || text.Value.Type != vector.String {
		return nil, nil
	}
	base, err := c.reference(call.Args[0], s)
	if base.field == nil {
		return nil, err
	}
	path, err := jsonpath.Compile(text.Value.Text)
	if err != nil {
		return nil, sql.Errorf(sql.Invalid, text.Span(), "%v", err)
	}
	return c.fields.below(base.field, path), nil
}

// holder returns what a computed column stores as it is, if its transform only turns a field into text or a list.
func (c *compiler) holder(column int, e sql.Expr, s scope) (h holder) {
	call, ok := e.(*sql.Call)
	if !ok || len(call.Args) == 0 {
		return h
	}
	// The transform has been bound, so neither call can fail.
	switch sql.CanonicalName(call.Name) {
	case "jsonpathstring", "jsonpatharray", "jsonpatharraydefaultempty":
		h.field, _ = c.pathCall(call, s)
	case "jsonformat", "tojsonmapstr":
		v, _ := c.reference(call.Args[0], s)
		h.field, h.rowOnly = v.field, true
	}
	h.column = column
	return h
}

func (c *compiler) binder(s scope) *expr.Binder {
	b := &expr.Binder{Now: c.input(origin{kind: recordTime}, vector.Long, s)}
	boxes := map[sql.Expr]expr.Expr{}
	b.Intercept = func(e sql.Expr) (expr.Expr, error) {
		if box := boxes[e]; box != nil {
			return box, nil
		}
		switch v, err := c.reference(e, s); {
		case err != nil:
			return nil, err
		case v.field != nil:
			return c.input(origin{kind: fieldValue, field: v.field}, vector.Variant, s), nil
		case v.ref != nil:
			return v.ref, nil
		}
		call, ok := e.(*sql.Call)
		if !ok {
			return nil, nil
		}
		f, err := c.pathCall(call, s)
		if f == nil {
			return nil, err
		}
		// The function itself still runs, on a tiny document, so its defaults and conversions are a query's.
		document := &sql.Star{Node: call.Node}
		boxes[document] = c.input(origin{kind: boxedValue, field: f}, vector.Variant, s)
		short := *call
		short.Args = append([]sql.Expr{document, &sql.Literal{Value: vector.Value{Type: vector.String, Text: boxedPath}}}, call.Args[2:]...)
		return b.Bind(&short)
	}
	return b
}

// input returns the register that is filled from one place in a record.
func (c *compiler) input(from origin, t vector.Type, s scope) *expr.Ref {
	name := inputName{from, t, s.forKey || from.field != nil && from.field.overlaid}
	if c.inputs[name] == nil {
		c.inputs[name] = c.add(register{origin: from, typ: t, label: s.label, forKey: name.forKey})
	}
	return c.inputs[name]
}

func (c *compiler) add(r register) *expr.Ref {
	at := len(c.plan.registers)
	c.plan.registers = append(c.plan.registers, r)
	return &expr.Ref{Index: at, Name: fmt.Sprint("r", at), Typ: r.typ}
}
