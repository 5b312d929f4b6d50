package expr

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// Rewrites that repeat an operand, and functions that lengthen text, can grow exponentially when nested.
const (
	mostRepeated = 1 << 20
	mostFolded   = 256 << 20

	bytesPerTerm = 64 // roughly what a node or a vector.Value takes
)

// errBatchTooLarge is for a value that is held once but stands in many rows: whoever reads it next copies it for each.
var errBatchTooLarge = sql.Errorf(sql.ResourceLimit, sql.Span{}, "%v", function.ErrBatchTooLarge)

// repeat accounts for a rewrite that puts an operand in several places.
func (b *Binder) repeat(operand term, places int) error {
	if b.repeated += (Size(operand.Expr) - 1) * (places - 1); b.repeated > mostRepeated {
		return sql.Errorf(sql.ResourceLimit, operand.at,
			"nested BETWEEN, IN, CASE and NULLIF repeat their operands past the limit of %d terms", mostRepeated)
	}
	return nil
}

// Size counts the nodes of e and its constants' bytes, in terms. Printing and compiling copy both for each place.
func Size(e Expr) int {
	terms := 0
	walk(e, func(e Expr) {
		terms++
		switch e := e.(type) {
		case *Const:
			terms += valueBytes(e.Value) / bytesPerTerm
		case *In:
			terms += valueBytes(vector.Value{Elems: e.Values}) / bytesPerTerm
		case *anyElement:
			terms += Size(e.test)
		case *drawn:
			terms += Size(e.body)
		case *failure:
			terms += Size(e.of)
		}
	})
	return terms
}

func valueBytes(x vector.Value) int {
	size := len(x.Text)
	for _, element := range x.Elems {
		size += bytesPerTerm + len(element.Text)
	}
	return size
}

// bulkOfRows is function.Bulk for scattered rows.
func bulkOfRows(values function.Operand, rows []uint32) int {
	if values.IsConstant() {
		return len(rows) * function.Bulk(values.Vector, 0, 1)
	}
	size := 0
	for _, row := range rows {
		size += function.Bulk(values.Vector, int(row), int(row)+1)
	}
	return size
}
