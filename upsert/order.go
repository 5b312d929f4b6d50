package upsert

import "github.com/gamay-db/gamay/schema"

// An order is a table's rule for which version of a key wins.
type order struct {
	column   int  // the comparison column, else the time column, else -1
	explicit bool // column comes from comparisonColumns, so it orders Debezium events too
}

func orderOf(def *schema.Definition) order {
	if def.Upsert.ComparisonColumn >= 0 {
		return order{column: def.Upsert.ComparisonColumn, explicit: true}
	}
	return order{column: def.TimeColumn}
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
func (o order) testFor(incoming *Version, stored ref) test {
	inStream := incoming.Event && (incoming.Delete || !o.explicit) || stored.isStreamDelete()
	switch {
	case !inStream && o.column >= 0:
		return byValue
	case inStream && incoming.Origin != stored.origin() && incoming.Position.Known:
		return byPosition
	}
	return byArrival
}
