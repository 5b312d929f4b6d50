package decode

import (
	"encoding/base64"
	"math/bits"
	"slices"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Past is the stored rows that may hold a message's unchanged values, the likeliest first.
type Past struct {
	Stored *vector.Batch // with the definition's columns
	Rows   []int
	Moved  bool // the message changes the key
}

// A holder is a column that stores a field as it is, so that the field can be had back from it.
type holder struct {
	column  int
	field   *field
	rowOnly bool // it would quote a string, so it serves only if the field is a whole row
}

// A repair is what becomes of a message once its unchanged values have been put back.
type repair struct {
	Past
	excused []bool // by register: it lacks an input, so its failure is not the message's
	from    []int  // by column: a stored row, or one of the two below
}

const (
	asDecoded = -1 - iota
	asNull
)

// Restore decodes messages whose outcome was Unchanged again, with each placeholder replaced by the value that
// their past holds. A column whose inputs cannot be had back keeps its stored value if none of them has changed, and
// is otherwise null. The result is, for each message, how many values were lost that way.
func (d *Decoder) Restore(messages []Message, pasts []Past) (unresolved []int) {
	messages, unresolved = slices.Clone(messages), make([]int, len(messages))
	for i := range messages {
		m := &messages[i]
		if d.scan(m.Value) != nil {
			continue // Decode says why
		}
		r := &restorer{plan: d.plan, repair: &repair{Past: pasts[i]}}
		d.describe(&r.doc)
		m.Value, m.repair = d.message.AppendRestored(make([]byte, 0, len(m.Value)), &d.placeholder, r.appendMember), r.repair
		unresolved[i] = r.settle()
	}
	d.Decode(messages, nil)
	return unresolved
}

// A restorer works on one message. Its sets have a bit for each unchanged member; any past 63 share the last.
type restorer struct {
	*repair
	plan        *Plan
	doc         document
	names       []string
	lost, loose uint64 // not had back; had back, but perhaps not to the letter
}

func bit(i int) uint64 { return 1 << min(i, 63) }

func (r *restorer) appendMember(dst []byte, name string, sent []byte) []byte {
	this := bit(len(r.names))
	r.names = append(r.names, name)
	for _, row := range r.Rows {
		var loose []byte
		for _, h := range r.plan.holders {
			if raw, faithful := r.recover(h, row, name, sent); faithful {
				return append(dst, raw...)
			} else if loose == nil {
				loose = raw
			}
		}
		if loose != nil {
			r.loose |= this
			return append(dst, loose...)
		}
	}
	r.lost |= this
	return append(dst, "null"...)
}

// recover returns the raw value of a member from one stored column, or nil.
func (r *restorer) recover(h holder, row int, name string, sent []byte) (raw []byte, faithful bool) {
	at, v, column := r.doc.locate(h.field), r.Stored.Columns[h.column], &r.plan.def.Columns[h.column]
	if at == nil || !at.exact || !r.has(h.column, row) || column.MaxLength > 0 && column.Overflow != schema.OverflowKeep && column.Overflow != schema.OverflowReject {
		return nil, false
	}
	isText := v.Type == vector.String || v.Type == vector.JSON
	switch {
	case at.part == wholeRow && isText && jsonpath.Validate(v.Bytes(row)) == nil:
		if raw = jsonpath.Member(jsonpath.Follow(v.Bytes(row), at.toRow), name); !jsonpath.IsNull(raw) {
			return raw, true
		}
	case !at.isOf(name) || h.rowOnly:
	case isText && jsonpath.IsString(sent):
		return vector.AppendJSONString(nil, v.Text(row)), v.Type == vector.String // a JSON column has lost the spaces
	case isText && jsonpath.Validate(v.Bytes(row)) == nil:
		return v.Bytes(row), v.Type == vector.String
	case v.Type == vector.Bytes && r.doc.typeOf(h.field, at).IsBase64():
		return append(base64.StdEncoding.AppendEncode([]byte{'"'}, v.Bytes(row)), '"'), true
	case v.Type == vector.Bytes, v.Type.IsList() && r.doc.typeOf(h.field, at) == nil:
		return v.FormatJSON(nil, row), false // a list has lost its nulls
	}
	return nil, false
}

func (r *restorer) has(column, row int) bool {
	return hasValue(r.Stored.Columns[column], row, &r.plan.def.Columns[column])
}

// The inputs of a value are what it is computed from.
type inputs struct {
	unchanged uint64 // members that it reads by name
	row       bool   // the whole row
	others    bool   // anything that may have changed
}

func (r *restorer) inputsOf(f *field) (in inputs) {
	if f != nil {
		if at := r.doc.locate(f); at != nil {
			if i := slices.IndexFunc(r.names, at.isOf); i >= 0 {
				return inputs{unchanged: bit(i)}
			}
			in.row = at.part == wholeRow
		}
	}
	in.others = true
	return in
}

// settle decides every column, and returns how many members have left one the poorer.
func (r *restorer) settle() int {
	p := r.plan
	registers := make([]inputs, len(p.registers))
	r.excused, r.from = make([]bool, len(p.registers)), slices.Repeat([]int{asDecoded}, len(p.def.Columns))
	for i := range p.registers {
		in := &registers[i]
		if register := &p.registers[i]; register.kind != computed {
			*in = r.inputsOf(register.field)
			in.others = in.others && (!register.forKey || r.Moved)
		} else {
			for _, ref := range expr.Refs(register.expr) {
				read := registers[ref]
				*in = inputs{in.unchanged | read.unchanged, in.row || read.row, in.others || read.others}
			}
		}
		r.excused[i] = in.unchanged&r.lost != 0 || in.row && r.lost != 0
	}
	var missed uint64
	for _, c := range p.direct {
		missed |= r.settleColumn(c.column, r.inputsOf(c.field))
	}
	for _, c := range p.computed {
		missed |= r.settleColumn(c.column, registers[c.register])
	}
	return bits.OnesCount64(missed)
}

func (r *restorer) settleColumn(column int, in inputs) (missed uint64) {
	if in.row {
		missed = r.lost
	}
	if !in.others && in.unchanged&(r.lost|r.loose) != 0 {
		if i := slices.IndexFunc(r.Rows, func(row int) bool { return r.has(column, row) }); i >= 0 {
			r.from[column] = r.Rows[i]
			return 0
		}
	}
	if in.unchanged&r.lost == 0 {
		return missed
	}
	r.from[column] = asNull
	if !in.others && len(r.Rows) > 0 && !r.holdsMember(column) {
		return 0 // it was null before, and nothing that it reads has changed
	}
	return missed | in.unchanged&r.lost
}

func (r *restorer) holdsMember(column int) bool {
	return slices.ContainsFunc(r.plan.holders, func(h holder) bool {
		at := r.doc.locate(h.field)
		return h.column == column && at != nil && at.exact
	})
}

// overrule puts in a column what the repairs say in place of what was decoded.
func (d *Decoder) overrule(column int) {
	v, out := d.Columns[column], d.spare
	out.Reset(v.Type)
	for row := range d.Outcomes {
		switch r := d.Outcomes[row].repair; {
		case r == nil || r.from[column] == asDecoded:
			out.AppendRow(v, row)
		case r.from[column] == asNull:
			out.AppendNull()
		default:
			out.AppendRow(r.Stored.Columns[column], r.from[column])
		}
	}
	d.Columns[column], d.spare = out, v
}

// OtherKeys decodes the key that each message's key change names. Only the key columns are filled, and a row has
// a null in them if the header could not be read.
func (d *Decoder) OtherKeys(messages []Message) {
	messages = slices.Clone(messages)
	refused := make([]error, len(messages))
	for i := range messages {
		m := &messages[i]
		if m.Key, m.keyOnly = d.key.Other(m.Key, m.otherKey()), true; m.Key == nil {
			refused[i] = errNoKey
		}
	}
	d.Decode(messages, refused)
}
