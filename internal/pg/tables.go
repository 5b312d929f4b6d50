package pg

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Name is a table's, as the catalog spells it.
type Name struct{ Schema, Table string }

func (n Name) String() string { return n.Schema + "." + n.Table }

// SQL returns the name quoted.
func (n Name) SQL() string { return Quote(n.Schema) + "." + Quote(n.Table) }

// A Table is a source table at one moment.
type Table struct {
	Name
	OID         uint32
	Partitioned bool
	Partition   bool     // of another table
	Columns     []Column // in order, without those that are generated, which a slot does not send
	Generated   []string
	Key         []string // the names of the columns by which a slot identifies a row
	Leaves      []Leaf   // where its rows are: its partitions, or itself

	Readable, Owned, Filtered bool // for this role; Filtered is by row-level security
}

// A Column is one of a Table's.
type Column struct {
	Name       string
	Field      string `json:"-"` // its name in Gamay
	Type       Type   `json:"-"`
	Number     int16
	TypeOID    uint32
	Dimensions int    // as declared, which binds no value
	Version    string // changes when the column is altered
	Backfilled bool   // rows from before it was added read a default
}

// ColumnType returns the type of the column that is made for it.
func (c *Column) ColumnType() vector.Type {
	if c.Dimensions > 1 {
		return vector.JSON
	}
	return c.Type.Column()
}

// A Leaf is a table that stores rows.
type Leaf struct {
	Name
	OID      uint32
	File     uint32 // as the transaction's snapshot has it; it changes with each rewrite
	Replaced bool   // a later transaction has given it another
	Attached bool   // it was a table of its own before
	Bond     string // changes when it, or a partition above it, is attached again
	Logged   bool
	Identity string   // pg_class.relreplident
	Key      []string // the columns of that identity
}

// keyQuery selects the columns by which the log identifies a row of a table in pg_class.
func keyQuery(table string) string {
	return `(SELECT json_agg(a.attname ORDER BY k.place)
		FROM pg_index i, unnest(i.indkey::int2[]) WITH ORDINALITY k(attnum, place), pg_attribute a
		WHERE i.indrelid = ` + table + `.oid AND i.indimmediate AND k.place <= i.indnkeyatts AND a.attrelid = i.indrelid AND a.attnum = k.attnum
			AND CASE ` + table + `.relreplident WHEN 'i' THEN i.indisreplident ELSE i.indisprimary END)`
}

// A partition that was created as one has a column from the very command that made its system columns. Attaching
// writes all columns again. Nothing here takes a lock, so a migration holds nothing up.
var tablesQuery = `
SELECT n.nspname AS schema, c.relname AS table, c.oid::int8, c.relkind = 'p' AS partitioned, c.relispartition AS partition,
	pg_has_role(c.relowner, 'USAGE') AS owned, row_security_active(c.oid) AS filtered,
	has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE') AS readable, tree.leaves,
	(SELECT json_agg(json_build_object('name', attname, 'number', attnum, 'typeOID', atttypid::int8, 'dimensions', attndims,
			'version', xmin::text, 'backfilled', coalesce(attname = ANY (tree.backfilled), false)) ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '') AS columns,
	(SELECT json_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped AND attgenerated <> '') AS generated,
	` + keyQuery("c") + ` AS key
FROM json_to_recordset($1::json) AS wanted("Schema" text, "Table" text)
JOIN pg_namespace n ON n.nspname = wanted."Schema"
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted."Table" AND c.relkind IN ('r', 'p'),
LATERAL (
	WITH RECURSIVE below(oid, bond) AS (
		SELECT c.oid, '' UNION SELECT inhrelid, bond || '/' || pg_inherits.xmin FROM pg_inherits JOIN below ON inhparent = below.oid WHERE c.relkind = 'p')
	SELECT json_agg(json_build_object('schema', s.nspname, 'table', l.relname, 'oid', l.oid::int8, 'file', l.relfilenode::int8,
			'replaced', coalesce(pg_relation_filenode(l.oid), 0) <> l.relfilenode, 'identity', l.relreplident::text,
			'logged', l.relkind = 'r' AND l.relpersistence = 'p', 'bond', bond, 'key', ` + keyQuery("l") + `,
			'attached', l.relispartition AND NOT EXISTS (
				SELECT FROM pg_attribute a JOIN pg_attribute ctid ON ctid.attrelid = a.attrelid AND ctid.attnum = -1
				WHERE a.attrelid = l.oid AND a.attnum > 0 AND a.xmin = ctid.xmin AND a.cmin = ctid.cmin)) ORDER BY l.oid) AS leaves,
		(SELECT array_agg(attname) FROM below JOIN pg_attribute ON attrelid = below.oid WHERE atthasmissing) AS backfilled
	FROM below JOIN pg_class l USING (oid) JOIN pg_namespace s ON s.oid = l.relnamespace WHERE l.relkind <> 'p') tree`

// Describe returns those of the named tables that exist.
func (c *Conn) Describe(ctx context.Context, names ...Name) (map[Name]*Table, error) {
	list, err := json.Marshal(append([]Name{}, names...))
	if err != nil {
		return nil, err
	}
	rows, err := Select[*Table](ctx, c, tablesQuery, string(list))
	if err != nil {
		return nil, fmt.Errorf("read PostgreSQL's catalog: %w", err)
	}
	var oids []uint32
	for _, t := range rows {
		for _, column := range t.Columns {
			oids = append(oids, column.TypeOID)
		}
	}
	types, err := c.Types(ctx, oids)
	tables := map[Name]*Table{}
	for _, t := range rows {
		tables[t.Name] = t
		Complete(t.Columns, types)
	}
	return tables, err
}

// Complete gives a table's columns their types and fields.
//
// A field is the column's name, with _ for each character that a name cannot have. If an earlier column has that
// field, in any letter case, it gets a number.
func Complete(columns []Column, types map[uint32]Type) {
	taken := map[string]bool{}
	for i := range columns {
		c := &columns[i]
		base := strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || !unicode.IsGraphic(r) {
				return '_'
			}
			return r
		}, c.Name)
		if strings.HasPrefix(base, "$") || strings.HasPrefix(base, "__key") || strings.HasPrefix(base, "__metadata$") {
			base = "c" + base // such names stand for parts of a segment or a record
		}
		c.Field, c.Type = base, types[c.TypeOID]
		for n := 2; taken[strings.ToLower(c.Field)]; n++ {
			c.Field = base + "_" + strconv.Itoa(n)
		}
		taken[strings.ToLower(c.Field)] = true
	}
}

// Tables lists the tables that are not PostgreSQL's own, in order, and without partitions.
func (c *Conn) Tables(ctx context.Context) ([]Name, error) {
	return Select[Name](ctx, c, `
		SELECT nspname AS schema, relname AS table FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND nspname !~ '^pg_' AND nspname <> 'information_schema' AND NOT relispartition
		ORDER BY 1, 2`)
}

// KeyFields returns the key as Gamay names its columns.
func (t *Table) KeyFields() (fields []string) {
	for _, name := range t.Key {
		if at := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); at >= 0 {
			fields = append(fields, t.Columns[at].Field)
		}
	}
	return fields
}

// From returns the table as a query names it to get the rows that a slot sends: without those of inheriting tables.
func (t *Table) From() string {
	if t.Partitioned {
		return t.SQL()
	}
	return "ONLY " + t.SQL()
}
