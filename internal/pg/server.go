package pg

import (
	"context"
	"fmt"
	"strconv"
)

// oldestVersion is the first that can read a range of a table's pages.
const oldestVersion = 14

// A Server is a database's settings, as one role finds them.
type Server struct {
	Version                int
	Database, Role         string
	WALLevel               string
	Standby                bool
	Replicates, MayPublish bool
	FreeSlots, FreeSenders int
	WALLimited             bool // by max_slot_wal_keep_size
}

// Server reads the settings. Amazon's RDS grants replication through a role.
func (c *Conn) Server(ctx context.Context) (Server, error) {
	rows, err := Select[Server](ctx, c, `
		SELECT current_setting('server_version_num')::int / 10000 AS version, current_database() AS database, current_user AS role,
			current_setting('wal_level') AS wallevel, pg_is_in_recovery() AS standby,
			rolreplication OR rolsuper OR EXISTS (SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'USAGE')) AS replicates,
			has_database_privilege(current_database(), 'CREATE') AS maypublish,
			current_setting('max_replication_slots')::int - (SELECT count(*) FROM pg_replication_slots) AS freeslots,
			current_setting('max_wal_senders')::int - (SELECT count(*) FROM pg_stat_replication) AS freesenders,
			current_setting('max_slot_wal_keep_size', true) <> '-1' AS wallimited
		FROM pg_roles WHERE rolname = current_user`)
	if err != nil {
		return Server{}, err
	}
	return rows[0], nil
}

// Problems returns what keeps the role from making and reading one more slot, each with its remedy.
func (s Server) Problems() (problems []string) {
	lacks := func(lacking bool, format string, args ...any) {
		if lacking {
			problems = append(problems, fmt.Sprintf(format, args...))
		}
	}
	lacks(s.Version < oldestVersion, "this is PostgreSQL %d; upgrade to %d or later", s.Version, oldestVersion)
	lacks(s.Standby, "this server is a standby; name the primary")
	lacks(s.WALLevel != "logical", "wal_level is %s; run ALTER SYSTEM SET wal_level = logical, and restart PostgreSQL", s.WALLevel)
	lacks(!s.Replicates, "the role %s may not replicate; run ALTER ROLE %s REPLICATION", s.Role, Quote(s.Role))
	lacks(s.FreeSlots < 1, "no replication slot is free; drop one of pg_replication_slots that is unused, or raise max_replication_slots and restart PostgreSQL")
	lacks(s.FreeSenders < 1, "no WAL sender is free; raise max_wal_senders, and restart PostgreSQL")
	return problems
}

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

// CheckPublish reports why the role cannot put a table into a publication of its own.
func (s Server) CheckPublish(t *Table) error {
	const otherwise = ", or have the owner create a publication and name that"
	switch {
	case !s.MayPublish:
		return fmt.Errorf("the role %s may not create a publication; run GRANT CREATE ON DATABASE %s TO %s"+otherwise, s.Role, Quote(s.Database), Quote(s.Role))
	case !t.Owned:
		return fmt.Errorf("only the owner of %s may publish it; grant the owning role to %s"+otherwise, t.Name, Quote(s.Role))
	}
	return nil
}

// LogEnd returns a place in the log that is after every commit so far, and that a slot reaches without more traffic.
// If some of the log is not flushed, it commits an empty message to flush it.
func (c *Conn) LogEnd(ctx context.Context) (end uint64, err error) {
	err = c.Each(ctx, `
		SELECT (CASE WHEN pg_current_wal_flush_lsn() >= inserted THEN inserted ELSE pg_logical_emit_message(true, 'gamay', '') END) - '0/0'
		FROM pg_current_wal_insert_lsn() inserted`, nil, func(row [][]byte) (err error) {
		end, err = strconv.ParseUint(string(row[0]), 10, 64)
		return err
	})
	return end, err
}
