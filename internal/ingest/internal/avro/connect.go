package avro

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	hamba "github.com/hamba/avro/v2"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
)

// connect is what a Connect schema says of a type.
type connect struct {
	typ, name  string
	parameters map[string]string
	isDecimal  bool
	scale      int
}

const decimalName = "org.apache.kafka.connect.data.Decimal"

var logicalNames = map[hamba.LogicalType]string{
	hamba.Decimal:              decimalName,
	hamba.UUID:                 "io.debezium.data.Uuid",
	hamba.Date:                 "org.apache.kafka.connect.data.Date",
	hamba.TimeMillis:           "org.apache.kafka.connect.data.Time",
	hamba.TimeMicros:           "io.debezium.time.MicroTime",
	hamba.TimestampMillis:      "org.apache.kafka.connect.data.Timestamp",
	hamba.LocalTimestampMillis: "org.apache.kafka.connect.data.Timestamp",
	hamba.TimestampMicros:      "io.debezium.time.MicroTimestamp",
	hamba.LocalTimestampMicros: "io.debezium.time.MicroTimestamp",
	"timestamp-nanos":          "io.debezium.time.NanoTimestamp",
	"local-timestamp-nanos":    "io.debezium.time.NanoTimestamp",
}

// describe prefers the properties that Connect's converter left to Avro's own logical type.
func describe(s hamba.Schema, typ string) connect {
	c := connect{typ: typ, parameters: map[string]string{}}
	properties, ok := s.(hamba.PropertySchema)
	if !ok {
		return c
	}
	property := func(name string) string {
		if value := properties.Prop(name); value != nil {
			return fmt.Sprint(value)
		}
		return ""
	}
	// The library leaves a logical type among the properties if it does not know it, or finds fault with it.
	logical, scale := hamba.LogicalType(property("logicalType")), cmp.Or(property("scale"), "0")
	if typed, ok := s.(hamba.LogicalTypeSchema); ok && typed.Logical() != nil {
		logical = typed.Logical().Type()
		if decimal, ok := typed.Logical().(*hamba.DecimalLogicalSchema); ok {
			scale = strconv.Itoa(decimal.Scale())
		}
	}
	c.typ, c.name = cmp.Or(property("connect.type"), typ), cmp.Or(property("connect.name"), logicalNames[logical])
	parameters, _ := properties.Prop("connect.parameters").(map[string]any)
	for name, value := range parameters {
		c.parameters[name] = fmt.Sprint(value)
	}
	if c.name == decimalName && typ == "bytes" {
		c.parameters["scale"] = cmp.Or(c.parameters["scale"], scale)
		n, err := strconv.ParseInt(c.parameters["scale"], 10, 32)
		c.scale, c.isDecimal = int(n), err == nil
	}
	return c
}

// maxBlockBytes stops a schema whose named types each use the next several times.
const maxBlockBytes = 4 << 20

// A blockWriter writes the schema block of a wrapper.
type blockWriter struct {
	out    []byte
	open   []*node // the records around the present node
	needed bool    // some value would be misread without the block
}

// write takes the node's name as a JSON string if it is a field.
func (w *blockWriter) write(n *node, field []byte) {
	if len(w.out) > maxBlockBytes {
		return
	}
	optional := n.isNull() || n.kind == union && slices.ContainsFunc(n.children, (*node).isNull)
	n = cmp.Or(n.sole, n) // a union of several types stays a struct of which nothing is known
	w.out = jsontext.AppendString(append(w.out, `{"type":`...), n.typ)
	w.writeChildren(n)
	w.out = strconv.AppendBool(append(w.out, `,"optional":`...), optional)
	if n.name != "" {
		w.out = jsontext.AppendString(append(w.out, `,"name":`...), n.name)
	}
	w.needed = w.needed || n.typ == "bytes" || n.name != "" && len(w.open) > 0
	if len(n.parameters) > 0 {
		w.out = append(w.out, `,"parameters":{`...)
		for _, name := range slices.Sorted(maps.Keys(n.parameters)) {
			w.out = jsontext.AppendString(jsontext.AppendName(w.out, name), n.parameters[name])
		}
		w.out = append(w.out, '}')
	}
	if field != nil {
		w.out = append(append(w.out, `,"field":`...), field...)
	}
	w.out = append(w.out, '}')
}

const maxBlockDepth = 32

func (w *blockWriter) writeChildren(n *node) {
	switch {
	case n.kind == array:
		w.out = append(w.out, `,"items":`...)
		w.write(n.children[0], nil)
	case n.kind == dictionary:
		w.out = append(w.out, `,"keys":{"type":"string","optional":false},"values":`...)
		w.write(n.children[0], nil)
	case n.kind == record && !slices.Contains(w.open, n) && len(w.open) < maxBlockDepth: // Connect has no recursion
		w.open, w.out = append(w.open, n), append(w.out, `,"fields":[`...)
		for i, child := range n.children {
			w.out = jsontext.Separate(w.out)
			w.write(child, n.labels[i])
		}
		w.open, w.out = w.open[:len(w.open)-1], append(w.out, ']')
	}
}
