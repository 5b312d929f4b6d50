package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const recreate = "delete the table and create it again"

// CheckUpdate reports why s cannot replace old. Columns may be added, and with force dropped. A column's type and
// the primary key never change, because stored rows could not be read or matched any more.
func (s *Schema) CheckUpdate(old *Schema, force bool) error {
	const remedy = "a change needs force=true, and no table on the schema"
	for _, was := range old.fields {
		switch place, kept := s.places[was.Name]; {
		case !kept && !force:
			return fmt.Errorf("column %q is missing; dropping a column needs force=true", was.Name)
		case kept && s.fields[place].Type != was.Type:
			now := s.fields[place]
			return fmt.Errorf("%s: column %q is %s and cannot become %s; %s", now.path, now.Name, was.Type, now.Type, remedy)
		}
	}
	if len(old.key) > 0 && !slices.Equal(old.key, s.key) {
		return fmt.Errorf("primaryKeyColumns: the key is %q and cannot become %q; %s", old.key, s.key, remedy)
	}
	return nil
}

// CheckUpdate reports why t cannot replace old: what decided among the stored rows never changes.
func (t *Table) CheckUpdate(old *Table) error {
	changed := func(key, was, now string) error {
		if was == now {
			return nil
		}
		return fmt.Errorf("%s: cannot change from %q to %q in an existing table; %s", key, was, now, recreate)
	}
	now, was := &t.upsert, &old.upsert
	err := cmp.Or(
		changed("upsertConfig.mode", was.mode, now.mode),
		changed("upsertConfig.comparisonColumns", strings.Join(namesOf(was.comparisonColumns), ", "), strings.Join(namesOf(now.comparisonColumns), ", ")),
		changed("upsertConfig.deleteRecordColumn", was.deleteColumn.name, now.deleteColumn.name),
		changed("upsertConfig.outOfOrderRecordColumn", was.outOfOrderColumn.name, now.outOfOrderColumn.name),
		changed("upsertConfig.dropOutOfOrderRecord", strconv.FormatBool(was.dropOutOfOrder), strconv.FormatBool(now.dropOutOfOrder)),
		changed(postgresKey, old.source, t.source),
		changed("dedupConfig.dedupEnabled", strconv.FormatBool(old.dedup), strconv.FormatBool(t.dedup)),
	)
	if now.isOn() && len(now.comparisonColumns) == 0 {
		err = cmp.Or(err, changed("segmentsConfig.timeColumnName", old.timeColumn.name, t.timeColumn.name))
	}
	return err
}
