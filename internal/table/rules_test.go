package table

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// A model is what a table must hold: the rules of docs/upserts.md, written out plainly, a row at a time.
type model struct {
	latest     map[string]modelRow
	truncated  map[string]modelRow // the keys that a truncate took, and that have not come back
	floor      *upsert.Position
	cursors    map[int32]Cursor
	rejections []Rejection
	unresolved int64
}

type modelRow struct {
	upsert.Version
	values  []vector.Value
	deleted bool
}

// modelOf returns the model before each step, and after the last.
func modelOf(steps []step) []model {
	all := []model{{latest: map[string]modelRow{}, truncated: map[string]modelRow{}, cursors: map[int32]Cursor{}}}
	for _, s := range steps {
		m, b := all[len(all)-1], s.batch
		m.latest, m.truncated, m.cursors = maps.Clone(m.latest), maps.Clone(m.truncated), maps.Clone(m.cursors)
		m.rejections, m.unresolved = slices.Concat(m.rejections, b.Rejections), m.unresolved+b.Unresolved
		for key, row := range m.latest {
			m.latest[key] = row.stampedBy(s)
		}
		for i := range b.Columns[0].Len() {
			row := rowOf(b.Columns, i)
			if u := s.def.Upsert; u != nil {
				row.Version = b.Versions[i]
				row.deleted = row.Delete || u.DeleteColumn >= 0 && !row.values[goneColumn].Null && row.values[goneColumn].Int == 1
			}
			m.write(s.def, row)
		}
		if b.Truncate != nil && s.def.Upsert != nil {
			m.truncate(*b.Truncate)
		}
		for _, c := range b.Cursors {
			m.cursors[c.Partition] = c
		}
		all = append(all, m)
	}
	return all
}

func before(p, q upsert.Position) bool {
	order := func(p upsert.Position) []uint64 { return []uint64{uint64(p.Epoch), uint64(p.Phase), p.High, p.Low} }
	return p.Known && q.Known && slices.Compare(order(p), order(q)) < 0
}

func (m *model) truncate(at upsert.Position) {
	if m.floor != nil && m.floor.Known && at.Known && !before(*m.floor, at) {
		return
	}
	if m.floor == nil || at.Known {
		m.floor = &at
	}
	for key, row := range m.latest {
		if !at.Known || !row.Position.Known || before(row.Position, at) {
			m.truncated[key] = row
			delete(m.latest, key)
		}
	}
}

func (m *model) write(def *schema.Definition, row modelRow) {
	key := fmt.Sprint(len(m.latest))
	if isKeyed(def) {
		key = ""
		for _, place := range def.Key {
			key += row.values[place].String() + "|"
		}
	}
	rejection := Rejection{Partition: int32(row.Origin) - 1, Offset: row.Offset}
	if m.floor != nil && row.Backfill {
		m.rejections = append(m.rejections, rejection)
		return
	} else if m.floor != nil && !row.Unfloored && before(row.Position, *m.floor) {
		return
	}
	if old, ok := m.latest[key]; ok && (def.Dedup || !row.replaces(def, old)) {
		return
	} else if ok && !row.merge(def, old) {
		m.rejections = append(m.rejections, rejection)
		return
	}
	if def.Upsert != nil && def.Upsert.OutOfOrderColumn >= 0 {
		row.values[lateColumn] = vector.BoolValue(false)
	}
	m.latest[key] = row
	delete(m.truncated, key)
}

func rowOf(columns []*vector.Vector, i int) (row modelRow) {
	for _, v := range columns {
		row.values = append(row.values, v.Value(i))
	}
	return row
}

func (m modelRow) key(def *schema.Definition) (keys []*vector.Vector) {
	for _, place := range def.Key {
		keys = append(keys, vector.Of(def.Columns[place].Type, m.values[place]))
	}
	return keys
}

// value is null for a column that the row predates.
func (m modelRow) value(place int) vector.Value {
	if place < len(m.values) {
		return m.values[place]
	}
	return vector.Value{Null: true}
}

func (m modelRow) stampedBy(s step) modelRow {
	if !m.deleted {
		m.values = slices.Clone(m.values)
		m.values[stampColumn] = s.stamped(m.values[serialColumn].Int, m.values[stampColumn])
	}
	return m
}

func (m modelRow) text(def *schema.Definition) string {
	var cells []string
	for place, c := range def.Columns {
		x := m.value(place)
		if x.Null && !c.Nullable {
			x = c.Default
		}
		cells = append(cells, string(vector.Of(c.Type, x).FormatJSON(nil, 0)))
	}
	return strings.Join(cells, " ")
}

func (m modelRow) isStreamDelete() bool { return m.Event && m.Delete }

func (m modelRow) replaces(def *schema.Definition, old modelRow) bool {
	if m.Tombstone && old.deleted && m.Origin == old.Origin {
		return false
	}
	rank := rankColumn
	if len(def.Upsert.ComparisonColumns) > 1 && m.values[rankColumn].Null {
		rank = secondRankColumn
	}
	a, b := m.values[rank], old.values[rank]
	byStream, byRank := m.Origin == old.Origin || !before(m.Position, old.Position), b.Null || !a.Null && a.Compare(b) >= 0
	switch {
	case m.Backfill != old.Backfill:
		return old.Backfill
	case m.isStreamDelete(), old.isStreamDelete():
		return byStream
	case len(def.Upsert.ComparisonColumns) > 0:
		return byRank
	case m.Event:
		return byStream
	case def.TimeColumn >= 0:
		return byRank
	}
	return true
}

// merge gives a winning row what it inherits, and reports false if a sum overflows.
func (m *modelRow) merge(def *schema.Definition, old modelRow) bool {
	u := def.Upsert
	if m.isStreamDelete() || old.isStreamDelete() || old.Backfill && !m.Backfill {
		return true
	}
	merged := make([]vector.Value, len(def.Columns))
	for place := range merged {
		strategy := schema.ForceOverwrite
		if len(u.ComparisonColumns) > 1 && slices.Contains(u.ComparisonColumns, place) {
			strategy = schema.Overwrite
		} else if u.Strategies != nil && !m.deleted && !old.deleted {
			strategy = u.Strategies[place]
		}
		merged[place] = mergeValues(strategy, old.value(place), m.value(place))
	}
	m.values = merged
	return merged[countColumn].Int <= math.MaxInt32
}

func mergeValues(strategy schema.Strategy, old, next vector.Value) vector.Value {
	switch {
	case strategy == schema.ForceOverwrite, old.Null:
		return next
	case next.Null, strategy == schema.Ignore:
		return old
	}
	switch strategy {
	case schema.Increment:
		next.Int += old.Int
	case schema.Max:
		next.Int = max(next.Int, old.Int)
	case schema.Min:
		next.Int = min(next.Int, old.Int)
	case schema.Append:
		next.Elems = slices.Concat(old.Elems, next.Elems)
	case schema.Union:
		all := slices.SortedFunc(slices.Values(slices.Concat(old.Elems, next.Elems)), vector.Value.Compare)
		next.Elems = slices.CompactFunc(all, func(a, b vector.Value) bool { return a.Compare(b) == 0 })
	}
	return next
}
