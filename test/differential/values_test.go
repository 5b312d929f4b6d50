package differential

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"
)

// A kind is a class of types that mix freely: INT with LONG, and FLOAT with DOUBLE.
type kind string

const (
	integer   kind = "int"
	floating  kind = "real"
	decimal   kind = "decimal"
	text      kind = "text"
	boolean   kind = "bool"
	timestamp kind = "time"
	binary    kind = "bytes"
	uuid      kind = "uuid"

	// These are only read from tables.
	integers kind = "ints"
	texts    kind = "texts"
	document kind = "json"

	// final is what nothing is computed from: a rounded number or a list, in the outermost select list.
	final kind = "final"
)

// scalarKinds lists a kind more often the more it is used.
var scalarKinds = []kind{
	integer, integer, integer, integer, integer, integer, text, text, text, floating, floating, decimal, boolean, timestamp, binary, uuid,
}

var typeNames = map[kind]string{
	integer: "BIGINT", floating: "DOUBLE", decimal: "DECIMAL(18, 2)", text: "VARCHAR", boolean: "BOOLEAN",
	timestamp: "TIMESTAMP", binary: "VARBINARY", uuid: "UUID",
}

var words = []string{
	"a", "b", "ab", "", "B", "abc", "é", "a b", "c1", "c2", "zebra", "null", "a long text that shares a prefix", "a long text that shares more",
}

type random struct{ *rand.Rand }

func newRandom(seed, stream uint64) random { return random{rand.New(rand.NewPCG(seed, stream))} }

func (r random) chance(percent int) bool { return r.IntN(100) < percent }

func (r random) between(low, high int) int { return low + r.IntN(high-low+1) }

// skewed returns a number below n, mostly a small one.
func (r random) skewed(n int) int { return r.IntN(r.IntN(n) + 1) }

func pick[T any](r random, from ...T) T { return from[r.IntN(len(from))] }

var firstMoment = time.Date(2023, 12, 30, 0, 0, 0, 0, time.UTC)

const timeLayout = "2006-01-02 15:04:05.999999"

// value returns the text of a value, from few enough that rows and literals often meet.
func (r random) value(k kind) string {
	switch k {
	case integer:
		if r.chance(3) {
			return strconv.Itoa(pick(r, math.MaxInt32, -math.MaxInt32, 65536, -129, 256))
		}
		return strconv.Itoa(r.skewed(14) - r.skewed(4))
	case floating:
		return strconv.FormatFloat(float64(r.skewed(pick(r, 12, 12, 400))-3)/4, 'f', 2, 64)
	case decimal:
		return strconv.FormatFloat(float64(pick(r, 100, 100, 25, 1, 1234567)*(r.skewed(12)-2))/100, 'f', 2, 64)
	case text:
		return words[r.skewed(len(words))]
	case boolean:
		return strconv.FormatBool(r.chance(60))
	case timestamp:
		step := pick(r, 24*time.Hour, 24*time.Hour, 7*time.Hour, 31*24*time.Hour, 1500*time.Microsecond, -9000*24*time.Hour)
		return firstMoment.Add(time.Duration(r.IntN(4)) * step).Format(timeLayout)
	case binary:
		return hex.EncodeToString([]byte(pick(r, "", "\x00", "\x00\x00", "a", "\xff", "\x7f\x80", "0123456789abcdefg")))
	case uuid:
		return fmt.Sprintf("%02x000000-0000-4000-8000-00000000000%d", pick(r, 0, 0x7f, 0x80, 0xff), r.IntN(2))
	}
	panic("no values of kind " + k)
}

func literal(k kind, value string) *node {
	switch k {
	case integer, boolean:
		if value[0] == '-' {
			return sql("(" + value + ")")
		}
		return sql(value)
	case floating: // to DuckDB, a bare fraction is a DECIMAL
		return translated("("+value+")", "CAST("+value+" AS DOUBLE)")
	case text:
		return sql("'" + value + "'")
	case timestamp:
		return sql("TIMESTAMP '" + value + "'")
	case binary:
		return translated("X'"+value+"'", "from_hex('"+value+"')")
	}
	return sql("CAST('" + value + "' AS " + typeNames[k] + ")")
}

func null(k kind) *node { return sql("CAST(NULL AS " + typeNames[k] + ")") }
