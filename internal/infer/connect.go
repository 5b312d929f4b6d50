package infer

import (
	"cmp"
	"slices"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// plainTypes are Kafka Connect's, as JsonConverter and as Connect itself spell them.
var plainTypes = map[string]vector.Type{
	"int8": vector.Int, "int16": vector.Int, "int32": vector.Int, "int64": vector.Long,
	"float": vector.Float, "float32": vector.Float, "double": vector.Double, "float64": vector.Double,
	"boolean": vector.Bool, "string": vector.String, "bytes": vector.Bytes,
}

const (
	decimal       = "org.apache.kafka.connect.data.Decimal"
	nanoTimestamp = "io.debezium.time.NanoTimestamp"
)

// logicalTypes lacks those that their plain type suits: times of day, durations, years, enums and bits.
var logicalTypes = map[string]vector.Type{
	decimal:                                   vector.Decimal,
	"io.debezium.data.VariableScaleDecimal":   vector.Decimal,
	"org.apache.kafka.connect.data.Date":      vector.Timestamp,
	"org.apache.kafka.connect.data.Timestamp": vector.Timestamp,
	"io.debezium.time.Date":                   vector.Timestamp,
	"io.debezium.time.Timestamp":              vector.Timestamp,
	"io.debezium.time.MicroTimestamp":         vector.Timestamp,
	"io.debezium.time.ZonedTimestamp":         vector.Timestamp,
	"io.debezium.time.IsoDate":                vector.Timestamp,
	"io.debezium.time.IsoTimestamp":           vector.Timestamp,
	"io.debezium.data.Json":                   vector.JSON,
	"io.debezium.data.Uuid":                   vector.UUID,
}

// microsecondSources keep no time finer than a TIMESTAMP does. Nanoseconds from any other stay a LONG.
var microsecondSources = []string{"postgresql", "mysql", "mariadb"}

// fromSchema returns the fields of a struct's schema, or nil for any other.
func fromSchema(schema []byte, connector string) (fields []Field) {
	for _, node := range jsonpath.Members(jsonpath.Member(schema, "fields")) {
		if name := jsonpath.Member(node, "field"); jsonpath.IsString(name) {
			f := Field{Name: text(name)}
			f.Type, f.Source = columnType(node, connector)
			fields = append(fields, f)
		}
	}
	return fields
}

// fieldSchema returns the schema of one field of a struct, or nil.
func fieldSchema(schema []byte, name string) []byte {
	for _, node := range jsonpath.Members(jsonpath.Member(schema, "fields")) {
		if jsonpath.StringEquals(jsonpath.Member(node, "field"), name) {
			return node
		}
	}
	return nil
}

func columnType(node []byte, connector string) (t vector.Type, source string) {
	if text(jsonpath.Member(node, "type")) != "array" {
		return scalarType(node, connector)
	}
	items := jsonpath.Member(node, "items")
	switch t, source = scalarType(items, connector); {
	case t != vector.JSON:
		return vector.ListOf(t), source
	case text(jsonpath.Member(items, "type")) == "string":
		return vector.ListOf(vector.String), source // there is no multi-value JSON
	}
	return vector.JSON, "array"
}

// scalarType gives JSON for what has parts, and for a type that Connect may gain.
func scalarType(node []byte, connector string) (t vector.Type, source string) {
	plain, logical := text(jsonpath.Member(node, "type")), text(jsonpath.Member(node, "name"))
	t = cmp.Or(logicalTypes[logical], plainTypes[plain], vector.JSON)
	switch {
	case logical == nanoTimestamp && slices.Contains(microsecondSources, connector):
		t = vector.Timestamp
	case logical == decimal && jsonpath.IsNull(jsonpath.Member(jsonpath.Member(node, "parameters"), "scale")):
		t = vector.Bytes
	}
	return t, cmp.Or(logical, plain)
}
