package propose

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/vector"
)

// Choices are what a person decides about a table.
type Choices struct {
	Name          string
	Stream        map[string]string // nil for a table that is only pushed to
	Excluded      []string          // sampled fields to leave out
	ExcludedLater []string          // globs, in lower case, of fields that must never become columns
	Types         map[string]string // by field: see ParseType
}

// Table returns an upsert table if the records' keys name columns, and else one that appends. Beside an error it
// returns as much as was decided.
func (s *Survey) Table(c Choices) (Table, error) {
	t := Table{Name: c.Name, stream: c.Stream, excluded: slices.Clone(c.ExcludedLater), columnTypes: map[string]string{}}
	if t.RowPath = "$"; s.nested {
		t.RowPath = "$.after"
	}
	if s.unreadable > 0 {
		t.warn("%d of the %d sampled messages will be rejected: %v", s.unreadable, s.records, s.firstError)
	}
	err := t.addColumns(s, c)
	if err == nil {
		_, err = t.Define()
	}
	return t, err
}

func (t *Table) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

func (t *Table) addColumns(s *Survey, choices Choices) error {
	fields := s.Fields()
	names := columnNames(fields)
	var onlyNull []string
	for _, name := range fields {
		f, inKey := s.find(name), slices.Contains(s.key, name)
		if slices.Contains(choices.Excluded, name) {
			if inKey {
				return fmt.Errorf("%s is part of its key, and cannot be excluded", name)
			}
			t.exclude(name)
			continue
		}
		if infer.IsHidden(name) {
			if inKey {
				return fmt.Errorf("its key has the field %q, which no column can read", name)
			}
			t.warn("the field %q is left out, since no column can read one of that name", name)
			continue
		}
		c := Column{Name: names[name], Field: name}
		if f == nil { // as a router adds one, to keep the rows of several tables apart
			c.Type, c.transform = vector.String, keyField(name, s.keyWrapped)
		} else if c.Type = t.typeOf(f, choices.Types[name]); c.Type == vector.Null {
			onlyNull = append(onlyNull, name)
			continue
		} else if c.Name != name {
			c.transform = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
			if specialColumn.MatchString(name) { // the server skips the other bad names by itself
				t.exclude(name)
			}
			t.warn("a column cannot be named %q here, so it is %s", name, c.Name)
		}
		if t.Columns = append(t.Columns, c); f != nil && choices.Types[name] == "" {
			if likely := likelyType(f); likely != "" {
				t.Suggestions = append(t.Suggestions, Suggestion{c, likely})
			}
		}
	}
	for _, name := range s.key {
		t.Key = append(t.Key, names[name])
	}
	if s.keyChanged {
		t.warn("its messages have different keys; the newest counts, which is %s", strings.Join(s.key, ", "))
	}
	if len(onlyNull) > 0 {
		t.warn("no sampled message has a value for %s; each becomes a column when one does", strings.Join(onlyNull, ", "))
	}
	return nil
}

// typeOf also records the field's encoding, if the choice is one.
func (t *Table) typeOf(f *field, choice string) vector.Type {
	if choice == "" {
		if len(f.declared) > 1 {
			t.warn("%s has the types %v in different messages, so its column is %s", f.name, f.declared, f.columnType())
		}
		return f.columnType()
	}
	chosen, isEncoding := ParseType(choice)
	if isEncoding {
		t.columnTypes[f.name] = choice
	}
	if f.columnType().IsList() && chosen != vector.JSON {
		return vector.ListOf(chosen)
	}
	return chosen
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
	covers := func(glob string) bool {
		matched, _ := path.Match(glob, strings.ToLower(field)) // Define refuses a bad glob
		return matched
	}
	if !slices.ContainsFunc(t.excluded, covers) {
		t.excluded = append(t.excluded, globMarks.ReplaceAllString(field, `\$0`))
	}
}
