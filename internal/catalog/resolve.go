package catalog

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
)

// DefaultDatabase holds the views, and the tables whose names have no dot. Any other table is named DATABASE.TABLE.
const DefaultDatabase = "default"

// WithoutDatabase drops the default database from the front of a name.
func WithoutDatabase(name string) string {
	if database, rest, found := strings.Cut(name, "."); found && strings.EqualFold(database, DefaultDatabase) {
		return rest
	}
	return name
}

// Resolve returns the tables that a name in a query stands for: in any letter case, with or without Pinot's suffix.
// Both are set for a hybrid table, and neither for a name that is unknown.
func Resolve(tables []string, name string) (realtime, offline string) {
	table := func(name string) string {
		if at := slices.IndexFunc(tables, func(other string) bool { return strings.EqualFold(name, other) }); at >= 0 {
			return tables[at]
		}
		return ""
	}
	realtime, offline = table(name), table(name+schema.OfflineSuffix)
	if bare, suffixed := strings.CutSuffix(strings.ToLower(name), "_realtime"); suffixed && realtime == "" && offline == "" {
		realtime = table(bare)
	}
	return realtime, offline
}
