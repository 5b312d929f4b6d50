package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A parquetNode is a field of a file's schema, and the way to write it as JSON.
type parquetNode struct {
	name       string
	key        []byte // the name as JSON, and a colon
	shape      shape
	repeated   bool
	definition int // the least level at which it is present
	repetition int // the level at which it repeats
	from, to   int // its leaves
	children   []*parquetNode
	meaning
	target vector.Type // of the column that takes its values as they are, or Null
}

type shape uint8

const (
	leaf    shape = iota
	object        // of its children
	wrapper       // stands for its only child, as the levels of a list do
	entries       // a map, whose only child repeats a key and a value
)

// A parquetTree reads the list of elements in which a file gives its schema, each before its children.
type parquetTree struct {
	elements []format.SchemaElement
	def      *schema.Definition
	leaves   int
}

func (t *parquetTree) read() (*parquetNode, error) { return t.node(&parquetNode{}, 0) }

func (t *parquetTree) node(parent *parquetNode, depth int) (*parquetNode, error) {
	if len(t.elements) == 0 || depth > jsonpath.DefaultNesting {
		return nil, errors.New("its schema is damaged")
	}
	e := &t.elements[0]
	t.elements = t.elements[1:]
	n := &parquetNode{
		name: e.Name, key: append(vector.AppendJSONString(nil, e.Name), ':'), meaning: meaningOf(e), target: parent.target,
		repeated: depth > 0 && e.RepetitionType.V == format.Repeated, definition: parent.definition, repetition: parent.repetition, from: t.leaves,
	}
	switch {
	case n.kind == variantKind:
		return nil, fmt.Errorf("the column %q is a VARIANT, which is not supported; write it as JSON", n.name)
	case n.scale < 0 || n.scale > mostScale:
		return nil, fmt.Errorf("the column %q claims %d decimal places", n.name, n.scale)
	case e.NumChildren.V > 0 && n.kind != listKind && parent.kind != listKind:
		n.target = vector.Null
	case depth == 1:
		n.target = t.target(n)
	}
	if n.repeated {
		n.repetition++
	}
	if depth > 0 && e.RepetitionType.V != format.Required {
		n.definition++
	}
	if e.Type.Valid && e.NumChildren.V == 0 {
		t.leaves++
	}
	for range e.NumChildren.V {
		child, err := t.node(n, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	if n.to = t.leaves; len(n.children) > 0 {
		n.chooseShape()
	}
	return n, nil
}

// target returns the type of the column that takes a top-level field's values, or Null if it takes them as a document.
func (t *parquetTree) target(n *parquetNode) vector.Type {
	at := slices.IndexFunc(t.def.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, n.name) })
	if at < 0 || n.kind == listKind && !t.def.Columns[at].Type.IsList() {
		return vector.Null
	}
	return t.def.Columns[at].Type.Elem()
}

// chooseShape follows the specification's rules for older lists, whose repeated level may be the element itself.
func (n *parquetNode) chooseShape() {
	if n.shape = object; len(n.children) != 1 || !n.children[0].repeated {
		return
	}
	switch inner := n.children[0]; {
	case n.kind == mapKind && len(inner.children) == 2:
		n.shape = entries
	case n.kind == listKind || n.kind == mapKind:
		n.shape = wrapper
		if inner.shape == object && len(inner.children) == 1 && !inner.children[0].repeated && inner.name != "array" && inner.name != n.name+"_tuple" {
			inner.shape = wrapper
		}
	}
}

// A parquetCursor holds the values of one row that have not been written yet, by leaf.
type parquetCursor [][]parquet.Value

func (c parquetCursor) reset(row parquet.Row) {
	row.Range(func(column int, values []parquet.Value) bool {
		c[column] = values
		return true
	})
}

// isAbsent reports whether a node is null, or repeats no time. It then takes the value that says so from each leaf.
func (c parquetCursor) isAbsent(n *parquetNode) bool {
	if c[n.from][0].DefinitionLevel() >= n.definition {
		return false
	}
	for i := n.from; i < n.to; i++ {
		c[i] = c[i][1:]
	}
	return true
}

func (c parquetCursor) repeats(n *parquetNode) bool {
	return len(c[n.from]) > 0 && c[n.from][0].RepetitionLevel() == n.repetition
}

func (n *parquetNode) appendField(dst []byte, c parquetCursor) []byte {
	switch isAbsent := c.isAbsent(n); {
	case isAbsent && n.repeated:
		return append(dst, "[]"...)
	case isAbsent:
		return append(dst, "null"...)
	case !n.repeated:
		return n.appendValue(dst, c)
	}
	for dst = n.appendValue(append(dst, '['), c); c.repeats(n); {
		dst = n.appendValue(append(dst, ','), c)
	}
	return append(dst, ']')
}

// appendValue writes one occurrence of a node that is present.
func (n *parquetNode) appendValue(dst []byte, c parquetCursor) []byte {
	switch n.shape {
	case leaf:
		value := c[n.from][0]
		c[n.from] = c[n.from][1:]
		return n.meaning.appendValue(dst, value, n.target)
	case wrapper:
		return n.children[0].appendField(dst, c)
	case entries:
		return n.children[0].appendEntries(dst, c)
	}
	dst = append(dst, '{')
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = child.appendField(append(dst, child.key...), c)
	}
	return append(dst, '}')
}

func (n *parquetNode) appendEntries(dst []byte, c parquetCursor) []byte {
	if c.isAbsent(n) {
		return append(dst, "{}"...)
	}
	for lead := byte('{'); lead == '{' || c.repeats(n); lead = ',' {
		start := len(dst) + 1
		if dst = n.children[0].appendField(append(dst, lead), c); dst[start] != '"' {
			dst = vector.AppendJSONString(dst[:start], string(dst[start:]))
		}
		dst = n.children[1].appendField(append(dst, ':'), c)
	}
	return append(dst, '}')
}
