package avro

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	hamba "github.com/hamba/avro/v2"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// Java accepts names that the specification forbids, such as a namespace made from a topic with a hyphen.
func init() { hamba.SkipNameValidation = true }

// A Schema reads the messages that were written with it. It is safe for concurrent use.
type Schema struct {
	root *node
	head []byte // of a wrapper, up to its payload; empty if messages go without one
}

type kind uint8

const (
	null kind = iota
	boolean
	integer
	float
	double
	text
	blob // bytes
	fixed
	enum
	array
	dictionary // a map
	record
	union
)

// A node is one type of a schema. Named types may form cycles.
type node struct {
	kind     kind
	children []*node  // a record's fields, a union's branches, or the one type of an array's or map's values
	labels   [][]byte // a record's field names or an enum's symbols, as JSON strings
	size     int      // of a fixed
	sole     *node    // a union's branch besides null, if it has just one
	connect
}

// Parse compiles the last of the texts. Those before it define the named types that it refers to.
func Parse(texts ...string) (*Schema, error) {
	var parsed hamba.Schema
	names := &hamba.SchemaCache{}
	for _, text := range texts {
		raw := bytes.TrimSpace([]byte(text))
		if jsonpath.Validate(raw) == nil {
			raw = appendWithoutDefaults(nil, raw)
		} else if bytes.ContainsAny(raw, `{["`) { // else it may be the bare name of a primitive
			return nil, fmt.Errorf("the Avro schema is not JSON: %w", jsonpath.Validate(raw))
		}
		var err error
		if parsed, err = hamba.ParseBytesWithCache(raw, "", names); err != nil {
			return nil, fmt.Errorf("the Avro schema is not valid: %w", err)
		}
	}
	s := &Schema{root: compiler{}.compile(parsed)}
	var block blockWriter
	block.out = []byte(`{"schema":`)
	if block.write(s.root, nil); len(block.out) > maxBlockBytes {
		return nil, errors.New("the Avro schema is too large once its named types are written out")
	}
	// A wrapper would hide a field called payload from transforms, so such a record has one only if it must.
	hasPayload := slices.ContainsFunc(s.root.labels, func(name []byte) bool { return string(name) == `"payload"` })
	if s.IsRecord() && (block.needed || !hasPayload) {
		s.head = slices.Concat(block.out, []byte(`,"payload":`))
	}
	return s, nil
}

// IsRecord reports whether a message can be a JSON object.
func (s *Schema) IsRecord() bool { return s.root.isObject() }

func (n *node) isNull() bool { return n.kind == null }

func (n *node) isObject() bool {
	return n.kind == record || n.kind == dictionary || n.kind == union && slices.ContainsFunc(n.children, (*node).isObject)
}

// appendWithoutDefaults drops what a reader never uses. Registries hold schemas whose defaults are not of their type.
func appendWithoutDefaults(dst, raw []byte) []byte {
	if !jsonpath.IsObject(raw) && !jsonpath.IsArray(raw) {
		return append(dst, raw...)
	}
	dst = append(dst, raw[0])
	for name, value := range jsonpath.Members(raw) {
		if name == nil {
			dst = appendWithoutDefaults(jsontext.Separate(dst), value)
		} else if string(name) != `"default"` {
			dst = appendWithoutDefaults(jsontext.AppendRawName(dst, name), value)
		}
	}
	return append(dst, raw[len(raw)-1])
}

var kinds = map[hamba.Type]struct {
	kind    kind
	connect string
}{
	hamba.Null: {null, "string"}, hamba.Boolean: {boolean, "boolean"}, hamba.Int: {integer, "int32"}, hamba.Long: {integer, "int64"},
	hamba.Float: {float, "float"}, hamba.Double: {double, "double"}, hamba.String: {text, "string"}, hamba.Bytes: {blob, "bytes"},
	hamba.Fixed: {fixed, "bytes"}, hamba.Enum: {enum, "string"}, hamba.Array: {array, "array"}, hamba.Map: {dictionary, "map"},
	hamba.Record: {record, "struct"}, hamba.Union: {union, "struct"},
}

// A compiler holds the named types that it has met.
type compiler map[string]*node

func (c compiler) compile(s hamba.Schema) *node {
	if ref, ok := s.(*hamba.RefSchema); ok {
		s = ref.Schema()
	}
	n := &node{kind: kinds[s.Type()].kind, connect: describe(s, kinds[s.Type()].connect)}
	if named, ok := s.(hamba.NamedSchema); ok {
		if known := c[named.FullName()]; known != nil {
			return known
		}
		c[named.FullName()] = n
	}
	switch s := s.(type) {
	case *hamba.FixedSchema:
		n.size = s.Size()
	case *hamba.EnumSchema:
		for _, symbol := range s.Symbols() {
			n.labels = append(n.labels, jsontext.AppendString(nil, symbol))
		}
	case *hamba.ArraySchema:
		n.children = []*node{c.compile(s.Items())}
	case *hamba.MapSchema:
		n.children = []*node{c.compile(s.Values())}
	case *hamba.RecordSchema:
		for _, field := range s.Fields() {
			n.labels = append(n.labels, jsontext.AppendString(nil, field.Name()))
			n.children = append(n.children, c.compile(field.Type()))
		}
	case *hamba.UnionSchema:
		for _, branch := range s.Types() {
			n.children = append(n.children, c.compile(branch))
		}
		if branches := slices.DeleteFunc(slices.Clone(n.children), (*node).isNull); len(branches) == 1 {
			n.sole = branches[0]
		}
	}
	return n
}
