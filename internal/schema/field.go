package schema

import (
	"math"
	"strings"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

// A field is a column as a schema alone declares it: Nullable is what the field says, which the table may overrule.
type field struct {
	Column
	kind      fieldKind
	path      string
	time      TimeFormat // of a dateTime field
	transform Transform  // without an Expression for none
}

type fieldKind struct{ name, listKey string }

var (
	dimension = fieldKind{"DIMENSION", "dimensionFieldSpecs"}
	metric    = fieldKind{"METRIC", "metricFieldSpecs"}
	dateTime  = fieldKind{"DATE_TIME", "dateTimeFieldSpecs"}
)

// dataTypes lists the types with the value that a dimension stores for null. A metric stores zero, or no bytes.
var dataTypes = []struct {
	vector.Type
	null string
}{
	{vector.Int, "-2147483648"}, {vector.Long, "-9223372036854775808"},
	{vector.Float, "-Infinity"}, {vector.Double, "-Infinity"}, {vector.Decimal, "0"},
	{vector.Bool, "false"}, {vector.Timestamp, "0"},
	{vector.String, "null"}, {vector.JSON, "null"}, {vector.Bytes, ""},
	{vector.UUID, "00000000-0000-0000-0000-000000000000"},
}

// sqlTypeNames are too far from Pinot's names to be found by spelling.
var sqlTypeNames = map[string]vector.Type{
	"VARCHAR": vector.String, "TEXT": vector.String, "CHAR": vector.String, "INTEGER": vector.Int, "SMALLINT": vector.Int,
	"BIGINT": vector.Long, "REAL": vector.Float, "DECIMAL": vector.Decimal, "NUMERIC": vector.Decimal,
	"DATE": vector.Timestamp, "DATETIME": vector.Timestamp, "JSONB": vector.JSON, "BYTEA": vector.Bytes, "VARBINARY": vector.Bytes,
}

func readField(spec *document.Node, kind fieldKind) field {
	refuse(spec, unsupportedInField)
	f := field{kind: kind, path: spec.Path()}
	f.Name = readColumnName(spec.Get("name"))
	typeNode := spec.Get("dataType")
	f.Type = readDataType(typeNode)
	if kind == metric && !f.Type.IsNumeric() && f.Type != vector.Bytes {
		typeNode.Failf("metric %q cannot be %s; declare it under dimensionFieldSpecs", f.Name, f.Type)
	}
	if kind == dateTime {
		f.time = readDateTimeFormat(spec, f.Type)
	}
	spec.Get("fieldType").SetText(kind.name)
	f.readOptions(spec)
	return f
}

func readDataType(n *document.Node) vector.Type {
	if t, found := sqlTypeNames[strings.ToUpper(n.Required().Text())]; found {
		n.Failf("%q is not a data type; did you mean %q?", n.Text(), t)
	}
	names := make([]string, len(dataTypes))
	for i, t := range dataTypes {
		names[i] = t.String()
	}
	name := n.OneOf(names...)
	for _, t := range dataTypes {
		if t.String() == name {
			return t.Type
		}
	}
	return vector.String // reading goes on after a mistake
}

// readOptions reads the keys that all kinds of field share.
func (f *field) readOptions(spec *document.Node) {
	spec.Accept("description", "tags", "fieldId", "aliases", "metadata")
	f.Default = f.readDefault(spec.Get("defaultNullValue"))
	f.readMaxLength(spec.Get("maxLength"), spec.Get("maxLengthExceedStrategy"))

	notNull, nullable := spec.Get("notNull"), spec.Get("nullable")
	f.Nullable = !notNull.Bool(!nullable.Bool(true))
	if nullable.Bool(f.Nullable) != f.Nullable {
		nullable.Failf("contradicts notNull; keep one")
	}
	if spec.Remove("nullable"); f.Nullable {
		spec.Remove("notNull")
	} else {
		notNull.SetBool(true)
	}

	switch single := spec.Get("singleValueField"); {
	case single.Bool(true):
		spec.Remove("singleValueField")
	case f.kind != dimension:
		single.Failf("column %q cannot be multi-value: only a dimension can", f.Name)
	case f.Type == vector.JSON:
		single.Failf("JSON column %q cannot be multi-value; a single JSON value can hold an array", f.Name)
	default:
		f.Type = vector.ListOf(f.Type)
		f.Default = vector.Value{Type: f.Type, Elems: []vector.Value{f.Default}}
	}

	if function := spec.Get("transformFunction"); !function.IsEmpty() {
		f.transform = Transform{Column: f.Name, Expression: function.Text(), ConfigKey: function.Path()}
	}
}

func (f *field) readDefault(n *document.Node) vector.Value {
	text := n.Text()
	for _, t := range dataTypes {
		if t.Type == f.Type && !n.Exists() {
			if text = t.null; f.kind == metric && t.IsNumeric() {
				text = "0"
			}
		}
	}
	value, err := vector.Parse(f.Type, text)
	switch {
	case err != nil:
		n.Failf("%v", err)
	case math.IsNaN(value.Float):
		n.Failf("NaN cannot be a default")
	}
	return value
}

func (f *field) readMaxLength(length, strategy *document.Node) {
	most := int(length.Int(1, math.MaxInt32))
	overflow := Overflow(strategy.OneOf(string(OverflowTrim), string(OverflowReject), string(OverflowDefault), string(OverflowKeep)))
	if overflow == "" && f.Type == vector.String {
		overflow = OverflowTrim
	}
	hasLength := f.Type == vector.String || f.Type == vector.JSON || f.Type == vector.Bytes
	switch f.Overflow = OverflowKeep; {
	case !hasLength || overflow == "" || overflow == OverflowKeep:
	case most > 0:
		f.MaxLength, f.Overflow = most, overflow
	case strategy.Exists():
		strategy.Warnf("has no effect without maxLength: values are kept whole")
	}
}
