package pg

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// A kind is a form of text.
type kind uint8

const (
	asText kind = iota
	asBool
	asNumber
	asMoney
	asTime
	asBytes
	asJSON
	asArray
)

// A Type says what the text of a value means. The zero value keeps it as a STRING, which suits enums, intervals,
// ranges, addresses, bits and whatever else has no column type of its own.
type Type struct {
	kind      kind
	column    vector.Type
	scale     int   // of money
	element   *Type // of an array
	delimiter byte  // between an array's elements
}

// builtin has the types by OID, which PostgreSQL never changes.
var builtin = map[uint32]Type{
	16:   {kind: asBool, column: vector.Bool},
	17:   {kind: asBytes, column: vector.Bytes},
	20:   {kind: asNumber, column: vector.Long},
	21:   {kind: asNumber, column: vector.Int},
	23:   {kind: asNumber, column: vector.Int},
	26:   {kind: asNumber, column: vector.Long}, // oid
	114:  {kind: asJSON, column: vector.JSON},
	700:  {kind: asNumber, column: vector.Float},
	701:  {kind: asNumber, column: vector.Double},
	790:  {kind: asMoney, column: vector.Decimal},
	1082: {kind: asTime, column: vector.Timestamp}, // date
	1114: {kind: asTime, column: vector.Timestamp},
	1184: {kind: asTime, column: vector.Timestamp},
	1700: {kind: asNumber, column: vector.Decimal},
	3802: {kind: asJSON, column: vector.JSON},
}

// Builtin returns one of PostgreSQL's own scalar types, where money has two decimals.
func Builtin(oid uint32) Type {
	t := builtin[oid]
	t.scale = 2
	return t
}

// Column returns the type of a column that holds such values. An array's is a list, which has one dimension and no nulls.
func (t Type) Column() vector.Type {
	switch {
	case t.kind == asText:
		return vector.String
	case t.kind != asArray:
		return t.column
	case t.element.kind == asArray || t.element.kind == asJSON:
		return vector.JSON
	}
	return vector.ListOf(t.element.Column())
}

type typeRow struct {
	OID, Base, Element uint32
	Delimiter          string
	Scale              int
}

// int2vector and oidvector count as arrays, but are not written as arrays are.
const typesQuery = `
WITH RECURSIVE wanted(oid) AS (
	SELECT value::oid FROM json_array_elements_text($1::json)
	UNION
	SELECT CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END FROM pg_type t JOIN wanted USING (oid))
SELECT t.oid::int8, t.typbasetype::int8 AS base, t.typdelim::text AS delimiter, scale(0::money::numeric),
	CASE WHEN t.typoutput = 'array_out'::regproc THEN t.typelem::int8 ELSE 0 END AS element
FROM pg_type t JOIN wanted USING (oid)`

// Types looks types up, through any domains. One that has been dropped is text.
func (c *Conn) Types(ctx context.Context, oids []uint32) (map[uint32]Type, error) {
	list, err := json.Marshal(append([]uint32{}, slices.Compact(slices.Sorted(slices.Values(oids)))...))
	if err != nil {
		return nil, err
	}
	rows, err := Select[typeRow](ctx, c, typesQuery, string(list))
	byOID, types := map[uint32]typeRow{}, map[uint32]Type{}
	for _, row := range rows {
		byOID[row.OID] = row
	}
	for _, oid := range oids {
		types[oid] = typeOf(oid, byOID)
	}
	return types, err
}

func typeOf(oid uint32, rows map[uint32]typeRow) Type {
	switch row := rows[oid]; {
	case row.Base != 0:
		return typeOf(row.Base, rows)
	case row.Element != 0:
		return Type{kind: asArray, element: new(typeOf(row.Element, rows)), delimiter: (row.Delimiter + ",")[0]}
	default:
		t := Builtin(oid)
		t.scale = row.Scale
		return t
	}
}
