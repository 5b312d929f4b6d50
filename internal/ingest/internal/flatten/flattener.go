package flatten

import (
	"bytes"
	"cmp"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/ingest/internal/mongo"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A Flattener serves one goroutine.
type Flattener struct {
	plan                  *Plan
	reader                *debezium.Reader
	plainTypes, envelopes typeCache
	keyTypes              typeCache
	path                  [256]byte
}

// NewFlattener returns a flattener for the plan.
func (p *Plan) NewFlattener() *Flattener {
	f := &Flattener{plan: p, plainTypes: typeCache{}, envelopes: typeCache{}, keyTypes: typeCache{}}
	layout := debezium.NewLayout(jsonpath.NewTrie())
	layout.Disabled = p.noDebezium
	f.reader = layout.NewReader(maxNesting)
	return f
}

// maxNesting is far above any limit that the decoder is given, so that what passes there has been flattened.
const maxNesting = 1 << 16

var null = []byte("null")

// Flatten emits a message for each row of a record, or else fails without emitting any. What is not a row, or is
// malformed, is emitted as it is, for the decoder to judge.
func (f *Flattener) Flatten(key, message []byte, emit func(message []byte)) (newKey []byte, err error) {
	message, err = f.read(message)
	switch kind := f.reader.Kind; {
	case err != nil || kind == debezium.Heartbeat || kind == debezium.Notice:
		emit(message)
		return key, nil
	case kind == debezium.Tombstone:
		emit(message)
		return f.flattenKey(key), nil
	case kind == debezium.Delete:
		key = f.flattenKey(key)
	}
	messages, err := f.flatten(message)
	for _, m := range messages {
		emit(m)
	}
	return key, err
}

// read turns MongoDB's documents into objects, which have names to flatten.
func (f *Flattener) read(message []byte) ([]byte, error) {
	if err := f.reader.Read(message); err != nil || !f.reader.Mongo {
		return message, err
	}
	rewritten, err := mongo.Rewrite(nil, message)
	if err != nil {
		return message, err
	}
	return rewritten, f.reader.Read(rewritten)
}

func (f *Flattener) flatten(message []byte) (messages [][]byte, err error) {
	// The reader's own values will not do for edits: they are clipped, or are its copy of a repeated schema.
	body, block := bytes.TrimSpace(message), []byte(nil)
	if f.reader.Shape&debezium.Wrapped != 0 {
		body, block = jsonpath.Member(body, "payload"), jsonpath.Member(body, "schema")
	}
	w, types, home := walk{Plan: f.plan, routes: f.plan.plain}, f.plainTypes, body
	if f.reader.Shape&debezium.Envelope != 0 {
		w.routes, types, home = f.plan.envelope, f.envelopes, homeOf(body)
	}
	rows := w.object([]row{nil}, place{path: f.path[:0], direct: true}, body)
	var edits []edit
	if jsonpath.IsObject(block) {
		edits = append(edits, edit{block, types.get(f.plan, w.routes, "", block)})
	}
	if before := jsonpath.Member(body, "before"); f.reader.Kind == debezium.Delete && f.plan.upserts &&
		f.reader.Shape&debezium.Envelope != 0 && jsonpath.IsObject(before) {
		// A delete's key is computed as if before were after, and it removes every row that before gave.
		edits = append(edits, extend(home, rows[0].members()))
		w.unnested, home = nil, before
		rows = w.object([]row{nil}, place{path: append(f.path[:0], "after"...), direct: true}, before)
	}
	for _, array := range w.unnested {
		edits = append(edits, edit{array, null})
	}
	size := 0
	for _, r := range rows {
		if err := cmp.Or(w.err, r.checkNames()); err != nil {
			return nil, err
		}
		m := splice(message, append(edits, extend(home, r.members())))
		if messages, size = append(messages, m), size+len(m); size > maxBytes && len(rows) > 1 {
			return nil, errTooMany
		}
	}
	return messages, nil
}

// homeOf returns the object of an envelope that takes the flat names. Without a row that is the envelope itself,
// unless only the lack of other members shows it to be one.
func homeOf(envelope []byte) []byte {
	if after := jsonpath.Member(envelope, "after"); jsonpath.IsObject(after) {
		return after
	}
	if jsonpath.IsString(jsonpath.Member(jsonpath.Member(envelope, "source"), "connector")) {
		return envelope
	}
	return nil
}

// flattenKey gives a delete's key the names that its fields have in a row. Nothing says whether a tombstone's rows
// were envelopes, and an envelope's routes take every name with or without after.
func (f *Flattener) flattenKey(key []byte) []byte {
	if !f.plan.extendsKeys || jsonpath.Validate(key) != nil {
		return key
	}
	fields := bytes.TrimSpace(key)
	var edits []edit
	if block, payload := jsonpath.Member(fields, "schema"), jsonpath.Member(fields, "payload"); jsonpath.IsObject(block) && payload != nil {
		fields, edits = payload, []edit{{block, f.keyTypes.get(f.plan, f.plan.envelope, "after", block)}}
	}
	if !jsonpath.IsObject(fields) {
		return key
	}
	w := walk{Plan: f.plan, routes: f.plan.envelope}
	rows := w.object([]row{nil}, place{path: append(f.path[:0], "after"...), direct: true}, fields)
	return splice(key, append(edits, extend(fields, rows[0].members())))
}
