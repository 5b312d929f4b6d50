package debezium

import (
	"bytes"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A Key reads the keys of Kafka records, one at a time, and describes the last. It serves one goroutine.
type Key struct {
	Fields []byte // a JSON object, or nil when the key is anything else
	Types  *Type
	// HasSchema tells a schema without logical types from none.
	HasSchema bool

	scanner         *jsonpath.Scanner
	schema, payload jsonpath.Slot
	schemas         schemaCache
}

// NewKey returns a Key that has read nothing.
func NewKey(nesting int) *Key {
	t := jsonpath.NewTrie()
	k := &Key{schema: t.Member(jsonpath.Root, "schema"), payload: t.Member(jsonpath.Root, "payload")}
	t.Repeats(k.schema)
	k.scanner = t.NewScanner(nesting)
	return k
}

// Read borrows key until the next call.
func (k *Key) Read(key []byte) {
	k.Fields, k.Types, k.HasSchema = nil, nil, false
	s := k.scanner
	if len(key) == 0 || s.Scan(key) != nil {
		return
	}
	fields := s.Value(jsonpath.Root)
	if schema := s.Value(k.schema); schema != nil && isObjectOrNull(schema) && s.Has(k.payload) && s.Count(jsonpath.Root) == 2 {
		fields, k.Types = s.Value(k.payload), k.schemas.get(s.Repeated(), schema)
		k.HasSchema = isTelling(schema)
	}
	if jsonpath.IsObject(fields) {
		k.Fields = fields
	}
}

// AppendOverlay appends the message from which a Delete's or a Tombstone's key columns are computed: its own, with
// the row that is going away where a Write would have it, and the record's key laid over that row. A wrapper stays,
// without its schema, since it decides what the name payload means.
func (r *Reader) AppendOverlay(dst []byte, key *Key) (overlay []byte, shape Shape) {
	if r.Shape&Wrapped == 0 {
		return r.appendBody(dst, key)
	}
	overlay, shape = r.appendBody(append(dst, `{"payload":`...), key)
	return append(overlay, '}'), shape | Wrapped
}

// appendBody relies on the last of two equal names winning.
func (r *Reader) appendBody(dst []byte, key *Key) ([]byte, Shape) {
	self := r.Value(r.body.self)
	switch {
	case r.Kind == Tombstone:
		// Nothing says whether this topic's rows are envelopes or flattened, so the key goes in both places.
		dst = append(appendMembers(append(dst, `{"before":{`...), key.Fields), `},"after":{`...)
		dst = append(appendMembers(dst, key.Fields), '}')
		return append(appendMembers(dst, key.Fields), '}'), Envelope
	case r.Shape&Envelope == 0:
		return append(appendMembers(appendMembers(append(dst, '{'), self), key.Fields), '}'), 0
	}
	dst = append(appendMembers(append(dst, '{'), self), `,"after":{`...)
	return append(appendMembers(appendMembers(dst, r.Value(r.body.before)), key.Fields), "}}"...), Envelope
}

// appendMembers continues the object that is open at the end of dst with the members of another.
func appendMembers(dst, object []byte) []byte {
	if !jsonpath.IsObject(object) {
		return dst
	}
	members := bytes.TrimSpace(object[1 : len(object)-1])
	if len(members) > 0 && dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(dst, members...)
}
