package define

import (
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/refusal"
)

// answersTo reports whether a query that names one table could mean the other. Both names are raw.
func answersTo(table, name string) bool {
	folded := strings.TrimPrefix(strings.ToLower(name), "default.")
	return strings.EqualFold(table, name) ||
		strings.EqualFold(table, strings.TrimSuffix(folded, "_realtime")) || strings.EqualFold(table, strings.TrimSuffix(folded, "_offline"))
}

// collide reports whether queries could not tell two raw names apart.
func collide(a, b string) bool { return answersTo(a, b) || answersTo(b, a) }

// CheckNameIsFree refuses a raw name for a new table if queries could take it for that of another, or of a view.
func CheckNameIsFree(state *catalog.State, schemaName string) error {
	for table := range state.Tables {
		if other := catalog.SchemaName(table); other != schemaName && collide(other, schemaName) {
			return refusal.New(refusal.ErrConflict, "Table %s already exists, and queries could not tell the two apart: "+
				"they match names in any letter case, with or without _REALTIME, _OFFLINE and default.", catalog.NameWithType(table))
		}
	}
	for view := range state.Views {
		if collide(view, schemaName) {
			return refusal.New(refusal.ErrConflict, "A view named %s exists, and queries could not tell the two apart; DROP VIEW removes it", view)
		}
	}
	return nil
}
