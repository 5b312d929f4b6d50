package debezium

import (
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A Kind is what a message does.
type Kind uint8

// The kinds of message.
const (
	Plain     Kind = iota // an event that is not Debezium's
	Write                 // a snapshot read, an insert or an update
	Delete                // op d, or a flattened row that is marked deleted
	Tombstone             // no value at all
	Truncate              // op t
	Heartbeat             // only ts_ms; see IsSurelyHeartbeat
	Notice                // a transaction marker, a schema change or a logical message
)

// A Reader scans messages, one at a time, and describes the last. It serves one goroutine.
type Reader struct {
	*jsonpath.Scanner
	Kind  Kind
	Shape Shape
	// Mongo marks an envelope of MongoDB's, whose documents are strings until mongo.Rewrite has been over it.
	Mongo bool

	layout  *Layout
	body    *body
	schemas schemaCache
}

// NewReader returns a reader over the layout's trie, which must be complete.
func (l *Layout) NewReader(nesting int) *Reader {
	return &Reader{Scanner: l.trie.NewScanner(nesting), layout: l}
}

// Read scans a message, which is nil for a Kafka null, and borrows it until the next call.
func (r *Reader) Read(message []byte) error {
	r.Kind, r.Shape, r.Mongo, r.body = Plain, 0, false, &r.layout.bare
	if message == nil {
		r.Kind = Tombstone
		return r.Scan(null)
	}
	if err := r.Scan(message); err != nil {
		if len(message) > 5 && message[0] == 0 {
			return errors.New("the message is not JSON: it starts as one from a schema registry does; " +
				"for Avro, set stream.kafka.decoder.class.name and the registry's URL")
		}
		return err
	}
	if !r.layout.Disabled && jsonpath.IsObject(r.Value(jsonpath.Root)) && r.isWrapped() {
		r.Shape, r.body = Wrapped, &r.layout.wrapped
	}
	switch self := r.Value(r.body.self); {
	case jsonpath.IsNull(self):
		r.Kind = Tombstone
	case !jsonpath.IsObject(self):
		return fmt.Errorf("the message is not a JSON object: %s", jsonpath.Excerpt(self))
	case r.layout.Disabled:
	case r.isEnvelope(r.body):
		r.Shape |= Envelope
		return r.readEnvelope()
	default:
		r.Kind = r.otherKind()
	}
	return nil
}

var null = []byte("null")

// isWrapped wants what Kafka Connect's JsonConverter does: a schema, a payload and nothing else.
// An envelope needs no schema beside it.
func (r *Reader) isWrapped() bool {
	l := r.layout
	payload, schema := r.Value(l.payload), r.Value(l.schema)
	switch {
	case payload == nil:
		return false
	case schema == nil:
		return r.Count(jsonpath.Root) == 1 && r.isEnvelope(&l.wrapped)
	}
	return r.Count(jsonpath.Root) == 2 && isObjectOrNull(schema) && isObjectOrNull(payload)
}

// isEnvelope trusts a source block that names its connector. Without one, nothing but an envelope's members may
// be there, so that a plain event can have fields called op, before and after.
func (r *Reader) isEnvelope(b *body) bool {
	op := r.Value(b.op)
	if !jsonpath.IsString(op) {
		return false
	}
	before, after := r.Value(b.before), r.Value(b.after)
	kind, known := kindOf(op)
	if jsonpath.IsString(r.Value(b.connector)) && (known || before != nil || after != nil) {
		return true
	}
	members := 0
	for _, slot := range b.envelope {
		if r.Has(slot) {
			members++
		}
	}
	return known && members == r.Count(b.self) && isObjectOrNull(before) && isObjectOrNull(after) &&
		(before != nil || after != nil || kind != Write && jsonpath.IsObject(r.Value(b.source)))
}

func kindOf(op []byte) (kind Kind, known bool) {
	if len(op) == len(`"c"`) {
		switch op[1] {
		case 'r', 'c', 'u':
			return Write, true
		case 'd':
			return Delete, true
		case 't':
			return Truncate, true
		case 'm':
			return Notice, true
		}
	}
	return Plain, false
}

func (r *Reader) readEnvelope() error {
	var known bool
	if r.Kind, known = kindOf(r.Value(r.body.op)); !known {
		return fmt.Errorf("the Debezium event has the unknown op %s", jsonpath.Excerpt(r.Value(r.body.op)))
	}
	after := r.Value(r.body.after)
	r.Mongo = jsonpath.IsString(after) || string(r.Value(r.body.connector)) == `"mongodb"`
	if r.Kind == Write && !jsonpath.IsObject(after) && !jsonpath.IsString(after) {
		return fmt.Errorf("the Debezium event has op %s but no row in after", r.Value(r.body.op))
	}
	return nil
}

func (r *Reader) otherKind() Kind {
	switch b := r.body; {
	case r.Has(b.flatOp) || r.Has(b.flatDeleted):
		deleted := r.Value(b.flatDeleted)
		if string(deleted) == `"true"` || string(deleted) == "true" || string(r.Value(b.flatOp)) == `"d"` {
			return Delete
		}
		return Write
	case r.Has(b.tsMillis) && r.Count(b.self) == 1:
		return Heartbeat
	case r.Has(b.eventCount) && r.Has(b.dataCollections) && (string(r.Value(b.status)) == `"BEGIN"` || string(r.Value(b.status)) == `"END"`),
		r.Has(b.databaseName) && (r.Has(b.ddl) || r.Has(b.tableChanges)) && jsonpath.IsObject(r.Value(b.source)):
		return Notice
	}
	return Plain
}

// IsSurelyHeartbeat tells a Heartbeat from a plain event that has only ts_ms, by its wrapper or its record's key.
func (r *Reader) IsSurelyHeartbeat(key *Key) bool {
	return r.Shape&Wrapped != 0 || jsonpath.Member(key.Fields, "serverName") != nil
}

// Row returns the slot of the object that holds the message's row.
func (r *Reader) Row() jsonpath.Slot {
	if r.Shape&Envelope != 0 {
		return r.body.after
	}
	return r.body.self
}

// HasSchema reports whether the message comes with a schema that says something.
func (r *Reader) HasSchema() bool { return r.Shape&Wrapped != 0 && isTelling(r.Value(r.layout.schema)) }

func isTelling(schema []byte) bool { return len(schema) > len(null) }

// Types returns the logical types that the message's schema names, or nil if it names none.
func (r *Reader) Types() *Type {
	if r.Shape&Wrapped == 0 {
		return nil
	}
	return r.schemas.get(r.Repeated(), r.Value(r.layout.schema))
}

func isObjectOrNull(raw []byte) bool { return jsonpath.IsNull(raw) || jsonpath.IsObject(raw) }
