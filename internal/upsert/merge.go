package upsert

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// mergedBytes ends a call of Resolve: small updates of large rows can give far more than they were.
const mergedBytes = 16 << 20

// A merger builds the rows to store where they differ from those that came: under PARTIAL, with several comparison
// columns, whose values carry over, and with a column that marks losing rows.
type merger struct {
	*resolver
	out        *vector.Batch // a row for each that the resolver keeps
	bytes      int           // of its text and lists
	strategies []schema.Strategy
	readers    []column.Reader
}

// newMerger returns nil for a table that needs none.
func newMerger(r *resolver) *merger {
	u := r.def.Upsert
	if u == nil || u.Strategies == nil && len(r.order.columns) < 2 && u.OutOfOrderColumn < 0 {
		return nil
	}
	m := &merger{resolver: r, out: &vector.Batch{}, strategies: slices.Clone(u.Strategies), readers: make([]column.Reader, len(r.def.Columns))}
	for _, v := range r.rows.Columns {
		m.out.Columns = append(m.out.Columns, vector.New(v.Type))
	}
	if m.strategies == nil {
		m.strategies = slices.Repeat([]schema.Strategy{schema.ForceOverwrite}, len(r.def.Columns))
	}
	if u.Strategies != nil || len(r.order.columns) > 1 {
		for _, place := range r.order.columns {
			m.strategies[place] = schema.Overwrite
		}
	}
	for _, place := range r.def.Key {
		m.strategies[place] = schema.ForceOverwrite
	}
	return m
}

func (m *merger) full() bool { return m != nil && m.bytes >= mergedBytes }

// add appends row i, merged with the stored version of its key as far as the rules say. It reports false if it
// refused the row or failed.
func (m *merger) add(i int, v *Version, stored ref, wins, marker bool) (bool, error) {
	// A Debezium delete's values may be invented, so nothing carries over into or out of one.
	follows := wins && stored != 0 && !stored.isStreamDelete() && (!v.Event || !v.Delete)
	if follows && !v.Backfill {
		// Had the backfilled row come second it would have been lost, and the order must not matter.
		rows, row, err := m.locate(stored.place())
		if err != nil {
			return false, err
		}
		follows = !rows.isBackfill(row)
	}
	for place, out := range m.out.Columns {
		next := cell{m.rows.Columns[place], i}
		if place >= len(m.def.Columns) {
			next.appendTo(out)
			continue
		}
		c, strategy := &m.def.Columns[place], m.strategies[place]
		if place == m.def.Upsert.OutOfOrderColumn {
			out.AppendValue(vector.BoolValue(!wins))
			continue
		}
		// Of several comparison columns, a version sets one, and the others outlast even a delete.
		carries := len(m.order.columns) > 1 && slices.Contains(m.order.columns, place)
		if next.isNull() || carries && isMissing(c, next.Vector, i) {
			next = cell{}
		}
		var old cell
		if follows && (carries || !marker && !stored.isMarker()) && needsOld(strategy, next) {
			var err error
			if old, err = m.read(place, stored.place()); err != nil {
				return false, err
			}
		}
		if err := combine(out, c, strategy, old, next); err != nil {
			m.dropUnfinished()
			m.refuse(i, fmt.Errorf("column %q: %w", c.Name, err))
			return false, nil
		}
	}
	m.out.Rows++
	m.bytes = 0
	for _, out := range m.out.Columns {
		if m.bytes += len(out.Data); out.Elems != nil {
			m.bytes += out.Elems.Size()
		}
	}
	return true, nil
}

func (m *merger) dropUnfinished() {
	for _, out := range m.out.Columns {
		out.Truncate(m.out.Rows)
	}
}

// reaches reports whether row i's value in a comparison column is at least the stored one.
func (m *merger) reaches(i, place int, stored Place) (bool, error) {
	next := cell{m.rows.Columns[place], i}
	old, err := m.read(place, stored)
	return old.isNull() || !next.isNull() && next.compare(old) >= 0, err
}

// read returns a stored or merged value, or no cell if it is missing. It is lent until that column is read again.
func (m *merger) read(place int, at Place) (cell, error) {
	c, value := &m.def.Columns[place], cell{m.out.Columns[place], int(at.Row - m.next.Row)}
	if !m.isNew(at) {
		chunk, err := m.index.blocks[at.Block].block.Column(c)
		if err != nil {
			return cell{}, err
		}
		v, err := m.readers[place].Read(chunk, column.Run(int(at.Row), int(at.Row)+1))
		if err != nil {
			return cell{}, err
		}
		value.Vector, value.row = v.At(0)
	}
	if isMissing(c, value.Vector, value.row) {
		return cell{}, nil
	}
	return value, nil
}

// isMissing reports whether row i of a flat vector is null, or the default that stands for null in its column.
func isMissing(c *schema.Column, v *vector.Vector, i int) bool {
	switch class := v.Type.Class(); {
	case v.IsNull(i):
		return true
	case c.Nullable:
		return false
	case class == vector.IntClass:
		return v.Ints[i] == c.Default.Int
	case class == vector.FloatClass:
		return v.Floats[i] == c.Default.Float
	case class == vector.TextClass:
		return v.Text(i) == c.Default.Text
	}
	return vector.Compare(v, i, vector.Of(c.Type, c.Default), 0) == 0
}
