package flatten

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// Arrays multiply, so a small message could otherwise stand for any number of rows.
const (
	maxRows  = 100_000
	maxBytes = 256 << 20
)

var errTooMany = fmt.Errorf("unnesting gives more than %d rows or %d MiB for one message", maxRows, maxBytes>>20)

// A row is the flat names of one message that comes out.
type row []field

type field struct {
	*output
	value []byte // nil when the decoder finds it without help
}

// A walk follows routes through one object.
type walk struct {
	*Plan
	routes   routes
	unnested [][]byte // the outermost arrays, as parts of the message
	err      error
}

// A place is where a walk stands.
type place struct {
	path   []byte
	name   []byte // the last part of path
	direct bool   // the decoder looks for names in this object
	inList bool
}

func (at place) below(name []byte, delimiter string) place {
	if len(at.path) > 0 {
		at.path = append(at.path, delimiter...)
	}
	at.name = jsontext.Text(name)
	at.path = append(at.path, at.name...)
	return at
}

// serves reports whether the decoder finds an output's value here without help.
func (at place) serves(out *output) bool { return at.direct && string(at.name) == out.name }

// object adds an object's names to each of the rows so far.
func (w *walk) object(rows []row, at place, object []byte) []row {
	for name, value := range jsonpath.Members(object) {
		member := at.below(name, w.Delimiter)
		switch s := w.routes[string(member.path)]; {
		case s == nil || w.err != nil:
		case s.unnests && jsonpath.IsArray(value):
			rows = w.unnest(rows, s, member, value)
		default:
			rows = w.value(rows, s, member, value)
		}
	}
	return rows
}

func (w *walk) value(rows []row, s *stop, at place, raw []byte) []row {
	for i := range s.outputs {
		out := &s.outputs[i]
		f := field{out, w.take(out, raw)}
		if at.serves(out) && f.value[0] == raw[0] {
			f.value = nil
		}
		for r := range rows {
			rows[r] = append(rows[r], f)
		}
	}
	if !s.leadsOn || !jsonpath.IsObject(raw) {
		return rows
	}
	at.direct = at.direct && s == w.envelope["after"]
	return w.object(rows, at, raw)
}

func (w *walk) unnest(rows []row, s *stop, at place, array []byte) []row {
	if !at.inList {
		w.unnested = append(w.unnested, array)
	}
	at.direct, at.inList = false, true
	var choices []row
	for _, element := range jsonpath.Members(array) {
		if choices = append(choices, w.value([]row{nil}, s, at, element)...); len(rows)*len(choices) > maxRows {
			w.err = errTooMany
			return rows
		}
	}
	if len(choices) == 0 {
		return rows
	}
	product := make([]row, 0, len(rows)*len(choices))
	for _, r := range rows {
		for _, choice := range choices {
			product = append(product, slices.Concat(r, choice))
		}
	}
	return product
}

// take returns the part of a value that an output wants, and a list as a string where the config says so.
func (w *walk) take(out *output, raw []byte) []byte {
	switch {
	case out.part != whole:
		return mapPart(raw, out.part)
	case !out.toJSON || !jsonpath.IsArray(raw) || w.ToJSON == "NONE":
		return raw
	case w.ToJSON != "ALL" && isFlatList(raw):
		return raw
	case len(w.placeholder) > 0 && bytes.Contains(raw, w.placeholder): // inside a string it would go unnoticed
		return raw
	}
	return jsontext.AppendString(nil, jsonpath.Compact(nil, raw))
}

func isFlatList(array []byte) bool {
	for _, element := range jsonpath.Members(array) {
		if jsonpath.IsObject(element) || jsonpath.IsArray(element) {
			return false
		}
	}
	return true
}

// mapPart lists a map's keys or values in the order of the keys. Debezium sends an hstore as a map in a string.
func mapPart(raw []byte, which part) []byte {
	if text := bytes.TrimSpace(jsontext.Text(raw)); jsonpath.IsObject(text) && jsonpath.Validate(text) == nil {
		raw = text
	}
	if !jsonpath.IsObject(raw) {
		return raw // null, or a placeholder that the decoder must see
	}
	members := map[string][]byte{}
	for name, value := range jsonpath.Members(raw) {
		if which == keys {
			value = name
		}
		members[string(jsontext.Text(name))] = value
	}
	list := []byte{'['}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		list = append(jsontext.Separate(list), members[name]...)
	}
	return append(list, ']')
}

// checkNames fails when renaming gives two fields one name.
func (r row) checkNames() error {
	for i, f := range r {
		if f.renamed && slices.ContainsFunc(r, func(other field) bool { return other.name == f.name && other.output != r[i].output }) {
			return fmt.Errorf("complexTypeConfig.prefixesToRename gives two fields of the message the name %q", f.name)
		}
	}
	return nil
}

// members returns the text that continues an object with the row's fields.
func (r row) members() (text []byte) {
	for _, f := range r {
		if f.value != nil {
			text = append(append(append(append(text, ','), f.quoted...), ':'), f.value...)
		}
	}
	return text
}
