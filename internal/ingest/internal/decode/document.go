package decode

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A document is a scanned message.
type document struct {
	*jsonpath.Scanner
	shape    debezium.Shape
	types    *debezium.Type
	declared *debezium.Type // for the fields of which types says nothing
	ofKey    bool           // types describes a record's key, which stands for before and after too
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

// inSourceBlock reports whether a field is an envelope's source, or lies within it.
func (d *document) inSourceBlock(f *field) bool {
	at := d.locate(f)
	if at == nil || d.shape&debezium.Envelope == 0 {
		return false
	}
	steps := at.steps
	if len(steps) == 0 && len(f.paths) > 0 {
		steps = f.paths[0].Steps()
	}
	return len(steps) > 0 && steps[0].Name == "source"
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
	if t := typeUnder(d.types, d.ofKey, f, at); t != nil || d.declared == nil {
		return t
	}
	return typeUnder(d.declared, false, f, at)
}

func typeUnder(root *debezium.Type, ofKey bool, f *field, at *place) *debezium.Type {
	t := root
	follow := func(step jsonpath.Step) {
		if !ofKey || t != root || step.Name != "after" && step.Name != "before" {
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
