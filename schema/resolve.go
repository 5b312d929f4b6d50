package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// Define parses a schema JSON and a table config JSON, and resolves them against each other.
func Define(schemaJSON, tableJSON string) (*Definition, error) {
	s, err := ParseSchema([]byte(schemaJSON))
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	t, err := ParseTable([]byte(tableJSON))
	if err != nil {
		return nil, fmt.Errorf("table config: %w", err)
	}
	return Resolve(s, t)
}

// Resolve checks a table config against its schema. A nil config stands for an append-only table with no settings.
func Resolve(s *Schema, t *Table) (*Definition, error) {
	if t == nil {
		t = &Table{name: s.name, flush: defaultFlush}
	}
	if t.name != s.name {
		return nil, fmt.Errorf("tableName: table %q needs the schema of its own name, not %q", t.name, s.name)
	}
	if err := cmp.Or(t.streamErr, t.checkSecrets()); err != nil {
		return nil, err
	}
	def := &Definition{Name: t.name, Filter: t.filter, Stream: t.stream, Flush: t.flush, QueryTimeout: t.queryTimeout}
	for _, f := range s.fields {
		if !s.nullByColumn {
			f.Nullable = t.nullHandling
		}
		def.Columns = append(def.Columns, f.Column)
	}
	var err error
	def.TimeColumn, err = s.find(t.timeColumn, "a field of dateTimeFieldSpecs", func(f field) bool { return f.kind == dateTime })
	if err != nil {
		return nil, err
	}
	if def.Transforms, err = resolveTransforms(s, t); err != nil {
		return nil, err
	}
	if t.upsert {
		if def.Key, def.Upsert, err = resolveUpsert(s, t); err != nil {
			return nil, err
		}
	}
	return def, nil
}

// find returns the place of a column that must fit a description, or -1 if the reference names none.
func (s *Schema) find(ref reference, description string, fits func(field) bool) (int, error) {
	place, found := s.places[ref.name]
	switch {
	case ref.name == "":
		return -1, nil
	case !found:
		return -1, fmt.Errorf("%s: %s", ref.path, s.noSuchColumn(ref.name))
	case !fits(s.fields[place]):
		f := s.fields[place]
		return -1, fmt.Errorf("%s: column %q (%s, at %s) is not %s", ref.path, f.Name, f.Type, f.path, description)
	}
	return place, nil
}

func resolveTransforms(s *Schema, t *Table) ([]Transform, error) {
	transforms, overridden := slices.Clone(t.transforms), map[string]bool{}
	for _, transform := range t.transforms {
		overridden[transform.Column] = true
	}
	for _, f := range s.fields {
		if f.transform.Expression != "" && !overridden[f.Name] {
			transforms = append(transforms, f.transform)
		}
	}
	// A target that is no column and that nothing else so much as mentions can only be a slip.
	for _, target := range t.transforms {
		mentions := func(other Transform) bool {
			return other != target && strings.Contains(other.Expression, target.Column)
		}
		if _, isColumn := s.places[target.Column]; !isColumn && !strings.Contains(t.filter, target.Column) && !slices.ContainsFunc(transforms, mentions) {
			return nil, fmt.Errorf("%scolumnName: %s", strings.TrimSuffix(target.ConfigKey, "transformFunction"), s.noSuchColumn(target.Column))
		}
	}
	return transforms, nil
}

func resolveUpsert(s *Schema, t *Table) (key []int, upsert *Upsert, err error) {
	if len(s.key) == 0 {
		return nil, nil, errors.New("upsertConfig: an upsert table needs primaryKeyColumns in its schema")
	}
	isSingle := func(f field) bool { return !f.Type.IsList() }
	for _, name := range s.key {
		place, err := s.find(reference{name, "primaryKeyColumns"}, "single-value", isSingle)
		if err != nil {
			return nil, nil, err
		}
		key = append(key, place)
	}
	upsert = &Upsert{OutOfOrderColumn: -1}
	if upsert.ComparisonColumn, err = s.find(t.comparisonColumn, "single-value", isSingle); err != nil {
		return nil, nil, err
	}
	upsert.DeleteColumn, err = s.find(t.deleteColumn, "a single BOOLEAN, STRING or number", func(f field) bool {
		return f.Type == vector.Bool || f.Type == vector.String || f.Type.IsNumeric()
	})
	return key, upsert, err
}
