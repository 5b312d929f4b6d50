package differential

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// A field is a column that every table has.
type field struct {
	name, gamayType, duckType string
	kind                      kind
	unique                    bool // never null, and a function of the row's id
	selective                 bool // few rows share a value, so an equality keeps a join small
}

var fields = []field{
	{"id", "LONG", "BIGINT", integer, true, true},
	{"code", "STRING", "VARCHAR", text, true, true},
	{"seen", "TIMESTAMP", "TIMESTAMP", timestamp, true, true},
	{"k", "INT", "INTEGER", integer, false, true},    // mostly some row's id
	{"w", "LONG", "BIGINT", integer, false, true},    // sparse, and wider than 32 bits
	{"link", "STRING", "VARCHAR", text, false, true}, // mostly some row's code
	{"i", "INT", "INTEGER", integer, false, false},
	{"l", "LONG", "BIGINT", integer, false, false},
	{"f", "FLOAT", "FLOAT", floating, false, false},
	{"d", "DOUBLE", "DOUBLE", floating, false, false},
	{"m", "BIG_DECIMAL", "DECIMAL(18, 2)", decimal, false, false},
	{"s", "STRING", "VARCHAR", text, false, false},
	{"b", "BOOLEAN", "BOOLEAN", boolean, false, false},
	{"ts", "TIMESTAMP", "TIMESTAMP", timestamp, false, false},
	{"y", "BYTES", "BLOB", binary, false, false},
	{"u", "UUID", "UUID", uuid, false, false},
	{"nums", "INT", "INTEGER[]", integers, false, false},
	{"tags", "STRING", "VARCHAR[]", texts, false, false},
	{"doc", "JSON", "VARCHAR", document, false, false},
}

// A row holds, by field, nil, a string or a list of strings.
type row map[string]any

const deleteColumn = "gone"

// A table is the pushes that Gamay gets, and the rows that they leave.
type table struct {
	name       string
	primaryKey []string // nil: rows are only appended
	nullShare  map[string]int
	pushes     []push
	rows       []row
}

type push struct {
	rows []row
	seal bool
}

// newTables returns tables from empty to larger than any batch.
func newTables(r random) []*table {
	var tables []*table
	sizes := []int{0, 1, r.between(3, 6), r.between(7, 12), r.between(12, 20), r.between(20, 50), r.between(100, 400),
		r.between(1000, 2500), r.between(4500, 9000)}
	for i, size := range sizes {
		t := &table{name: fmt.Sprint("t", i), nullShare: map[string]int{}}
		t.primaryKey = pick(r, nil, nil, []string{"id"}, []string{"id"}, []string{"id"}, []string{"code"}, []string{"id", "code"})
		for _, f := range fields {
			if !f.unique {
				t.nullShare[f.name] = pick(r, 0, 0, 0, 0, 0, 0, 0, 10, 10, 10, 10, 10, 10, 20, 20, 20, 20, 50, 50, 100)
			}
		}
		t.fill(r, size)
		tables = append(tables, t)
	}
	return tables
}

// fill makes a history that ends with size rows. That of an upsert table has overwritten, deleted and revived keys.
func (t *table) fill(r random, size int) {
	ids := r.Perm(size + size/4 + 2)
	var history []row
	if t.primaryKey != nil {
		for range size/2 + 2 {
			old := t.newRow(r, pick(r, ids...), size)
			old[deleteColumn] = r.chance(20)
			history = append(history, old)
		}
	}
	if r.chance(50) {
		slices.Sort(ids[:size]) // then segments hold separate ranges, and can be skipped
	}
	for _, id := range ids[:size] {
		t.rows = append(t.rows, t.newRow(r, id, size))
	}
	history = append(history, t.rows...)
	if t.primaryKey != nil {
		for _, id := range ids[size:] {
			gone := t.newRow(r, id, size)
			gone[deleteColumn] = true
			history = append(history, gone)
		}
	}
	for rows := range slices.Chunk(history, len(history)/r.between(1, 4)+1) {
		t.pushes = append(t.pushes, push{rows, r.chance(65)})
	}
}

func (t *table) newRow(r random, id, size int) row {
	fresh := row{
		"id": strconv.Itoa(id), "code": fmt.Sprint("c", id), "seen": firstMoment.Add(time.Duration(id) * 6 * time.Hour).Format(timeLayout),
	}
	for _, f := range fields {
		if !f.unique && !r.chance(t.nullShare[f.name]) {
			fresh[f.name] = r.cell(f, size)
		}
	}
	return fresh
}

func (r random) cell(f field, tableSize int) any {
	someID := r.IntN(tableSize + 2)
	switch {
	case f.name == "k":
		return strconv.Itoa(someID)
	case f.name == "w":
		return strconv.Itoa((someID-3)*1_000_003 + someID%2<<33)
	case f.name == "link":
		return fmt.Sprint("c", someID)
	case f.kind == document:
		return fmt.Sprintf(pick(r, `{"n": %s, "o": {"s": %q}}`, `{"o": {"n": %s, "s": %q}}`, `{"n": %s, "s": %q}`), r.value(integer), r.value(text))
	case f.kind == integers || f.kind == texts:
		list := make([]string, r.between(1, 3))
		for i := range list {
			list[i] = r.value(elementKinds[f.kind])
		}
		return list
	}
	return r.value(f.kind)
}

var elementKinds = map[kind]kind{integers: integer, texts: text}
