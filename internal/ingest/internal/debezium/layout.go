package debezium

import "github.com/gamay-db/gamay/internal/jsonpath"

// A Layout is where a trie holds the fields that Debezium gives a meaning.
type Layout struct {
	// Disabled makes every message a plain event, or a tombstone.
	Disabled bool

	trie            *jsonpath.Trie
	schema, payload jsonpath.Slot
	bare, wrapped   body
}

// A body is the message itself, which is the whole document or the wrapper's payload.
type body struct {
	self, op, before, after, source, connector, tsMillis jsonpath.Slot
	envelope                                             []jsonpath.Slot // every member that an envelope can have
	position                                             positionSlots

	flatOp, flatDeleted jsonpath.Slot
	flatPositions       [2]positionSlots // add.fields can name a source field with or without "source."

	status, eventCount, dataCollections jsonpath.Slot // of a transaction marker
	databaseName, ddl, tableChanges     jsonpath.Slot // of a schema change
}

// NewLayout adds Debezium's fields to t.
func NewLayout(t *jsonpath.Trie) *Layout {
	l := &Layout{trie: t, schema: t.Member(jsonpath.Root, "schema"), payload: t.Member(jsonpath.Root, "payload")}
	t.Repeats(l.schema)
	l.bare, l.wrapped = newBody(t, jsonpath.Root), newBody(t, l.payload)
	return l
}

func newBody(t *jsonpath.Trie, self jsonpath.Slot) body {
	member := func(name string) jsonpath.Slot { return t.Member(self, name) }
	b := body{
		self: self, op: member("op"), before: member("before"), after: member("after"), source: member("source"),
		tsMillis: member("ts_ms"), flatOp: member("__op"), flatDeleted: member("__deleted"),
		status: member("status"), eventCount: member("event_count"), dataCollections: member("data_collections"),
		databaseName: member("databaseName"), ddl: member("ddl"), tableChanges: member("tableChanges"),
	}
	b.connector = t.Member(b.source, "connector")
	b.envelope = []jsonpath.Slot{b.op, b.before, b.after, b.source, b.tsMillis, member("ts_us"), member("ts_ns"), member("transaction")}
	b.position = newPositionSlots(t, b.source, "")
	b.flatPositions = [2]positionSlots{newPositionSlots(t, self, "__"), newPositionSlots(t, self, "__source_")}
	return b
}

// A Shape says where in a message its row is.
type Shape uint8

// The bits of a Shape, and how many shapes there are.
const (
	Wrapped  Shape = 1 << iota // the message is the payload beside a schema
	Envelope                   // the row is the message's after

	Shapes = 4
)
