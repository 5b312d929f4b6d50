package pg

import (
	"context"
	"fmt"
)

// A Publication is the tables whose changes a slot sends.
type Publication struct {
	Name     string
	Complete bool // it has every kind of change
	ViaRoot  bool // it sends a partition's changes as its table's
	Tables   []Published
}

// A Published table is one of a Publication's.
type Published struct {
	Name
	OID      uint32
	Entry    uint32 // changes if the table is taken out and put back, and so has missed changes
	Narrowed bool   // by a row filter or a list of columns
}

// Publication returns nil if there is none of that name. The columns that to_jsonb reads came with PostgreSQL 15.
func (c *Conn) Publication(ctx context.Context, name string) (*Publication, error) {
	rows, err := Select[*Publication](ctx, c, `
		SELECT pubname AS name, pubinsert AND pubupdate AND pubdelete AND pubtruncate AS complete, pubviaroot AS viaroot,
			(SELECT json_agg(json_build_object('schema', nspname, 'table', relname, 'oid', c.oid::int8, 'entry', coalesce(r.oid, p.oid)::int8,
					'narrowed', coalesce(to_jsonb(r)->>'prqual', to_jsonb(r)->>'prattrs') IS NOT NULL))
				FROM (SELECT relid FROM pg_get_publication_tables(pubname::text) UNION SELECT prrelid FROM pg_publication_rel WHERE prpubid = p.oid) t
				JOIN pg_class c ON c.oid = relid JOIN pg_namespace n ON n.oid = relnamespace
				LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = c.oid) AS tables
		FROM pg_publication p WHERE pubname = $1`, name)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// Find returns a table's entry, or a zero one. p may be nil.
func (p *Publication) Find(oid uint32) Published {
	if p != nil {
		for _, t := range p.Tables {
			if t.OID == oid {
				return t
			}
		}
	}
	return Published{}
}

// Check reports why the publication would not send all of a table's changes.
func (p *Publication) Check(t *Table) error {
	switch entry, alter := p.Find(t.OID), "ALTER PUBLICATION "+Quote(p.Name); {
	case !p.Complete:
		return fmt.Errorf("publication %s leaves some changes out; run %s SET (publish = 'insert, update, delete, truncate')", p.Name, alter)
	case t.Partitioned && !p.ViaRoot:
		return fmt.Errorf("publication %s sends the partitions of %s apart; run %s SET (publish_via_partition_root = true)", p.Name, t.Name, alter)
	case entry.OID == 0:
		return fmt.Errorf("%s is not in publication %s; run %s ADD TABLE %s", t.Name, p.Name, alter, t.From())
	case entry.Narrowed:
		return fmt.Errorf("publication %s has a row filter or a list of columns for %s; publish all of it", p.Name, t.Name)
	}
	return nil
}
