package decode

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A census lists the members of a row that a table has a use for, so that autoAddColumns can notice the others.
type census struct {
	names []string
	slots [debezium.Shapes][]jsonpath.Slot // of those names
}

// An Unread is a member of a row that no column reads.
type Unread struct {
	Name    string
	Row     int    // the first message of the batch that could tell its type
	Message []byte // a copy of that message as it was decoded, which the row's other members share
}

const maxRemembered = 10_000

func newCensus(p *Plan, fields *fieldSet) *census {
	c := &census{}
	for _, column := range p.def.Columns {
		c.names = append(c.names, column.Name)
	}
	read := func(f *field) {
		for _, places := range f.places {
			for _, at := range places {
				if at.part == oneMember {
					c.names = append(c.names, at.member)
				}
			}
		}
	}
	for _, column := range p.direct {
		read(column.field)
	}
	for _, i := range p.inputs {
		if r := &p.registers[i]; r.field != nil && r.use != forFilter {
			read(r.field)
		}
	}
	slices.Sort(c.names)
	c.names = slices.Compact(c.names)
	for shape := range c.slots {
		row, after := fields.spots(debezium.Shape(shape))
		if after != nil {
			row = after[0]
		}
		for _, name := range c.names {
			c.slots[shape] = append(c.slots[shape], fields.trie.Member(row.slot, name))
		}
	}
	return c
}

// noticeUnread looks at the names in a row only if it has more members than the scan has found.
func (d *Decoder) noticeUnread(row int) {
	r, known := d.message, 0
	for _, slot := range d.plan.census.slots[r.Shape] {
		if r.Has(slot) {
			known++
		}
	}
	if known == r.Count(r.Row()) {
		return
	}
	var message []byte
	for raw, value := range jsonpath.Members(r.Value(r.Row())) {
		if d.isRead(raw) || showsNoType(value) && !r.HasSchema() {
			continue
		}
		name := string(jsonpath.Unquote(nil, raw))
		if isMetadata := r.Shape&debezium.Envelope == 0 && strings.HasPrefix(name, "__"); isMetadata || d.noticed[name] {
			continue
		}
		if d.noticed == nil {
			d.noticed = map[string]bool{}
		}
		if message == nil {
			message = slices.Clone(r.Value(jsonpath.Root))
		}
		d.Unread, d.noticed[name] = append(d.Unread, Unread{name, row, message}), true
	}
}

// showsNoType reports whether a value is null, or an array that holds nothing else.
func showsNoType(value []byte) bool {
	if !jsonpath.IsArray(value) {
		return jsonpath.IsNull(value)
	}
	for _, element := range jsonpath.Members(value) {
		if !jsonpath.IsNull(element) {
			return false
		}
	}
	return true
}

func (d *Decoder) isRead(raw []byte) bool {
	read, remembered := d.readNames[string(raw)]
	if !remembered {
		name := string(jsonpath.Unquote(nil, raw))
		read = slices.ContainsFunc(d.plan.census.names, func(known string) bool { return strings.EqualFold(known, name) }) ||
			d.plan.def.Debezium.Excludes(name)
		if d.readNames == nil || len(d.readNames) == maxRemembered {
			d.readNames = map[string]bool{}
		}
		d.readNames[string(raw)] = read
	}
	return read
}
