package schema

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Schema is a valid schema JSON. It never changes.
type Schema struct {
	name         string
	fields       []field // in the order of SELECT *
	places       map[string]int
	key          []string
	nullByColumn bool

	json  json.RawMessage
	notes Notes
}

// Notes is what the author of an accepted config should know.
type Notes struct {
	Unrecognized map[string]json.RawMessage // the values that were dropped, by JSON Pointer, with secrets masked
	Warnings     []string
}

// ParseSchema reads and checks a schema JSON.
func ParseSchema(text []byte) (*Schema, error) {
	root, err := document.Parse(text)
	if err != nil {
		return nil, err
	}
	s := &Schema{name: readName(root.Get("schemaName"), "")}
	refuse(root, unsupportedInSchema)
	root.Accept("description", "tags")
	nulls := root.Get("enableColumnBasedNullHandling")
	s.nullByColumn = nulls.Bool(false)
	nulls.SetBool(s.nullByColumn)
	s.readFields(root)
	s.sortFields(root.Get("columnOrder"))
	s.key = s.readColumnNames(root.Get("primaryKeyColumns"))
	if err := root.TakeErr(); err != nil {
		return nil, err
	}
	s.notes = takeNotes(root)
	for _, member := range slices.Clone(root.Members()) {
		if member.IsEmpty() {
			root.Remove(member.Key())
		}
	}
	s.json = root.JSON(nil)
	return s, nil
}

// Name returns the schemaName.
func (s *Schema) Name() string { return s.name }

// Width returns how many columns the schema has.
func (s *Schema) Width() int { return len(s.fields) }

// JSON returns the schema as it is stored and shown. ParseSchema reads it back.
func (s *Schema) JSON() json.RawMessage { return s.json }

// Notes returns what was noticed in the text that s was parsed from.
func (s *Schema) Notes() Notes { return s.notes }

func takeNotes(root *document.Node) Notes {
	notes := Notes{Unrecognized: map[string]json.RawMessage{}}
	for _, leaf := range root.Prune() {
		notes.Unrecognized[leaf.Pointer()] = leaf.JSON(masked)
	}
	notes.Warnings = root.Warnings()
	return notes
}

func (s *Schema) readFields(root *document.Node) {
	for _, kind := range []fieldKind{dimension, metric, dateTime} {
		for _, spec := range root.Get(kind.listKey).Items() {
			s.fields = append(s.fields, readField(spec, kind))
		}
	}
	if spec := root.Get("timeFieldSpec"); spec.Exists() {
		s.fields = append(s.fields, readTimeField(spec))
	}
	if len(s.fields) == 0 {
		root.Get(dimension.listKey).Required().Failf("a schema needs at least one column")
	}
	// Queries match names in any letter case.
	seen := make(map[string]field, len(s.fields))
	for _, f := range s.fields {
		folded := strings.ToLower(f.Name)
		if first, taken := seen[folded]; taken {
			root.Failf("%s: column %q is already declared at %s as %q; names must differ in more than letter case",
				f.path, f.Name, first.path, first.Name)
		}
		seen[folded] = f
	}
	s.indexFields()
}

func (s *Schema) indexFields() {
	s.places = make(map[string]int, len(s.fields))
	for place, f := range s.fields {
		s.places[f.Name] = place
	}
}

// sortFields puts the columns that columnOrder lists first, and the others after them by name.
func (s *Schema) sortFields(order *document.Node) {
	listed := s.readColumnNames(order)
	rank := make(map[string]int, len(listed))
	for i, name := range listed {
		rank[name] = i - len(listed)
	}
	slices.SortFunc(s.fields, func(a, b field) int {
		return cmp.Or(cmp.Compare(rank[a.Name], rank[b.Name]), strings.Compare(a.Name, b.Name))
	})
	s.indexFields()
}

// readColumnNames reads a list of distinct columns of s.
func (s *Schema) readColumnNames(list *document.Node) (names []string) {
	seen := map[string]bool{}
	for _, item := range list.Items() {
		name := item.Text()
		if _, found := s.places[name]; !found {
			item.Failf("%s", s.noSuchColumn(name))
			return nil
		}
		if seen[name] {
			item.Failf("column %q is listed twice", name)
		}
		seen[name], names = true, append(names, name)
	}
	return names
}

func (s *Schema) noSuchColumn(name string) string {
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.Name
	}
	return "schema " + vector.Excerpt(s.name) + " has no column " + vector.Excerpt(name) + document.Hint(name, names)
}
