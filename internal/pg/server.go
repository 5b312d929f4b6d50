package pg

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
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
	AnyStandby             bool // counts as a synchronous one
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
			current_setting('max_slot_wal_keep_size', true) <> '-1' AS wallimited,
			current_setting('synchronous_standby_names') LIKE '%*%' AS anystandby
		FROM pg_roles WHERE rolname = current_user`)
	if err != nil {
		return Server{}, err
	}
	return rows[0], nil
}

// Check reports all that keeps the role from making and reading one more slot, each with its remedy.
func (s Server) Check() error {
	var problems []string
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
	if problems == nil {
		return nil
	}
	return errors.New(strings.Join(problems, ". Also, "))
}

// Warnings returns how a slot could harm the database.
func (s Server) Warnings() (warnings []string) {
	if !s.WALLimited {
		warnings = append(warnings, "max_slot_wal_keep_size is not set, so while Gamay is down PostgreSQL keeps its log without limit")
	}
	if s.AnyStandby {
		warnings = append(warnings, "synchronous_standby_names has a *, so commits may wait seconds for Gamay as if it were a standby; list the standbys by name")
	}
	return warnings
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
