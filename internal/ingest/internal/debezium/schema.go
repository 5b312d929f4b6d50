package debezium

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A Type is a node of a message's schema, kept only if it or a node below it needs decoding. nil is any other.
type Type struct {
	encoding encoding
	name     string
	scale    int64 // of a decimal
	fields   map[string]*Type
	items    *Type
	declared bool // by columnTypes
}

// An encoding is a wire form whose JSON does not mean what it seems to.
type encoding uint8

const (
	verbatim encoding = iota
	binary
	decimal
	variableDecimal
	days
	seconds
	micros
	nanos
	isoDate
)

// Milliseconds and ISO timestamps are missing because they are read rightly as they are.
var encodings = map[string]encoding{
	"org.apache.kafka.connect.data.Decimal": decimal,
	"io.debezium.data.VariableScaleDecimal": variableDecimal,
	"org.apache.kafka.connect.data.Date":    days,
	"io.debezium.time.Date":                 days,
	"io.debezium.time.IsoDate":              isoDate,
	"io.debezium.time.MicroTimestamp":       micros,
	"io.debezium.time.MicroTime":            micros,
	"io.debezium.time.MicroDuration":        micros,
	"io.debezium.time.NanoTimestamp":        nanos,
	"io.debezium.time.NanoTime":             nanos,
	"io.debezium.time.NanoDuration":         nanos,
}

// maxSchemaDepth is deeper than any table's schema. Each level reads the text below it again.
const maxSchemaDepth = 16

func parseSchema(raw []byte, depth int) *Type {
	if !jsonpath.IsObject(raw) || depth > maxSchemaDepth {
		return nil
	}
	t := &Type{name: text(jsonpath.Member(raw, "name")), items: parseSchema(jsonpath.Member(raw, "items"), depth+1)}
	if t.encoding = encodings[t.name]; t.encoding == verbatim && text(jsonpath.Member(raw, "type")) == "bytes" {
		t.encoding, t.name = binary, "bytes"
	}
	if t.encoding == decimal {
		var err error
		if t.scale, err = strconv.ParseInt(text(jsonpath.Member(jsonpath.Member(raw, "parameters"), "scale")), 10, 32); err != nil {
			t.encoding, t.name = binary, "a Decimal without a scale"
		}
	}
	for _, field := range jsonpath.Members(jsonpath.Member(raw, "fields")) {
		if child := parseSchema(field, depth+1); child != nil {
			if t.fields == nil {
				t.fields = map[string]*Type{}
			}
			t.fields[text(jsonpath.Member(field, "field"))] = child
		}
	}
	if t.encoding == verbatim && t.fields == nil && t.items == nil {
		return nil
	}
	return t
}

// text returns a string's text, and any other value as it is written.
func text(raw []byte) string {
	if jsonpath.IsString(raw) {
		return string(jsonpath.Unquote(nil, raw))
	}
	return string(raw)
}

// Follow returns the type of what a step leads to from a value of type t.
func (t *Type) Follow(step jsonpath.Step) *Type {
	switch {
	case t == nil:
		return nil
	case step.InArray:
		return t.items
	}
	return t.fields[step.Name]
}

// IsBase64 reports whether values of this type are bytes in base64.
func (t *Type) IsBase64() bool { return t != nil && t.encoding == binary }

// AnyCase returns the type of a field whose name may be spelled in another letter case.
func (t *Type) AnyCase(name string) *Type {
	if t != nil {
		for spelled, field := range t.fields {
			if strings.EqualFold(spelled, name) {
				return field
			}
		}
	}
	return nil
}

// A schemaCache parses each schema once for as long as the scanner remembers its text.
type schemaCache struct {
	byID     map[uint64]*Type
	lastID   uint64
	lastText []byte // of a schema that the scanner gave no id
	last     *Type
}

const maxCachedSchemas = 64

func (c *schemaCache) get(id uint64, raw []byte) *Type {
	switch {
	case id != 0 && id == c.lastID, id == 0 && c.lastID == 0 && bytes.Equal(raw, c.lastText):
		return c.last
	case id == 0:
		c.lastID, c.lastText, c.last = 0, append(c.lastText[:0], raw...), parseSchema(raw, 0)
		return c.last
	}
	t, cached := c.byID[id]
	if !cached {
		if c.byID == nil || len(c.byID) == maxCachedSchemas {
			c.byID = map[uint64]*Type{}
		}
		t = parseSchema(raw, 0)
		c.byID[id] = t
	}
	c.lastID, c.last = id, t
	return t
}
