package decode

import (
	"slices"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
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
	whole     jsonpath.Slot   // the field's value, if the trie can follow all its paths
	paths     []jsonpath.Slot // for each of the field's paths, as far as the trie follows it
	steps     []jsonpath.Step // from the payload to the name, which is the way through the message's schema
	otherCase bool            // nothing under name is in the trie
	outer     jsonpath.Slot   // the part of the row that holds the value, if a placeholder there may not show in the value
	*reach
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
			for _, p := range places(debezium.Shape(shape)) {
				p.whole = p.name
				s.setReach(debezium.Shape(shape), &p, nil)
				f.places[shape] = append(f.places[shape], p)
			}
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
				// The path $ has no step that a string would stop, and yet it reads that string as a document.
				if p.whole != jsonpath.Absent && path.IsPlain() && len(path.Steps()) > 0 {
					p.whole = p.paths[len(p.paths)-1]
				} else {
					p.whole = jsonpath.Absent
				}
				s.setReach(debezium.Shape(shape), &p, f.paths)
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
