package live

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// A column is one of the source tables', and what it should be in Gamay.
type column struct {
	name    string
	sqlType string
	value   func(*rand.Rand) string // an SQL literal
	read    string                  // SQL for its value as text, with % for its name; empty for the name alone
	gamay   string                  // the type, as a query's answer names it
	hint    string                  // its entry in columnTypes
	large   bool                    // some values are stored out of line
}

var (
	idColumn     = column{name: "id", sqlType: "integer NOT NULL", gamay: "INT"}
	regionColumn = column{name: "region", sqlType: "varchar(8) NOT NULL", value: oneOf("'north'", `'"süd"'`), gamay: "STRING"}
	// The headers of a key change spell a decimal differently from the key itself.
	lotColumn = column{name: "lot", sqlType: "decimal(5,2) NOT NULL", value: decimal(3, 2), gamay: "BIG_DECIMAL", hint: "decimal(2)"}
	// Older rows take this default without a change event, so only a snapshot can tell Gamay of it.
	addedColumn = column{name: "discount", sqlType: "decimal(6,3) DEFAULT 1.125", value: decimal(3, 3), gamay: "BIG_DECIMAL", hint: "decimal(3)"}
)

var postgresColumns = []column{
	{name: "label", sqlType: "varchar(80) NOT NULL", value: phrase, gamay: "STRING"},
	{name: "small", sqlType: "smallint", value: integer(math.MinInt16, math.MaxInt16), gamay: "INT"},
	{name: "quantity", sqlType: "integer DEFAULT 5", value: integer(math.MinInt32, math.MaxInt32), gamay: "INT"},
	{name: "big", sqlType: "bigint", value: integer(math.MinInt64, math.MaxInt64), gamay: "LONG"},
	{name: "flag", sqlType: "boolean", value: oneOf("true", "false"), gamay: "BOOLEAN"},
	{name: "ratio", sqlType: "real", value: float(30), gamay: "FLOAT"},
	{name: "weight", sqlType: "double precision", value: float(300), gamay: "DOUBLE"},
	{name: "price", sqlType: "numeric(12,2)", value: decimal(10, 2), gamay: "BIG_DECIMAL", hint: "decimal(2)"},
	{name: "huge", sqlType: "numeric(38,10)", value: decimal(28, 10), gamay: "BIG_DECIMAL", hint: "decimal(10)"},
	{name: "unscaled", sqlType: "numeric", value: decimal(25, 20), gamay: "BIG_DECIMAL", hint: "decimal(0)"},
	{name: "code", sqlType: "char(4)", value: oneOf("'abcd'", "'ab'", "'é'"), gamay: "STRING"},
	{name: "body", sqlType: "text", value: prose, gamay: "STRING", large: true},
	{name: "image", sqlType: "bytea", value: binary(`'\x%s'`, true), read: "encode(%, 'hex')", gamay: "BYTES", hint: "bytes", large: true},
	{name: "born", sqlType: "date", value: instant(1600, 2400, time.DateOnly), read: "%::timestamp", gamay: "TIMESTAMP", hint: "date"},
	{name: "opens", sqlType: "time", value: instant(1970, 1971, "15:04:05.000000"), read: "(extract(epoch FROM %) * 1000000)::bigint", gamay: "LONG"},
	{name: "placed", sqlType: "timestamp", value: instant(1600, 2400, micros), gamay: "TIMESTAMP", hint: "timestamp(us)"},
	{name: "packed", sqlType: "timestamp(3)", value: instant(1900, 2100, micros), gamay: "TIMESTAMP", hint: "timestamp(ms)"},
	{name: "shipped", sqlType: "timestamptz", value: instant(1900, 2100, micros+"+05:30"), read: "% AT TIME ZONE 'UTC'", gamay: "TIMESTAMP"},
	{name: "lasts", sqlType: "interval", value: oneOf("'3 days 04:05:06.5'", "'-90 minutes'", "'0'"), read: "(extract(epoch FROM %) * 1000000)::bigint", gamay: "LONG"},
	{name: "token", sqlType: "uuid", value: uuid, gamay: "UUID"},
	{name: "details", sqlType: "jsonb", value: document, gamay: "JSON", hint: "json", large: true},
	{name: "request", sqlType: "json", value: document, gamay: "JSON", hint: "json", large: true},
	{name: "state", sqlType: "state", value: oneOf("'new'", "'paid'"), gamay: "STRING"},
	{name: "origin", sqlType: "inet", value: oneOf("'192.0.2.7'", "'2001:db8::/32'"), gamay: "STRING"},
	{name: "tags", sqlType: "text[]", value: array("text", phrase), read: "to_json(%)", gamay: "STRING_ARRAY", large: true},
	{name: "sizes", sqlType: "integer[]", value: array("integer", integer(-999, 999)), read: "to_json(%)", gamay: "INT_ARRAY", large: true},
}

var mariaDBColumns = []column{
	{name: "label", sqlType: "varchar(80) NOT NULL", value: phrase, gamay: "STRING"},
	{name: "tiny", sqlType: "tinyint", value: integer(math.MinInt8, math.MaxInt8), gamay: "INT"},
	{name: "small", sqlType: "smallint unsigned", value: integer(0, math.MaxUint16), gamay: "INT"},
	{name: "middle", sqlType: "mediumint", value: integer(-1<<23, 1<<23-1), gamay: "INT"},
	{name: "quantity", sqlType: "int DEFAULT 5", value: integer(math.MinInt32, math.MaxInt32), gamay: "INT"},
	{name: "views", sqlType: "int unsigned", value: integer(0, math.MaxUint32), gamay: "LONG"},
	{name: "big", sqlType: "bigint", value: integer(math.MinInt64, math.MaxInt64), gamay: "LONG"},
	{name: "bigger", sqlType: "bigint unsigned", value: oneOf("0", "9223372036854775808", "18446744073709551615"), gamay: "BIG_DECIMAL", hint: "decimal(0)"},
	{name: "flag", sqlType: "boolean", value: oneOf("true", "false"), gamay: "INT"},
	{name: "onebit", sqlType: "bit(1)", value: oneOf("b'0'", "b'1'"), read: "% + 0", gamay: "BOOLEAN"},
	// MariaDB prints six digits of a float, to a snapshot as to this test.
	{name: "ratio", sqlType: "float", value: decimal(4, 2), gamay: "FLOAT"},
	{name: "weight", sqlType: "double", value: float(300), gamay: "DOUBLE"},
	{name: "price", sqlType: "decimal(12,2)", value: decimal(10, 2), gamay: "BIG_DECIMAL", hint: "decimal(2)"},
	{name: "huge", sqlType: "decimal(65,30)", value: decimal(35, 30), gamay: "BIG_DECIMAL", hint: "decimal(30)"},
	{name: "code", sqlType: "char(4)", value: oneOf("'abcd'", "'ab'", "'é'"), gamay: "STRING"},
	{name: "body", sqlType: "longtext", value: prose, gamay: "STRING"},
	{name: "image", sqlType: "mediumblob", value: binary("X'%s'", true), read: "hex(%)", gamay: "BYTES", hint: "bytes"},
	{name: "digest", sqlType: "varbinary(16)", value: binary("X'%s'", false), read: "hex(%)", gamay: "BYTES", hint: "bytes"},
	{name: "born", sqlType: "date", value: instant(1600, 2400, time.DateOnly), read: "cast(% AS datetime)", gamay: "TIMESTAMP", hint: "date"},
	{name: "opens", sqlType: "time(6)", value: instant(1970, 1971, "15:04:05.000000"), read: "cast(time_to_sec(%) * 1000000 AS signed)", gamay: "LONG"},
	{name: "placed", sqlType: "datetime(6)", value: instant(1600, 2400, micros), gamay: "TIMESTAMP", hint: "timestamp(us)"},
	{name: "packed", sqlType: "datetime", value: instant(1900, 2100, time.DateTime), gamay: "TIMESTAMP", hint: "timestamp(ms)"},
	{name: "shipped", sqlType: "timestamp(6) NULL", value: instant(1971, 2037, micros), gamay: "TIMESTAMP"},
	{name: "vintage", sqlType: "year", value: integer(1901, 2155), gamay: "INT"},
	{name: "details", sqlType: "json", value: document, gamay: "STRING"}, // to MariaDB and Debezium it is a longtext
	{name: "state", sqlType: "enum('new','paid')", value: oneOf("'new'", "'paid'"), gamay: "STRING"},
	{name: "options", sqlType: "set('gift','fragile')", value: oneOf("''", "'gift'", "'gift,fragile'"), gamay: "STRING"},
}

const (
	micros = "2006-01-02 15:04:05.000000"
	// PostgreSQL moves a value of this size out of line. Large values repeat themselves, so that captures stay small.
	largeSize = 2200
)

func isLarge(r *rand.Rand) bool { return r.IntN(2) == 0 }

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func oneOf(literals ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return literals[r.IntN(len(literals))] }
}

func integer(least, most int64) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		choices := []int64{least, most, least + int64(r.Uint64N(uint64(most-least))), most >> r.IntN(64)}
		return fmt.Sprint(max(least, choices[r.IntN(len(choices))]))
	}
}

func float(maxExponent int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return fmt.Sprintf("%.16e", r.NormFloat64()*math.Pow10(r.IntN(2*maxExponent)-maxExponent))
	}
}

func decimal(whole, fraction int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		digits := func(most int) (text string) {
			for range 1 + r.IntN(most) {
				text += fmt.Sprint(r.IntN(10))
			}
			return text
		}
		return oneOf("", "-")(r) + digits(whole) + "." + digits(fraction)
	}
}

func instant(fromYear, toYear int, layout string) func(*rand.Rand) string {
	start := func(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro() }
	return func(r *rand.Rand) string {
		layout, zone, zoned := strings.Cut(layout, "+")
		text := time.UnixMicro(start(fromYear) + r.Int64N(start(toYear)-start(fromYear))).UTC().Format(layout)
		if zoned {
			text += "+" + zone
		}
		return quote(text)
	}
}

func words(r *rand.Rand) string {
	return oneOf("", "null", "it's", `"quoted"`, `back\slash`, "line\nbreak\ttab", "Gamay noir à jus blanc", "葡萄 🍇", `{"a": 1}`, "<&>", " padded ")(r) +
		oneOf("", fmt.Sprint(r.IntN(1000)))(r)
}

func phrase(r *rand.Rand) string { return quote(words(r)) }

func longText(r *rand.Rand, size int) string {
	part := fmt.Sprintf("%s %d;", words(r), r.Uint32())
	return strings.Repeat(part, size/len(part)+1)
}

func prose(r *rand.Rand) string {
	if isLarge(r) {
		return quote(longText(r, largeSize))
	}
	return phrase(r)
}

func binary(format string, mayBeLarge bool) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		digits := fmt.Sprintf("00%016xff", r.Uint64())
		if mayBeLarge && isLarge(r) {
			return fmt.Sprintf(format, strings.Repeat(digits, largeSize/10))
		}
		return fmt.Sprintf(format, digits[:2*r.IntN(11)])
	}
}

func uuid(r *rand.Rand) string { return fmt.Sprintf("'%016x%016x'", r.Uint64(), r.Uint64()) }

func document(r *rand.Rand) string {
	note := words(r)
	if isLarge(r) {
		note = longText(r, largeSize)
	}
	return quote(fmt.Sprintf(`{"note": %s, "n": %d, "list": [1.5, null, {"ok": true}]}`, toJSON(note), r.Int64()))
}

func array(elementType string, element func(*rand.Rand) string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		elements := make([]string, r.IntN(4))
		for i := range elements {
			elements[i] = element(r)
		}
		list := strings.Join(elements, ",")
		if list != "" && isLarge(r) {
			list += strings.Repeat(","+list, largeSize/4/len(elements))
		}
		return fmt.Sprintf("ARRAY[%s]::%s[]", list, elementType)
	}
}
