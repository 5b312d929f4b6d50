package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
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
		t = &Table{name: s.name, flush: defaultFlush, upsert: upsertConfig{mode: modeNone}, debezium: Debezium{Placeholder: DefaultPlaceholder}}
	}
	if t.name != s.name {
		return nil, fmt.Errorf("tableName: table %q needs the schema of its own name, not %q", t.name, s.name)
	}
	if err := cmp.Or(t.streamErr, t.checkSecrets(), t.flatten.checkRenames(s)); err != nil {
		return nil, err
	}
	def := &Definition{
		Name: t.Name(), Offline: t.offline, Filter: t.filter, Stream: t.stream, Postgres: t.postgres, Flush: t.flush, QueryTimeout: t.queryTimeout,
		Dedup: t.dedup, ContinueOnError: t.continueOnError, Debezium: t.debezium, Flatten: t.flatten,
		Replication: max(t.replication, 1), Shards: max(t.shards, 1),
	}
	for _, f := range s.fields {
		if !s.nullByColumn {
			f.Nullable = t.nullHandling
		}
		def.Columns = append(def.Columns, f.Column)
	}
	err := resolveTime(s, t, def)
	if err != nil {
		return nil, err
	}
	if def.Transforms, err = resolveTransforms(s, t); err != nil {
		return nil, err
	}
	if def.Indexes, err = resolveIndexes(s, t.indexes); err != nil {
		return nil, err
	}
	if t.upsert.isOn() {
		err = t.upsert.resolve(s, def)
		for i := range def.Indexes {
			def.Indexes[i].OnKey = slices.Equal(s.key, []string{def.Indexes[i].Column})
		}
	} else if t.dedup {
		def.Key, err = resolveKey(s, "dedupConfig: a dedup table")
	}
	if err = cmp.Or(err, resolvePostgres(def)); err != nil {
		return nil, err
	}
	return def, nil
}

func resolveTime(s *Schema, t *Table, def *Definition) (err error) {
	def.TimeColumn, err = s.find(t.timeColumn, "a field of dateTimeFieldSpecs", func(f field) bool { return f.kind == dateTime })
	if def.TimeColumn < 0 {
		return err
	}
	def.Time, def.Retention = s.fields[def.TimeColumn].time, t.retention
	const day = 24 * time.Hour
	if def.Time.BoundaryLag = day; t.pushedHourly && def.Time.tick < day {
		def.Time.BoundaryLag = time.Hour
	}
	if def.Retention > 0 {
		return def.checkTimeOrders("segmentsConfig.retentionTimeValue: retention")
	}
	return nil
}

func (def *Definition) checkTimeOrders(complaint string) error {
	if _, ok := def.Time.Cutoff(time.Now()); ok {
		return nil
	}
	return fmt.Errorf("%s needs a time column whose values order as their times do, and %q is not one: use a TIMESTAMP, "+
		"a number that is wide enough for its EPOCH unit, or a pattern made of yyyy, MM, dd, HH, mm, ss and SSS", complaint, def.Columns[def.TimeColumn].Name)
}

// CheckHybrid reports why two definitions on one schema cannot be the halves of a hybrid table.
func CheckHybrid(a, b *Definition) error {
	const key = "segmentsConfig.timeColumnName: a table with an OFFLINE and a REALTIME half"
	if a.TimeColumn < 0 || b.TimeColumn < 0 || a.Columns[a.TimeColumn].Name != b.Columns[b.TimeColumn].Name {
		return errors.New(key + " needs the same time column in both, to divide queries between them")
	}
	return a.checkTimeOrders(key)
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
