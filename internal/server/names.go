package server

import (
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/schema"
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

func halvesOf(schemaName string) []string {
	return []string{schemaName, schemaName + schema.OfflineSuffix}
}

// answersTo reports whether a query that names one table could mean the other. Both names are raw.
func answersTo(table, name string) bool {
	folded := strings.TrimPrefix(strings.ToLower(name), "default.")
	return strings.EqualFold(table, name) ||
		strings.EqualFold(table, strings.TrimSuffix(folded, "_realtime")) || strings.EqualFold(table, strings.TrimSuffix(folded, "_offline"))
}

func (s *Server) checkNameIsFree(schemaName string) error {
	return checkNameIsFreeIn(s.catalog.State(), schemaName)
}

func checkNameIsFreeIn(state *catalog.State, schemaName string) error {
	for table := range state.Tables {
		if other := SchemaName(table); other != schemaName && (answersTo(other, schemaName) || answersTo(schemaName, other)) {
			return refuse(ErrConflict, "Table %s already exists, and queries could not tell the two apart: "+
				"they match names in any letter case, with or without _REALTIME, _OFFLINE and default.", NameWithType(table))
		}
	}
	for view := range state.Views {
		if answersTo(view, schemaName) || answersTo(schemaName, view) {
			return refuse(ErrConflict, "A view named %s exists, and queries could not tell the two apart; DROP VIEW removes it", view)
		}
	}
	return nil
}
