package table

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// conform checks a batch and returns its rows in the table's layout: with the columns that were added since the
// batch was built, without those that were dropped, and with the hidden ones. The result is lent until the next call.
func (t *Table) conform(b *Batch) (*vector.Batch, error) {
	if len(b.Columns) == 0 {
		return &vector.Batch{}, nil
	}
	if b.Definition == nil || len(b.Columns) != len(b.Definition.Columns) {
		return nil, errors.New("its columns do not match its definition")
	}
	def := t.Definition()
	rows := &vector.Batch{Rows: b.Columns[0].Len(), Columns: make([]*vector.Vector, len(def.Columns), len(t.layout.Fields()))}
	for i, v := range b.Columns {
		c := &b.Definition.Columns[i]
		if v.Type != c.Type || v.Dict != nil || v.Len() != rows.Rows {
			return nil, fmt.Errorf("column %q is not a flat vector of %d rows of %s", c.Name, rows.Rows, c.Type)
		}
		if place, kept := t.layout.Find(c.Name, c.Type); kept && place < len(def.Columns) {
			rows.Columns[place] = v
		}
	}
	for place, v := range rows.Columns {
		if v == nil && slices.Contains(def.Key, place) {
			return nil, fmt.Errorf("it lacks key column %q", def.Columns[place].Name)
		} else if v == nil {
			c := def.Columns[place]
			c.Nullable = c.Nullable || def.Upsert != nil && def.Upsert.Strategies != nil // so that it merges as missing
			rows.Columns[place] = absentColumn(&c, rows.Rows)
		}
	}
	if t.index == nil {
		return rows, nil
	}
	for _, place := range def.Key {
		if slices.Contains(rows.Columns[place].Nulls, true) {
			return nil, fmt.Errorf("key column %q holds a null", def.Columns[place].Name)
		}
	}
	if def.Upsert == nil {
		return rows, nil
	}
	if len(b.Versions) != rows.Rows {
		return nil, fmt.Errorf("it has %d rows and %d versions", rows.Rows, len(b.Versions))
	}
	t.hidden = upsert.Columns(t.hidden, b.Versions)
	rows.Columns = append(rows.Columns, t.hidden...)
	return rows, nil
}

func absentColumn(c *schema.Column, rows int) *vector.Vector {
	v, value := vector.New(c.Type), segment.Absent(c)
	for range rows {
		v.AppendValue(value)
	}
	return v
}
