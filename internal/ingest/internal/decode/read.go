package decode

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/ingest/internal/mongo"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

var (
	errNoKey    = errors.New("the delete has no usable key: neither the record's key nor before has the primary key's fields")
	errToastKey = errors.New("the key holds the placeholder for an unchanged value")
)

// read appends one row to every direct column and every input register.
func (d *Decoder) read(m *Message, o *Outcome) {
	if err := d.classify(m, o); err != nil || o.Skipped {
		o.Undecodable = err != nil
		d.reject(o, err)
		return
	}
	var message, key document
	if d.describe(&message); o.deletes {
		key = message
		if err := d.readOverlay(m, &key); err != nil {
			d.reject(o, err)
			return
		}
	}
	var tally keyTally
	likeliest, typed := d.likeliest[message.shape], message.types != nil || message.declared != nil
	for i := range d.plan.direct {
		switch c := &d.plan.direct[i]; {
		case !o.deletes:
			// Most values are where they are looked for first, and need nothing but converting.
			raw := message.Value(likeliest[i])
			if raw == nil || typed && c.decodes || d.placeholder.In(raw) || jsonpath.AppendAs(d.Columns[c.column], raw) != nil {
				d.readColumn(c, &message, o)
			}
		case c.use == forKey:
			tally.add(&key, c.field, d.readColumn(c, &key, o))
		default:
			d.Columns[c.column].AppendNull()
		}
	}
	for _, i := range d.plan.inputs {
		if r := &d.plan.registers[i]; r.forKey && o.deletes {
			tally.add(&key, r.field, d.readInput(r, d.registers.Columns[i], m, &key, o))
		} else {
			d.readInput(r, d.registers.Columns[i], m, &message, o)
		}
	}
	// A function's default would otherwise make up a key, and the real row would quietly stay.
	if tally.wanted && !tally.found && o.Err == nil {
		o.Err = errNoKey
	}
}

// likeliestSlots returns, by shape, each direct column's first place, if all there is to know about it is its value.
func likeliestSlots(direct []directColumn) (slots [debezium.Shapes][]jsonpath.Slot) {
	for shape := range slots {
		slots[shape] = make([]jsonpath.Slot, len(direct))
		for i, c := range direct {
			if places := c.field.places[shape]; len(places) > 0 && places[0].outer == jsonpath.Absent {
				slots[shape][i] = places[0].whole
			}
		}
	}
	return slots
}

// A keyTally tells whether a delete names its row at all. The source block does not: it is there for every row.
type keyTally struct{ wanted, found bool }

func (k *keyTally) add(doc *document, f *field, found bool) {
	if doc.ofKey || f == nil || !doc.inSourceBlock(f) {
		k.wanted, k.found = true, k.found || found
	}
}

// scan reads a message, with MongoDB's documents as plain objects.
func (d *Decoder) scan(value []byte) (err error) {
	if err = d.message.Read(value); !d.message.Mongo {
		return err
	}
	if d.mongoText, err = mongo.Rewrite(d.mongoText[:0], value); err == nil {
		err = d.message.Read(d.mongoText)
		d.message.Mongo = true
	}
	return err
}

// describe makes doc the message that was scanned last.
func (d *Decoder) describe(doc *document) {
	doc.Scanner, doc.shape, doc.types, doc.declared = d.message.Scanner, d.message.Shape, d.message.Types(), d.plan.declared
	if doc.declared != nil && d.message.HasSchema() {
		doc.declared = d.plan.declaredBeside
	}
}

func (d *Decoder) classify(m *Message, o *Outcome) error {
	if size := max(m.Size, len(m.Value)); size > d.limits.MessageBytes && m.repair == nil {
		return fmt.Errorf("the message has %d bytes, and the limit is %d; raise --max-message-size", size, d.limits.MessageBytes)
	}
	if err := d.scan(m.Value); err != nil {
		if fault, ok := errors.AsType[*jsonpath.SyntaxError](err); ok && fault.IsTooDeep() {
			return fmt.Errorf("%w; raise --max-json-nesting", err)
		}
		return err
	}
	r, settings := d.message, &d.plan.def.Debezium
	upserts := d.plan.def.Upsert != nil && !settings.Disabled
	switch o.Kind, o.repair = r.Kind, m.repair; o.Kind {
	case debezium.Write, debezium.Delete, debezium.Truncate:
		o.Skipped = o.Kind == debezium.Delete && settings.IgnoreDeletes || o.Kind == debezium.Truncate && settings.IgnoreTruncates
		if upserts {
			o.Position, o.Snapshot, o.Sequenced = r.Position(), r.IsSnapshotRead(), r.IsSequenced()
			if !o.Snapshot {
				o.ChangedAt = r.ChangedAt()
			}
			if o.Sequenced {
				o.Sender = xxh3.Hash(r.Sender())
			}
			o.deletes, o.truncates = o.Kind == debezium.Delete, o.Kind == debezium.Truncate
			d.Eventful = d.Eventful || o.truncates
		}
	case debezium.Tombstone:
		o.deletes = upserts && !settings.IgnoreDeletes
		o.Skipped, o.unfiltered = !o.deletes, true
	case debezium.Heartbeat:
		d.key.Read(m.Key)
		if o.Skipped = !d.plan.timeOnly || d.message.IsSurelyHeartbeat(d.key); !o.Skipped {
			o.Kind = debezium.Plain
		}
	case debezium.Notice:
		o.Skipped = true
	}
	if m.Headers != nil && upserts && !o.Skipped && m.otherKey() != nil {
		o.KeyChange, o.deletes, d.Eventful = true, o.deletes || m.keyOnly, true
	}
	return nil
}

// reject fills the row of a message that was not read with nulls. err is nil for one that is skipped.
func (d *Decoder) reject(o *Outcome, err error) {
	o.Err, o.unfiltered = err, true
	for _, c := range d.plan.direct {
		d.Columns[c.column].AppendNull()
	}
	for _, i := range d.plan.inputs {
		d.registers.Columns[i].AppendNull()
	}
}

// readOverlay turns the document of a delete into the one that its key columns read.
func (d *Decoder) readOverlay(m *Message, doc *document) error {
	key := m.Key
	if d.message.Mongo || d.message.Kind == debezium.Tombstone && d.plan.mongoKey {
		var ok bool
		if d.mongoKey, ok = mongo.RewriteKey(d.mongoKey[:0], key); ok {
			key = d.mongoKey
		}
	}
	d.key.Read(key)
	d.overlayText, doc.shape = d.message.AppendOverlay(d.overlayText[:0], d.key)
	doc.Scanner = d.overlay.Scanner
	if d.message.Kind == debezium.Tombstone {
		// Rows were decoded by the value's schema, which a tombstone may have kept although its key has none.
		doc.types, doc.ofKey = cmp.Or(d.key.Types, doc.types.Follow(jsonpath.Step{Name: "after"}), doc.types), true
		if d.key.HasSchema {
			doc.declared = d.plan.declaredBeside
		}
	}
	return doc.Scan(d.overlayText)
}

// readColumn reports whether the message had a value.
func (d *Decoder) readColumn(c *directColumn, doc *document, o *Outcome) bool {
	dst, at := d.Columns[c.column], doc.locate(c.field)
	if at == nil {
		dst.AppendNull()
		return false
	}
	var err error
	raw := doc.Value(at.whole)
	if raw == nil {
		raw, err = doc.read(at, c.field.paths)
	}
	if d.placeholder.In(raw) || at.outer != jsonpath.Absent && d.isUnchanged(doc, at, nil) {
		err = d.noteUnchanged(o, err)
	} else if c.decodes && raw != nil && (doc.types != nil || doc.declared != nil) {
		if t := doc.typeOf(c.field, at); t != nil {
			raw, err = d.translator.Translate(raw, t, dst.Type)
		}
	}
	if err == nil {
		if err = jsonpath.AppendAs(dst, raw); err == nil {
			return !jsonpath.IsNull(raw)
		}
	}
	return d.mendColumn(c, doc, raw, o, err)
}

// mendColumn deals with a value that the column could not read, and reports whether it had a meaning after all.
func (d *Decoder) mendColumn(c *directColumn, doc *document, raw []byte, o *Outcome, err error) bool {
	dst := d.Columns[c.column]
	if special := debezium.Special(raw, dst.Type); special != nil && jsonpath.AppendAs(dst, special) == nil {
		return true
	}
	if c.decodes && o.Kind == debezium.Write && raw != nil && debezium.Special(raw, vector.Double) == nil && doc.typeOf(c.field, doc.locate(c.field)) == nil {
		err = fmt.Errorf("%w; if Debezium has encoded it, set schemas.enable=true on the converter, "+
			"or name its type in ingestionConfig.debeziumConfig.columnTypes", err)
	}
	dst.AppendNull()
	d.fail(o, c.use, columnLabel(d.plan.def.Columns[c.column].Name), err)
	return false
}

// isUnchanged reports whether a value that was read at a place is a placeholder, holds one or lies within one.
func (d *Decoder) isUnchanged(doc *document, at *place, raw []byte) bool {
	return d.placeholder.In(raw) || at != nil && at.outer != jsonpath.Absent && d.placeholder.In(doc.Value(at.outer))
}

// noteUnchanged returns the error of the value, which is err unless a delete needs it.
func (d *Decoder) noteUnchanged(o *Outcome, err error) error {
	if o.deletes {
		return errToastKey
	}
	o.Unchanged, d.Eventful = true, true
	return err
}

// readInput reports whether the record had a value.
func (d *Decoder) readInput(r *register, dst *vector.Vector, m *Message, doc *document, o *Outcome) bool {
	if r.field == nil {
		found, err := appendRecordField(dst, &r.origin, m)
		if err != nil {
			d.fail(o, r.use, r.label, err)
		}
		return found
	}
	var raw, value []byte
	var err error
	at := doc.locate(r.field)
	if r.kind == fieldValue {
		raw, err = doc.read(at, r.field.paths)
		value = raw
	} else {
		raw, value, err = d.box(r.field, at, doc)
	}
	if (r.forKey || !o.deletes) && d.isUnchanged(doc, at, value) {
		err = d.noteUnchanged(o, err)
	}
	if err == nil {
		if err = jsonpath.AppendAs(dst, raw); err == nil {
			return !jsonpath.IsNull(value)
		}
	}
	dst.AppendNull()
	d.fail(o, r.use, r.label, err)
	return false
}

// box returns a document in which boxedPath finds the value that the field's last path does. Where that path
// would get no document, or text that is not JSON, so does the function, to deal with in its own way.
func (d *Decoder) box(f *field, at *place, doc *document) (boxed, value []byte, err error) {
	base, err := doc.read(at, f.paths[:len(f.paths)-1])
	if jsonpath.IsNull(base) {
		return nil, nil, err
	}
	if value, err = doc.read(at, f.paths); err != nil && jsonpath.IsString(base) {
		return base, base, nil
	}
	d.text = append(append(append(d.text[:0], '['), value...), ']')
	return d.text, value, err
}
