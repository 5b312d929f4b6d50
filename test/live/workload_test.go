package live

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/test/internal/stack"
)

// A source is a database under a seeded workload.
type source struct {
	*stack.Database
	schema  string // what Debezium puts before a table's name
	columns []column
	tables  []*table
	random  *rand.Rand
}

// A table remembers only which keys it has: the database is the judge of the values.
type table struct {
	name      string
	keys      int // ids are below this, so that they are used again
	changes   int // in a round
	truncated bool
	composite bool // the key is (id, region, lot)

	ids map[int]bool
}

const markID = -1 // of the row in items that says how far the workload has come

func newSource(db *stack.Database, schema string, columns []column, seed uint64) *source {
	return &source{Database: db, schema: schema, columns: slices.Clone(columns), random: rand.New(rand.NewPCG(seed, 0)), tables: []*table{
		{name: "items", keys: 200, changes: 120},
		{name: "drafts", keys: 120, changes: 60, truncated: true, composite: true},
		// Small enough for captures.
		{name: "samples", keys: 10, changes: 6},
		{name: "sketches", keys: 10, changes: 6, truncated: true},
	}}
}

func (tb *table) key() []column {
	if tb.composite {
		return []column{idColumn, regionColumn, lotColumn}
	}
	return []column{idColumn}
}

func (s *source) columnsOf(tb *table) []column { return append(tb.key(), s.columns...) }

func names(columns []column) (list []string) {
	for _, c := range columns {
		list = append(list, c.name)
	}
	return list
}

// create makes the tables, and fills them for the initial snapshot.
func (s *source) create(t *testing.T) {
	for _, tb := range s.tables {
		var definitions, storage []string
		for _, c := range s.columnsOf(tb) {
			definitions = append(definitions, c.name+" "+c.sqlType)
			if c.large { // uncompressed, or these values would fit in their rows
				storage = append(storage, fmt.Sprintf("ALTER TABLE %s ALTER %s SET STORAGE EXTERNAL", tb.name, c.name))
			}
		}
		execute(t, s.Database, fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s))", tb.name, strings.Join(definitions, ", "), strings.Join(names(tb.key()), ", ")))
		execute(t, s.Database, storage...)
		s.fill(t, tb)
	}
	execute(t, s.Database, fmt.Sprintf("INSERT INTO items (id, label) VALUES (%d, 'created')", markID))
}

func (s *source) fill(t *testing.T, tb *table) {
	tb.ids = map[int]bool{}
	for range tb.keys / 3 {
		execute(t, s.Database, s.insert(tb))
	}
}

// round changes every table, in transactions of several statements, and rolls one more back.
func (s *source) round(t *testing.T) {
	cycle := []func(*table) string{s.insert, s.update, s.changeKey, s.insert, s.updateMany, s.remove}
	for _, tb := range s.tables {
		for left := tb.changes; left > 0; {
			var statements []string
			for range min(left, 1+s.random.IntN(8)) {
				statements = append(statements, cycle[(tb.changes-left)%len(cycle)](tb))
				left--
			}
			s.transact(t, statements, true)
		}
		s.transact(t, []string{"UPDATE " + tb.name + " SET label = 'rolled back'"}, false)
	}
}

func (s *source) transact(t *testing.T, statements []string, commit bool) {
	tx, err := s.BeginTx(ctx, nil)
	check(t, err)
	defer func() { _ = tx.Rollback() }() // fails only after a commit
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			t.Fatalf("%.300s: %v", statement, err)
		}
	}
	if commit {
		check(t, tx.Commit())
	}
}

func (s *source) literal(c column) string {
	if !strings.Contains(c.sqlType, "NOT NULL") && s.random.IntN(6) == 0 {
		return "NULL"
	}
	return c.value(s.random)
}

func (s *source) usedID(tb *table) int {
	return slices.Sorted(maps.Keys(tb.ids))[s.random.IntN(len(tb.ids))]
}

// takeID returns an id that was free.
func (s *source) takeID(tb *table) int {
	for {
		if id := s.random.IntN(max(tb.keys, len(tb.ids)+3)); !tb.ids[id] {
			tb.ids[id] = true
			return id
		}
	}
}

func (s *source) insert(tb *table) string {
	values := []string{fmt.Sprint(s.takeID(tb))}
	for _, c := range s.columnsOf(tb)[1:] {
		values = append(values, s.literal(c))
	}
	return fmt.Sprintf("INSERT INTO %s VALUES (%s)", tb.name, strings.Join(values, ", "))
}

// assignments sets a few columns, and so leaves most large values unchanged.
func (s *source) assignments() string {
	var list []string
	for _, i := range s.random.Perm(len(s.columns))[:3] {
		list = append(list, s.columns[i].name+" = "+s.literal(s.columns[i]))
	}
	return strings.Join(list, ", ")
}

func (s *source) update(tb *table) string {
	return fmt.Sprintf("UPDATE %s SET %s WHERE id = %d", tb.name, s.assignments(), s.usedID(tb))
}

func (s *source) updateMany(tb *table) string {
	from := s.usedID(tb)
	return fmt.Sprintf("UPDATE %s SET %s WHERE id BETWEEN %d AND %d", tb.name, s.assignments(), from, from+3)
}

func (s *source) changeKey(tb *table) string {
	from, to := s.usedID(tb), s.takeID(tb)
	delete(tb.ids, from)
	return fmt.Sprintf("UPDATE %s SET id = %d, %s WHERE id = %d", tb.name, to, s.assignments(), from)
}

func (s *source) remove(tb *table) string {
	id := s.usedID(tb)
	delete(tb.ids, id)
	return fmt.Sprintf("DELETE FROM %s WHERE id = %d", tb.name, id)
}

func (s *source) truncate(t *testing.T) {
	for _, tb := range s.tables {
		if tb.truncated {
			execute(t, s.Database, "TRUNCATE TABLE "+tb.name)
			s.fill(t, tb)
		}
	}
}

const hugeSize = 3 << 20

// writeHugeRow adds a row of 3 MB under ids that rounds leave alone, and changes it without touching its large value.
func (s *source) writeHugeRow(t *testing.T) {
	execute(t, s.Database,
		fmt.Sprintf("INSERT INTO items (id, label, body) VALUES (-2, 'huge', %s)", quote(longText(s.random, hugeSize))),
		"UPDATE items SET quantity = 6 WHERE id = -2",
		"UPDATE items SET id = -3 WHERE id = -2")
}

func (s *source) addColumn(t *testing.T) {
	s.columns = append(s.columns, addedColumn)
	for _, tb := range s.tables {
		execute(t, s.Database, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", tb.name, addedColumn.name, addedColumn.sqlType))
	}
}

// mark makes a last change, whose arrival shows that a connector has got this far.
func (s *source) mark(t *testing.T, label string) {
	execute(t, s.Database, fmt.Sprintf("UPDATE items SET label = %s WHERE id = %d", quote(label), markID))
}
