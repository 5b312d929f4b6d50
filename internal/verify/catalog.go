package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
)

// oldestVersion is the first in which extract is exact.
const oldestVersion = 14

// An origin is the source table.
type origin struct {
	*pg.Table
	types   map[int16]sourceType // by column number
	uniques [][]int16            // the columns of each index that gives all rows a key, the primary one first
	standby bool
}

// A sourceType is what a column holds, below any domains and arrays.
type sourceType struct {
	Number    int16
	Name      string // in pg_type; "enum" for all of those
	Declared  string // the column's own, as people write it
	Cast      string // as SQL names it, without a length
	Extension string // the schema of a type that is not built in and brings its own operators
	Array     bool
	Bytewise  bool // as text, it is ordered as Gamay orders text
}

// A partition counts, since Debezium gives each its own topic.
const namesQuery = `SELECT schemaname AS schema, tablename AS table FROM pg_tables WHERE schemaname !~ '^pg_' AND schemaname <> 'information_schema' ORDER BY 1, 2`

const typesQuery = `
WITH RECURSIVE below(attnum, oid, is_array) AS (
	SELECT attnum, atttypid, false FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT attnum, CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END, is_array OR typtype <> 'd'
	FROM below JOIN pg_type USING (oid) WHERE typtype = 'd' OR typoutput = 'array_out'::regproc)
SELECT b.attnum AS number, CASE WHEN typtype = 'e' THEN 'enum' WHEN typtype = 'b' THEN typname ELSE '' END AS name, is_array AS array,
	format_type(atttypid, atttypmod) AS declared, format_type(t.oid, -1) AS cast,
	CASE WHEN typtype = 'b' AND nspname <> 'pg_catalog' THEN nspname ELSE '' END AS extension,
	current_setting('server_encoding') = 'UTF8' AND coalesce(CASE WHEN collname = 'default'
		THEN datcollate IN ('C', 'POSIX') AND coalesce(to_jsonb(d)->>'datlocprovider', 'c') = 'c'
		ELSE collprovider = 'c' AND collcollate IN ('C', 'POSIX') END, false) AS bytewise
FROM below b JOIN pg_type t USING (oid) JOIN pg_namespace n ON n.oid = typnamespace
JOIN pg_attribute a ON attrelid = $1::oid AND a.attnum = b.attnum LEFT JOIN pg_collation c ON c.oid = attcollation
JOIN pg_database d ON datname = current_database()
WHERE typtype <> 'd' AND typoutput <> 'array_out'::regproc`

const uniquesQuery = `
SELECT array_agg(k.attnum ORDER BY place) AS columns
FROM pg_index, unnest(indkey::int2[]) WITH ORDINALITY k(attnum, place) LEFT JOIN pg_attribute a ON attrelid = $1::oid AND a.attnum = k.attnum
WHERE indrelid = $1::oid AND indisunique AND indisvalid AND indpred IS NULL AND place <= indnkeyatts
GROUP BY indexrelid, indisprimary HAVING bool_and(coalesce(attnotnull, false)) ORDER BY indisprimary DESC, indexrelid`

func describe(ctx context.Context, connections *pool, def *schema.Definition, named string) (*origin, error) {
	var server pg.Server
	var names []pg.Name
	if err := connections.use(ctx, func(conn *pg.Conn) (err error) {
		if server, err = conn.Server(ctx); err == nil {
			names, err = pg.Select[pg.Name](ctx, conn, namesQuery)
		}
		return err
	}); err != nil {
		return nil, err
	}
	if server.Version < oldestVersion {
		return nil, fmt.Errorf("the source is PostgreSQL %d, and verifying needs %d or later", server.Version, oldestVersion)
	}
	name, err := findSource(def, named, names)
	if err != nil {
		return nil, fmt.Errorf("in the database %s, %w", server.Database, err)
	}
	o := &origin{standby: server.Standby, types: map[int16]sourceType{}}
	if err := connections.use(ctx, func(conn *pg.Conn) error { return o.read(ctx, conn, name) }); err != nil {
		return nil, err
	}
	connections.close()
	for _, number := range slices.Concat(o.uniques...) {
		if extension := o.types[number].Extension; extension != "" {
			connections.schemas = append(connections.schemas, extension)
		}
	}
	return o, nil
}

func (o *origin) read(ctx context.Context, conn *pg.Conn, name pg.Name) error {
	tables, err := conn.Describe(ctx, name)
	if err != nil {
		return err
	}
	if o.Table = tables[name]; o.Table == nil {
		return fmt.Errorf("%s has just been dropped", name)
	}
	types, err := pg.Select[sourceType](ctx, conn, typesQuery, fmt.Sprint(o.OID))
	if err != nil {
		return err
	}
	for _, t := range types {
		o.types[t.Number] = t
	}
	uniques, err := pg.Select[struct{ Columns []int16 }](ctx, conn, uniquesQuery, fmt.Sprint(o.OID))
	for _, index := range uniques {
		o.uniques = append(o.uniques, index.Columns)
	}
	return err
}

// findSource goes by the name that was given, else by the config: a mirror's table, or the end of a topic's name,
// or the table's own.
func findSource(def *schema.Definition, named string, names []pg.Name) (pg.Name, error) {
	guesses := []string{def.Name[strings.LastIndex(def.Name, ".")+1:]}
	switch {
	case named != "":
		guesses = []string{named}
	case def.Postgres != nil:
		guesses = []string{def.Postgres.Schema + "." + def.Postgres.Table}
	case def.Stream != nil:
		parts := strings.Split(def.Stream.Topic, ".")
		if last := len(parts) - 1; last >= 2 { // a table of another schema is no substitute
			guesses = []string{parts[last-1] + "." + parts[last]}
		} else {
			guesses = slices.Compact([]string{parts[last], guesses[0]})
		}
	}
	for _, guess := range guesses {
		switch found := slices.DeleteFunc(slices.Clone(names), func(n pg.Name) bool { return n.String() != guess && n.Table != guess }); len(found) {
		case 0:
		case 1:
			return found[0], nil
		default:
			return pg.Name{}, fmt.Errorf("both %s and %s could be the source; name one with --source-table", found[0], found[1])
		}
	}
	return pg.Name{}, fmt.Errorf("there is no table %s; name the source with --source-table SCHEMA.TABLE", strings.Join(guesses, " or "))
}

// column returns the column that a field of a message comes from, or nil. Letter case counts only if it has to.
func (o *origin) column(field string) *pg.Column {
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if at := slices.IndexFunc(o.Columns, func(c pg.Column) bool { return equal(c.Field, field) || equal(c.Name, field) }); at >= 0 {
			return &o.Columns[at]
		}
	}
	return nil
}
