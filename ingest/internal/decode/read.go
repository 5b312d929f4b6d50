package decode

import (
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/gamay-db/gamay/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

var (
	errTruncate = errors.New("the source table was truncated, and applying a truncate is not supported yet: " +
		"this table still has the old rows")
	errNoKey = errors.New("the delete has no usable key: neither the record's key nor before has the primary key's fields")
	errToast = errors.New("the value is " + debezium.Placeholder + ", which stands for a large value that the update left " +
		"unchanged, and restoring it is not supported yet; set REPLICA IDENTITY FULL on the source table")
	errKeyText = errors.New("the record's key is not valid UTF-8")
)

// read appends one row to every direct column and every input register.
func (d *Decoder) read(m *Message, o *Outcome) {
	if err := d.classify(m, o); err != nil || o.Skipped {
		d.reject(o, err)
		return
	}
	message := document{Scanner: d.message.Scanner, shape: d.message.Shape, types: d.message.Types()}
	key := message
	if o.deletes {
		if err := d.readOverlay(m, &key); err != nil {
			d.reject(o, err)
			return
		}
	}
	var tally keyTally
	for i := range d.plan.direct {
		switch c := &d.plan.direct[i]; {
		case !o.deletes:
			d.readColumn(c, &message, o)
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

// A keyTally tells whether a delete names its row at all. The source block does not: it is there for every row.
type keyTally struct{ wanted, found bool }

func (k *keyTally) add(doc *document, f *field, found bool) {
	if doc.ofKey || f == nil || !doc.inSourceBlock(f) {
		k.wanted, k.found = true, k.found || found
	}
}

func (d *Decoder) classify(m *Message, o *Outcome) error {
	if size := max(m.Size, len(m.Value)); size > d.limits.MessageBytes {
		return fmt.Errorf("the message has %d bytes, and the limit is %d", size, d.limits.MessageBytes)
	}
	if err := d.message.Read(m.Value); err != nil {
		return err
	}
	upserts := d.plan.def.Upsert != nil
	switch o.Kind = d.message.Kind; o.Kind {
	case debezium.Write, debezium.Delete:
		if upserts {
			o.Position, o.deletes = d.message.Position(), o.Kind == debezium.Delete
		}
	case debezium.Tombstone:
		o.Skipped, o.deletes, o.unfiltered = !upserts, upserts, true
	case debezium.Truncate:
		if upserts {
			return errTruncate
		}
	case debezium.Heartbeat:
		d.key.Read(m.Key)
		if o.Skipped = !d.plan.timeOnly || d.message.IsSurelyHeartbeat(d.key); !o.Skipped {
			o.Kind = debezium.Plain
		}
	case debezium.Notice:
		o.Skipped = true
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
	d.key.Read(m.Key)
	d.overlayText, doc.shape = d.message.AppendOverlay(d.overlayText[:0], d.key)
	doc.Scanner = d.overlay.Scanner
	if d.message.Kind == debezium.Tombstone {
		// Rows were decoded by the value's schema, which a tombstone may have kept although its key has none.
		doc.types, doc.ofKey = cmp.Or(d.key.Types, doc.types.Follow(jsonpath.Step{Name: "after"}), doc.types), true
	}
	return doc.Scan(d.overlayText)
}

// readColumn reports whether the message had a value.
func (d *Decoder) readColumn(c *directColumn, doc *document, o *Outcome) bool {
	dst, at := d.Columns[c.column], doc.locate(c.field)
	var raw []byte
	var err error
	if at != nil {
		if raw = doc.Value(at.whole); raw == nil {
			raw, err = doc.read(at, c.field.paths)
		}
	}
	if debezium.HasPlaceholder(raw) {
		err = errToast
	} else if c.decodes && doc.types != nil && raw != nil {
		if t := doc.typeOf(c.field, at); t != nil {
			raw, err = d.translator.Translate(raw, t, dst.Type)
		}
	}
	if err == nil {
		if err = jsonpath.AppendAs(dst, raw); err == nil {
			return !jsonpath.IsNull(raw)
		}
		if c.decodes && doc.shape == debezium.Envelope && !o.deletes {
			err = fmt.Errorf("%w; Debezium's own encodings are decoded only in messages that carry a schema (schemas.enable=true)", err)
		}
	}
	dst.AppendNull()
	o.fail(c.use, columnLabel(d.plan.def.Columns[c.column].Name), err)
	return false
}

// readInput reports whether the record had a value.
func (d *Decoder) readInput(r *register, dst *vector.Vector, m *Message, doc *document, o *Outcome) bool {
	var raw, value []byte
	var err error
	switch r.kind {
	case recordTime:
		dst.AppendInt(m.Millis)
		return false
	case recordKey:
		if m.Key != nil && (r.typ == vector.Bytes || utf8.Valid(m.Key)) {
			dst.AppendBytes(m.Key)
			return true
		} else if m.Key != nil {
			err = errKeyText
		}
	case fieldValue:
		raw, err = doc.read(doc.locate(r.field), r.field.paths)
		value = raw
	default:
		raw, value, err = d.box(r.field, doc)
	}
	if stored := r.use &^ forFilter; stored != 0 && debezium.HasPlaceholder(value) {
		o.fail(stored, r.label, errToast)
	}
	if err == nil {
		if err = jsonpath.AppendAs(dst, raw); err == nil {
			return !jsonpath.IsNull(value)
		}
	}
	dst.AppendNull()
	o.fail(r.use, r.label, err)
	return false
}

// box returns a document in which boxedPath finds the value that the field's last path does. Where that path
// would get no document, or text that is not JSON, so does the function, to deal with in its own way.
func (d *Decoder) box(f *field, doc *document) (boxed, value []byte, err error) {
	at := doc.locate(f)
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
