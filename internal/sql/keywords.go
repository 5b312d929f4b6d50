package sql

import (
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

var (
	// reserved words need quotes to be names. The list is short so that ordinary column names work bare.
	reserved = strings.Fields(`SELECT FROM WHERE GROUP HAVING ORDER LIMIT DISTINCT BETWEEN LIKE ILIKE CASE WHEN THEN ELSE
		END AND OR NOT IN IS AS ON NULL TRUE FALSE JOIN UNION INTERSECT EXCEPT WITH`)

	joinWords = strings.Fields(`JOIN INNER LEFT RIGHT FULL CROSS NATURAL ASOF`)

	setWords        = strings.Fields(`UNION INTERSECT EXCEPT MINUS`)
	queryTailWords  = append(strings.Fields(`ORDER LIMIT OFFSET FETCH`), setWords...)
	commandWords    = strings.Fields(`EXPLAIN SHOW DESCRIBE DESC CREATE DROP`)
	quantifierWords = strings.Fields(`ANY SOME ALL`)
	frameWords      = strings.Fields(`ROWS RANGE GROUPS`)

	// clauseWords can name a column, but after an expression or a table they start a clause and are no alias.
	clauseWords = append(strings.Fields(`OFFSET FETCH OPTION WINDOW OVER MINUS QUALIFY`), joinWords...)

	// suggestedWords are offered for a misspelling. Short keywords are left out: they are near too many names.
	suggestedWords = strings.Fields(`SELECT FROM WHERE GROUP HAVING ORDER LIMIT OFFSET DISTINCT BETWEEN LIKE CASE WHEN THEN
		ELSE NULL NULLS DESC FILTER AND PARTITION PRECEDING FOLLOWING UNBOUNDED QUALIFY INTERSECT EXPLAIN`)

	timeUnitWords = strings.Fields(`MICROSECOND MILLISECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR`)
)

// typeWords holds Pinot's names of the types, and the standard's.
var typeWords = map[string]vector.Type{
	"BOOLEAN": vector.Bool, "BOOL": vector.Bool,
	"INT": vector.Int, "INTEGER": vector.Int, "SMALLINT": vector.Int, "TINYINT": vector.Int,
	"LONG": vector.Long, "BIGINT": vector.Long,
	"FLOAT": vector.Float, "REAL": vector.Float, "DOUBLE": vector.Double,
	"BIG_DECIMAL": vector.Decimal, "BIGDECIMAL": vector.Decimal, "DECIMAL": vector.Decimal, "NUMERIC": vector.Decimal,
	"TIMESTAMP": vector.Timestamp,
	"STRING":    vector.String, "VARCHAR": vector.String, "CHAR": vector.String, "CHARACTER": vector.String, "TEXT": vector.String,
	"JSON":  vector.JSON,
	"BYTES": vector.Bytes, "VARBINARY": vector.Bytes, "BINARY": vector.Bytes,
	"UUID": vector.UUID,
}

// TypeNamed returns the type that a name such as BIGINT or string_array stands for.
func TypeNamed(name string) (vector.Type, bool) {
	elem, isList := strings.CutSuffix(strings.ToUpper(name), "_ARRAY")
	t, ok := typeWords[elem]
	if isList {
		t = vector.ListOf(t)
	}
	return t, ok
}

func (t token) isAny(words []string) bool {
	for _, word := range words {
		if len(word) == len(t.text) && word[0]|0x20 == t.text[0]|0x20 && t.is(word) { // every name meets dozens
			return true
		}
	}
	return false
}

// isName reports whether t can be the name of a column or table.
func (t token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !t.isAny(reserved)
}
