package decode

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A field is a name in a message, followed by any number of paths, each applied to what the one before gave.
type field struct {
	places   [debezium.Shapes][]place // where the name may be, in order of preference
	paths    []*jsonpath.Path
	overlaid bool // it is part of the key, whoever reads it
}

// A place is one spot where a field's name may be.
type place struct {
	name      jsonpath.Slot
	paths     []jsonpath.Slot // for each of the field's paths, as far as the trie follows it
	steps     []jsonpath.Step // from the payload to the name, which is the way through the message's schema
	otherCase bool            // nothing under name is in the trie
}

// A fieldSet makes fields, each once, and adds them to a trie.
type fieldSet struct {
	trie  *jsonpath.Trie
	known map[fieldName]*field
}

type fieldName struct {
	base *field
	how  string
	text string
}

func newFieldSet(trie *jsonpath.Trie) *fieldSet {
	return &fieldSet{trie: trie, known: map[fieldName]*field{}}
}

// A spot is an object that can hold a name.
type spot struct {
	slot  jsonpath.Slot
	steps []jsonpath.Step
}

// spots returns the objects of one shape: the message itself, and the envelope's after if there is one.
func (s *fieldSet) spots(shape debezium.Shape) (message spot, after []spot) {
	message.slot = jsonpath.Root
	if shape&debezium.Wrapped != 0 {
		message.slot = s.trie.Member(jsonpath.Root, "payload")
	}
	if shape&debezium.Envelope != 0 {
		after = []spot{{s.trie.Member(message.slot, "after"), []jsonpath.Step{{Name: "after"}}}}
	}
	return message, after
}

func (s *fieldSet) exact(in spot, name string) place {
	return place{name: s.trie.Member(in.slot, name), steps: append(slices.Clip(in.steps), jsonpath.Step{Name: name})}
}

func (s *fieldSet) otherCase(in spot, name string) place {
	p := s.exact(in, name)
	p.name, p.otherCase = s.trie.OtherCase(in.slot, name), true
	return p
}

// wrapper returns the place of the wrapper's own member of this name, if it has one.
func (s *fieldSet) wrapper(shape debezium.Shape, name string) []place {
	if shape&debezium.Wrapped == 0 || name != "schema" && name != "payload" {
		return nil
	}
	p := place{name: s.trie.Member(jsonpath.Root, name)}
	if name == "schema" {
		p.steps = []jsonpath.Step{{InArray: true}} // leads nowhere: a schema does not describe itself
	}
	return []place{p}
}

// column returns what a column without a transform reads: the row's field, else the message's.
func (s *fieldSet) column(name string) *field {
	return s.named(fieldName{how: "column", text: name}, func(shape debezium.Shape) (places []place) {
		message, after := s.spots(shape)
		for _, in := range append(after, message) {
			places = append(places, s.exact(in, name), s.otherCase(in, name))
		}
		return append(places, s.wrapper(shape, name)...)
	})
}

// identifier returns what a name means in an expression: the message's field as in Pinot, else the row's.
// Only the name of a column may differ in case.
func (s *fieldSet) identifier(name string, isColumn bool) *field {
	return s.named(fieldName{how: "identifier", text: name}, func(shape debezium.Shape) []place {
		message, after := s.spots(shape)
		places := append(s.wrapper(shape, name), s.exact(message, name))
		if name == "payload" {
			return append(places, place{name: jsonpath.Root})
		}
		for _, in := range after {
			places = append(places, s.exact(in, name))
		}
		if isColumn {
			for _, in := range append(after, message) {
				places = append(places, s.otherCase(in, name))
			}
		}
		return places
	})
}

func (s *fieldSet) named(name fieldName, places func(debezium.Shape) []place) *field {
	if s.known[name] == nil {
		f := &field{}
		for shape := range f.places {
			f.places[shape] = places(debezium.Shape(shape))
		}
		s.known[name] = f
	}
	return s.known[name]
}

// below returns the field that a path leads to from another.
func (s *fieldSet) below(base *field, path *jsonpath.Path) *field {
	name := fieldName{base, "path", path.String()}
	if s.known[name] == nil {
		f := &field{paths: append(slices.Clip(base.paths), path), overlaid: base.overlaid}
		for shape, places := range base.places {
			for _, p := range places {
				from := p.name
				if p.otherCase {
					from = jsonpath.Absent
				} else if len(p.paths) > 0 {
					from = p.paths[len(p.paths)-1]
				}
				p.paths = append(slices.Clip(p.paths), s.trie.Add(from, path.Steps()...))
				f.places[shape] = append(f.places[shape], p)
			}
		}
		s.known[name] = f
	}
	return s.known[name]
}

// overlaid returns the same field, marked as part of the key.
func (s *fieldSet) overlaid(base *field) *field {
	name := fieldName{base: base, how: "key"}
	if s.known[name] == nil {
		s.known[name] = &field{places: base.places, paths: base.paths, overlaid: true}
	}
	return s.known[name]
}

// A document is a scanned message.
type document struct {
	*jsonpath.Scanner
	shape debezium.Shape
	types *debezium.Type
	ofKey bool // types describes a record's key, which stands for before and after too
}

// locate returns the first of a field's places that the document has, or nil.
func (d *document) locate(f *field) *place {
	places := f.places[d.shape]
	for i := range places {
		if d.Has(places[i].name) {
			return &places[i]
		}
	}
	return nil
}

// read returns the raw value at a place after the given ones of its field's paths.
// As jsonPath does, it reads a string as the text of a document.
func (d *document) read(at *place, paths []*jsonpath.Path) (raw []byte, err error) {
	if at == nil {
		return nil, nil
	}
	raw = d.Value(at.name)
	inTrie := !at.otherCase
	for i, path := range paths {
		switch {
		case jsonpath.IsNull(raw):
			return nil, nil
		case jsonpath.IsString(raw):
			text := raw
			if raw, err = path.Find(jsonpath.Unquote(nil, text)); err != nil {
				return nil, fmt.Errorf("jsonPath cannot read %s: %w", jsonpath.Excerpt(text), err)
			}
			inTrie = false
		case inTrie && path.IsPlain():
			raw = d.Value(at.paths[i])
		case inTrie:
			raw, err = path.Resolve(d.Value(at.paths[i]))
			inTrie = false
		default:
			raw, err = path.Resolve(jsonpath.Follow(raw, path.Steps()))
		}
		if err != nil {
			return nil, err
		}
	}
	return raw, nil
}

// typeOf returns the logical type of a field's value, or nil if it needs no decoding.
func (d *document) typeOf(f *field, at *place) *debezium.Type {
	t := d.types
	follow := func(step jsonpath.Step) {
		if !d.ofKey || t != d.types || step.Name != "after" && step.Name != "before" {
			t = t.Follow(step)
		}
	}
	for i, step := range at.steps {
		if at.otherCase && i == len(at.steps)-1 {
			t = t.AnyCase(step.Name)
		} else {
			follow(step)
		}
	}
	for _, path := range f.paths {
		if !path.IsPlain() {
			return nil
		}
		for _, step := range path.Steps() {
			follow(step)
		}
	}
	return t
}
