package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
)

// IsOffline reports whether a table's name is that of an offline table.
func IsOffline(table string) bool { return strings.HasSuffix(table, schema.OfflineSuffix) }

// SchemaName returns the name of a table's schema, which is Pinot's raw name of the table.
func SchemaName(table string) string { return strings.TrimSuffix(table, schema.OfflineSuffix) }

// TypeOf returns a table's type as Pinot spells it.
func TypeOf(table string) string {
	if IsOffline(table) {
		return "OFFLINE"
	}
	return "REALTIME"
}

// NameWithType returns a table's name as Pinot stores it.
func NameWithType(table string) string { return SchemaName(table) + "_" + TypeOf(table) }

// HalvesOf returns the names that the tables of a schema can have, the realtime one first.
func HalvesOf(schemaName string) []string {
	return []string{schemaName, schemaName + schema.OfflineSuffix}
}

// TablesOf returns the names of the tables that use a schema, the realtime one first.
func (s *State) TablesOf(schemaName string) []string {
	return slices.DeleteFunc(HalvesOf(schemaName), func(name string) bool {
		_, exists := s.Tables[name]
		return !exists
	})
}

// Statements returns the statement that made each view, by name.
func (s *State) Statements() map[string]string {
	if len(s.Views) == 0 {
		return nil
	}
	statements := make(map[string]string, len(s.Views))
	for name, view := range s.Views {
		statements[name] = view.Statement
	}
	return statements
}

// Names returns sorted keys, and never nil.
func Names[V any](existing map[string]V) []string {
	sorted := slices.AppendSeq(make([]string, 0, len(existing)), maps.Keys(existing))
	slices.Sort(sorted)
	return sorted
}
