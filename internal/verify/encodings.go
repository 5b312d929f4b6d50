package verify

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// A template is SQL for PostgreSQL, with @ for its one operand.
type template string

func (t template) of(operand string) string { return strings.ReplaceAll(string(t), "@", operand) }

// after returns the template that applies t to the result of another.
func (t template) after(inner template) template { return template(t.of("(" + string(inner) + ")")) }

// An encoding is one way in which a source's value can have become a column's.
type encoding struct {
	name    string   // for one that has to be told from others
	text    template // the exact text of what Gamay should hold
	raw     template // the value for a repair, if text would change its spelling
	back    template // from that text to something that casts to the source's type; empty if it cannot be a key
	ordered bool     // the two sides order such values alike
}

// Infinite times are stored as so many microseconds.
const endOfTime, startOfTime = "9223372036825200000", "-9223372036832400000"

const (
	plain   template = "@::text"
	printed template = "CASE WHEN num_nulls(@) = 0 THEN concat(@) END"   // a cast would trim a char(n), and add a mask to an address
	bits    template = "encode(float8send(nullif(@, 'NaN') + 0), 'hex')" // the sum is never -0
	digits  template = "trim_scale(@)::text"

	// A json value may hold escapes that jsonb refuses. Such a row's checksum differs, and its values settle it.
	document template = `CASE WHEN strpos(@::text, '\u') > 0 AND @::text ~* '\\u(0000|d[89a-f])' THEN @::text ELSE @::jsonb::text END`

	seconds template = "extract(epoch FROM @)"
	// Debezium counts a month as a twelfth of 365.25 days.
	intervalSeconds template = "extract(epoch FROM @) + extract(month FROM @) * 37800"
	fromMicros      template = "CASE @ WHEN '" + endOfTime + "' THEN 'infinity' WHEN '" + startOfTime + "' THEN '-infinity' ELSE " +
		"timestamp 'epoch' + @::int8 / 86400000000 * interval '1 day' + @::int8 % 86400000000 * interval '1 microsecond' END"
)

// ticks counts a time in a unit, of which a second has so many.
func ticks(of template, perSecond string) template {
	return "floor((" + of + ") * " + template(perSecond) + ")::text"
}

func instant(perSecond string) template {
	return "CASE WHEN isfinite(@) THEN " + ticks(seconds, perSecond) + " WHEN @ > 'epoch' THEN '" + endOfTime + "' WHEN @ < 'epoch' THEN '" + startOfTime + "' END"
}

func inAnyUnit(count func(perSecond string) template) []encoding {
	return []encoding{
		{name: "microseconds", text: count("1000000")}, {name: "milliseconds", text: count("1000")}, {name: "nanoseconds", text: count("1000000000")},
	}
}

func (t sourceType) is(names ...string) bool { return slices.Contains(names, t.Name) }

// encodingsOf returns how a source's type may be stored in a column's. If the messages' settings decide that, each
// encoding has a name, and even a single one is only a candidate.
func encodingsOf(t sourceType, column vector.Type, mirrored bool) []encoding {
	switch {
	case t.Array && column.IsList():
		encodings := scalarEncodings(t, column.Elem(), mirrored)
		for i, e := range encodings { // a list has one dimension, and no nulls
			encodings[i] = encoding{name: e.name, text: "CASE WHEN @ IS NOT NULL THEN array_to_json(array_remove(ARRAY(SELECT " +
				template(e.text.of("u.e")) + " FROM (SELECT unnest(@) AS e) u), NULL))::text END"}
		}
		return encodings
	case column == vector.JSON && (t.Array || !t.is("json", "jsonb")):
		return []encoding{{name: "JSON", text: "to_jsonb(@)::text"}}
	case t.Array || column.IsList():
		return nil
	}
	return scalarEncodings(t, column, mirrored)
}

func scalarEncodings(t sourceType, column vector.Type, mirrored bool) []encoding {
	switch {
	case column == vector.String:
		return textEncodings(t, mirrored)
	case t.is("int2", "int4", "int8", "oid", "numeric", "money", "float4", "float8"):
		return numberEncodings(t, column)
	case t.is("date", "timestamp", "timestamptz", "time", "interval"):
		return timeEncodings(t, column)
	case t.is("bool") && column == vector.Bool, t.is("uuid") && column == vector.UUID:
		return []encoding{{text: plain, back: "@", ordered: true}}
	case t.is("bool") && column.IsInteger():
		return []encoding{{text: "@::int::text", back: "@", ordered: true}}
	case t.is("bit") && column == vector.Bool:
		return []encoding{{text: "(@ = B'1')::text"}}
	case t.is("bytea") && column == vector.Bytes:
		return []encoding{{text: "encode(@, 'hex')", back: "decode(@, 'hex')", ordered: true}}
	case t.is("jsonb") && column == vector.JSON:
		return []encoding{{text: plain}}
	case t.is("json") && column == vector.JSON:
		return []encoding{{text: document, raw: plain}}
	}
	return nil
}

func textEncodings(t sourceType, mirrored bool) []encoding {
	switch {
	case t.is("text", "varchar"):
		return []encoding{{text: plain, back: "@", ordered: t.Bytewise}}
	case t.is("uuid"):
		return []encoding{{text: plain, back: "@", ordered: true}}
	case t.is("bool", "int2", "int4", "int8"):
		return []encoding{{text: plain, back: "@"}}
	case t.is("bytea"):
		return []encoding{{name: "hex", text: "encode(@, 'hex')"}, {name: "base64", text: `replace(encode(@, 'base64'), E'\n', '')`}}
	case t.is("bpchar", "name", "enum", "citext", "ltree", "inet", "cidr", "macaddr", "macaddr8", "json", "jsonb", "xml"),
		mirrored && !t.is("date", "timestamp", "timestamptz", "money"):
		return []encoding{{text: printed, back: "@"}}
	case t.is("timetz"):
		return []encoding{{name: "ISO 8601 in UTC", text: "(@ AT TIME ZONE 'UTC')::time::text || 'Z'"}}
	}
	return []encoding{{name: "PostgreSQL's text", text: printed}}
}

// numberEncodings go by way of a number's text where the types differ, as a message does.
func numberEncodings(t sourceType, column vector.Type) []encoding {
	isWhole, isFloat := t.is("int2", "int4", "int8", "oid"), t.is("float4", "float8")
	var number template = "@::numeric"
	if isFloat || isWhole {
		number = "@::text::numeric"
	}
	switch {
	case column == vector.Double && t.is("float8"), column == vector.Float && t.is("float4"):
		return []encoding{{text: bits.after("@::float8")}}
	case column == vector.Double:
		return []encoding{{text: bits.after(number + "::float8")}}
	case column == vector.Float:
		return []encoding{{text: bits.after(number + "::float4::float8")}}
	case !column.IsNumeric():
		return nil
	case isWhole:
		return []encoding{{text: plain, back: "@", ordered: true}}
	}
	return []encoding{{text: "nullif(" + digits.after(number) + ", 'NaN')", back: "@::numeric", ordered: !isFloat}}
}

func timeEncodings(t sourceType, column vector.Type) []encoding {
	span := seconds
	if t.is("interval") {
		span = intervalSeconds
	}
	switch isInstant := !t.is("time", "interval"); {
	case column == vector.Timestamp && isInstant:
		return []encoding{{text: instant("1000000"), back: fromMicros, ordered: true}}
	case column == vector.Timestamp:
		return []encoding{{text: ticks(span, "1000000")}}
	case !column.IsInteger():
		return nil
	case t.is("date"):
		return []encoding{{text: "CASE WHEN isfinite(@) THEN (@ - date 'epoch')::text END", back: "date 'epoch' + @::int", ordered: true}}
	case isInstant:
		return inAnyUnit(instant)
	}
	return inAnyUnit(func(perSecond string) template { return ticks(span, perSecond) })
}
