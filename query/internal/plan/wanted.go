package plan

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/vector"
)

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

// Wanted codes what is wanted of a scan that has been coded.
func (c *Coder) Wanted(w *Wanted) {
	scan := slices.Index(c.scans, w.Scan)
	if c.Place(&scan, len(c.scans)); c.Failed() {
		return
	} else if c.Reading() {
		w.Scan = c.scans[scan]
	}
	c.Place(&w.Column, len(w.Scan.Columns))
	c.Int(&w.Join)
	if c.Is(w.Values != nil) {
		c.Vector(&w.Values)
	} else {
		wire.Pointer(c.Coder, &w.Range, c.valueRange)
	}
}
