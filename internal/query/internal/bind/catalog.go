package bind

import (
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Relation is what a name in FROM stands for: a table, both halves of a hybrid one, or a view.
type Relation struct {
	Realtime, Offline *schema.Definition
	// Boundary is the time up to which a hybrid table is read from its offline half. Null lies before all times.
	Boundary vector.Value
	View     *View
}

// A View is a named query. Its spans are places in Text, not in the statement that uses it.
type View struct {
	*sql.CreateView
	Text string
}

// A Finder resolves a name that is no entry of WITH. It gives the same answer for a name each time.
type Finder func(*sql.TableRef) (Relation, error)
