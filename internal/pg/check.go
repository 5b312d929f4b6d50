package pg

import (
	"fmt"
	"slices"
)

// Check reports why a table cannot be mirrored by a role, and how to mend that.
func (t *Table) Check(role string) error {
	switch err := t.CheckChanges(); {
	case err != nil:
		return err
	case !t.Readable:
		return fmt.Errorf("%s cannot be read; run GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %[3]s", t.Name, Quote(t.Schema), Quote(role), t.SQL())
	case t.Filtered:
		return fmt.Errorf("%s has row-level security, which would hide rows; run ALTER ROLE %s BYPASSRLS", t.Name, Quote(role))
	}
	return nil
}

// CheckChanges reports why a slot would not send all of a table's changes with their keys. To publish one that has no
// identity would also make PostgreSQL refuse the application's updates.
func (t *Table) CheckChanges() error {
	switch {
	case t.Partition:
		return fmt.Errorf("%s is a partition; mirror the table that it belongs to", t.Name)
	case len(t.Key) == 0:
		return fmt.Errorf("%s has no primary key, or a deferrable one; add one, or name a unique index with ALTER TABLE %s REPLICA IDENTITY USING INDEX", t.Name, t.SQL())
	case len(t.KeyFields()) < len(t.Key):
		return fmt.Errorf("the key of %s has a generated column, which PostgreSQL does not send; name another unique index with ALTER TABLE %s REPLICA IDENTITY USING INDEX", t.Name, t.SQL())
	}
	for _, leaf := range t.Leaves {
		switch {
		case !leaf.Logged:
			return fmt.Errorf("%s is unlogged or foreign, so its changes are in no log; run ALTER TABLE %s SET LOGGED", leaf.Name, leaf.SQL())
		case leaf.Identity == "n":
			return fmt.Errorf("%s has no replica identity; run ALTER TABLE %s REPLICA IDENTITY DEFAULT", leaf.Name, leaf.SQL())
		case leaf.Identity != "f" && slices.ContainsFunc(t.Key, func(name string) bool { return !slices.Contains(leaf.Key, name) }):
			return fmt.Errorf("the partition %s lacks the replica identity of its table; run ALTER TABLE %s REPLICA IDENTITY FULL", leaf.Name, leaf.SQL())
		}
	}
	return nil
}
