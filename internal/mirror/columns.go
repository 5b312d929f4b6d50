package mirror

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/vector"
)

// addColumns fills the topic's table from its survey.
func (o *Options) addColumns(topic *Topic, s *survey) error {
	t := topic.Table
	for _, f := range s.fields {
		t.fields = append(t.fields, f.name)
	}
	for _, name := range s.key {
		if s.find(name) == nil {
			t.fields = append(t.fields, name)
		}
	}
	for _, pattern := range o.Exclude {
		if glob, applies := columnGlob(pattern, topic); applies && glob != "" {
			t.excluded = append(t.excluded, glob)
		}
	}
	names := columnNames(t.fields)
	var onlyNull, lists []string
	for _, name := range t.fields {
		f, inKey := s.find(name), slices.Contains(s.key, name)
		if slices.ContainsFunc(o.Exclude, func(pattern string) bool { return matchesColumn(pattern, topic, name) }) {
			if inKey {
				return fmt.Errorf("%s is part of its key, and cannot be excluded", name)
			}
			t.Excluded = append(t.Excluded, name)
			t.exclude(name)
			continue
		}
		if infer.IsHidden(name) {
			if inKey {
				return fmt.Errorf("its key has the field %q, which no column can read", name)
			}
			topic.warn("the field %q is left out, since no column can read one of that name", name)
			continue
		}
		c := Column{Name: names[name]}
		if f == nil { // as a router adds one, to keep the rows of several tables apart
			c.Type, c.transform = vector.String, keyField(name, s.keyWrapped)
		} else if c.Type = o.typeOf(topic, f); c.Type == vector.Null {
			onlyNull = append(onlyNull, name)
			continue
		} else if c.Name != name {
			c.transform = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
			if specialColumn.MatchString(name) { // the server skips the other bad names by itself
				t.exclude(name)
			}
			topic.warn("a column cannot be named %q here, so it is %s", name, c.Name)
		}
		if t.Columns = append(t.Columns, c); c.Type.IsList() {
			lists = append(lists, name)
		}
	}
	for _, name := range s.key {
		t.Key = append(t.Key, names[name])
	}
	if s.keyChanged {
		topic.warn("its messages have different keys; the newest counts, which is %s", strings.Join(s.key, ", "))
	}
	if len(onlyNull) > 0 {
		topic.warn("no sampled message has a value for %s; each becomes a column when one does", strings.Join(onlyNull, ", "))
	}
	if len(lists) > 0 {
		topic.warn("null elements are dropped from the arrays in %s; to keep them, create the table with --column-type %s",
			strings.Join(lists, ", "), shellQuoted(t.Name+"."+strings.Join(lists, "=JSON,"+t.Name+".")+"=JSON"))
	}
	suggestTypes(topic, s)
	return nil
}

// typeOf also records the field's encoding, if an option gives one.
func (o *Options) typeOf(topic *Topic, f *field) vector.Type {
	for _, setting := range slices.Backward(o.ColumnTypes) {
		pattern, choice, _ := strings.Cut(setting, "=")
		if !matchesColumn(pattern, topic, f.name) {
			continue
		}
		t, isEncoding := parseType(choice)
		if isEncoding {
			topic.Table.columnTypes[f.name] = choice
		}
		topic.Table.retyped = append(topic.Table.retyped, f.name)
		if f.columnType().IsList() && t != vector.JSON {
			return vector.ListOf(t)
		}
		return t
	}
	if len(f.declared) > 1 {
		topic.warn("%s has the types %v in different messages, so its column is %s", f.name, f.declared, f.columnType())
	}
	return f.columnType()
}

func keyField(name string, wrapped bool) string {
	path := "$"
	if wrapped {
		path += ".payload"
	}
	path += "['" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(name) + "']"
	return "jsonPathString(__key, '" + strings.ReplaceAll(path, "'", "''") + "')"
}

var globMarks = regexp.MustCompile(`[*?\[\\]`)

// exclude keeps autoAddColumns from adding a field.
func (t *Table) exclude(field string) {
	if !slices.ContainsFunc(t.excluded, func(glob string) bool { return matches(glob, strings.ToLower(field)) }) {
		t.excluded = append(t.excluded, globMarks.ReplaceAllString(field, `\$0`))
	}
}
