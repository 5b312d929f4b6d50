package debezium

import (
	"bytes"

	"github.com/gamay-db/gamay/internal/vector"
)

// PostgreSQL's infinite timestamps as Debezium counts them, whatever the unit. They are stored as that many
// microseconds, which is beyond every real time.
const (
	endOfTime   = "9223372036825200000"
	startOfTime = "-9223372036832400000"
)

var (
	latest, earliest = []byte(endOfTime + "e-3"), []byte(startOfTime + "e-3")

	infiniteTimes = map[string][]byte{
		endOfTime: latest, "9223372036854775807": latest, `"infinity"`: latest,
		startOfTime: earliest, "-9223372036854775808": earliest, `"-infinity"`: earliest,
	}
	// These have overflowed 32 bits, in one way in the stream and in another in a snapshot.
	infiniteDates = map[string][]byte{"-2147472692": latest, "-2147472691": earliest, "-622191234": latest, "-625821272": earliest}
)

func infiniteTime(raw []byte, unit encoding) []byte {
	switch {
	case unit == days && raw[0] == '-':
		return infiniteDates[string(raw)]
	case len(raw) >= len(endOfTime) && (raw[0] == '9' || raw[0] == '-'):
		return infiniteTimes[string(raw)]
	}
	return nil
}

// Special returns what a column should read in place of one of Debezium's spellings of infinity and NaN, or nil.
func Special(raw []byte, column vector.Type) []byte {
	switch {
	case column == vector.Timestamp:
		return infiniteTimes[string(raw)]
	case column != vector.Decimal && column.Class() != vector.FloatClass:
	case bytes.EqualFold(raw, []byte(`"NaN"`)):
		return null
	case column == vector.Decimal:
	case string(raw) == `"POSITIVE_INFINITY"`:
		return []byte(`"Infinity"`)
	case string(raw) == `"NEGATIVE_INFINITY"`:
		return []byte(`"-Infinity"`)
	}
	return nil
}
