package upsert

import (
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// An order is a table's rule for which version of a key wins.
type order struct {
	columns  []int // the comparison columns, else the time column, else none
	explicit bool  // they come from comparisonColumns, so they order Debezium events too
}

func orderOf(def *schema.Definition) order {
	switch {
	case def.Upsert == nil:
	case len(def.Upsert.ComparisonColumns) > 0:
		return order{columns: def.Upsert.ComparisonColumns, explicit: true}
	case def.TimeColumn >= 0:
		return order{columns: []int{def.TimeColumn}}
	}
	return order{}
}

// columnOf returns the place of the column in which row i is compared: of several, the one that it has a value in.
func (o *order) columnOf(def *schema.Definition, rows *vector.Batch, i int) int {
	if len(o.columns) > 1 {
		for _, place := range o.columns {
			if !isMissing(&def.Columns[place], rows.Columns[place], i) {
				return place
			}
		}
	}
	return o.columns[0]
}

// A test is what a new version has to pass to replace the stored one.
type test uint8

const (
	byArrival  test = iota // none: the later one wins
	byValue                // its value in the order's column is greater or equal; null is lowest
	byPosition             // its position is greater or equal, or the stored one is unknown
)

// testFor picks the test. It looks only at what the index knows of the stored version, so that the usual case,
// a Debezium event from the same partition, reads no column.
//
// A Debezium delete has no values to compare: its row may be invented, or be the key alone. It goes by stream
// order whatever the table says, and so does the version after it.
func (o *order) testFor(incoming *Version, stored ref) test {
	inStream := incoming.Event && (incoming.Delete || !o.explicit) || stored.isStreamDelete()
	switch {
	case !inStream && len(o.columns) > 0:
		return byValue
	case inStream && incoming.Origin != stored.origin() && incoming.Position.Known:
		return byPosition
	}
	return byArrival
}
