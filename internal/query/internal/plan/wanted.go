package plan

import "github.com/gamay-db/gamay/internal/vector"

// Wanted is the values of a scan's column that can match in a join on the broker. It is known once the join holds its
// other side, and travels with the scan. The join still tests every row that it gets.
type Wanted struct {
	Scan   *Scan
	Column int
	// Join numbers the join. The Values of one join line up, so together they may be primary keys.
	Join int
	// Either Values is set, or the values are too many and Range encloses them.
	Values *vector.Vector
	Range  *Range
}
