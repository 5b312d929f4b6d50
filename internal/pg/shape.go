package pg

import (
	"fmt"
	"maps"
	"slices"
)

// A Shape is what a table's catalog entries were when a copy of it was known to be exact. PostgreSQL logs no rows for
// a column's default, a rewrite, or a partition that comes or goes, so only a change of shape tells of them.
// It is stored as JSON.
type Shape struct {
	Columns   map[int16]ColumnShape `json:"columns"`         // by number; a dropped one stays, as its values do in the copy
	Files     map[uint32]uint32     `json:"files"`           // by the OID of each leaf
	Bonds     map[uint32]string     `json:"bonds,omitempty"` // by the OID of each partition
	Generated []string              `json:"generated,omitempty"`
}

// A ColumnShape is one column of a Shape.
type ColumnShape struct {
	Field   string `json:"field"`
	Version string `json:"version"`
}

// Shape returns the table's shape, with the dropped columns of an earlier one.
func (t *Table) Shape(earlier Shape) Shape {
	s := Shape{Columns: map[int16]ColumnShape{}, Files: map[uint32]uint32{}, Bonds: map[uint32]string{}, Generated: t.Generated}
	maps.Copy(s.Columns, earlier.Columns)
	for _, c := range t.Columns {
		s.Columns[c.Number] = ColumnShape{c.Field, c.Version}
	}
	for _, leaf := range t.Leaves {
		if s.Files[leaf.OID] = leaf.File; t.Partitioned {
			s.Bonds[leaf.OID] = leaf.Bond
		}
	}
	return s
}

// Equal reports whether two shapes are the same.
func (s Shape) Equal(other Shape) bool {
	return maps.Equal(s.Columns, other.Columns) && maps.Equal(s.Files, other.Files) && maps.Equal(s.Bonds, other.Bonds) &&
		slices.Equal(s.Generated, other.Generated)
}

// Drift says how rows may have changed since a shape without being logged, or returns "". It passes over the fields
// that the copy does not want. Beside "" it returns the partitions that have been attached, which matter if they have rows.
func (t *Table) Drift(since Shape, wanted func(field string) bool) (cause string, attached []Leaf) {
	kept, rewritten := 0, false
	for _, leaf := range t.Leaves {
		switch file, known := since.Files[leaf.OID]; {
		case known && since.Bonds[leaf.OID] != leaf.Bond:
			return fmt.Sprintf("the partition %s was detached and attached again", leaf.Name), nil
		case known:
			kept, rewritten = kept+1, rewritten || file != leaf.File
		case leaf.Attached:
			attached = append(attached, leaf)
		}
	}
	for _, c := range t.Columns {
		was, known := since.Columns[c.Number]
		switch {
		case !wanted(c.Field):
		case known && was.Field != c.Field:
			return fmt.Sprintf("column %q was renamed to %q", was.Field, c.Name), nil
		case known && was.Version != c.Version && rewritten:
			return fmt.Sprintf("column %q was altered, and its values rewritten", c.Name), nil
		case known:
		case slices.Contains(since.Generated, c.Name):
			return fmt.Sprintf("column %q is no longer generated", c.Name), nil
		case c.Backfilled || rewritten:
			return fmt.Sprintf("column %q was added with a default", c.Name), nil
		case slices.ContainsFunc(slices.Collect(maps.Values(since.Columns)), func(old ColumnShape) bool { return old.Field == c.Field }):
			return fmt.Sprintf("column %q was dropped and added again", c.Name), nil
		}
	}
	switch {
	case kept < len(since.Files):
		return "a partition was detached or dropped", nil
	case rewritten && t.Partitioned:
		return "a partition was truncated or rewritten", nil
	}
	return "", attached
}
