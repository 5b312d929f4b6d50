package schema

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

// A TimeFormat relates the values of a time column to instants. The zero value relates none.
type TimeFormat struct {
	// BoundaryLag is how far a hybrid table's boundary lies before the newest time of its offline half.
	BoundaryLag time.Duration

	dataType      vector.Type
	tick          time.Duration // what an epoch format counts
	pattern, zone string        // of a SIMPLE_DATE_FORMAT
}

// Cutoff returns the column's value for an instant, rounded down. It reports false if the column's values do not
// order as their instants do.
func (f TimeFormat) Cutoff(t time.Time) (vector.Value, bool) {
	var text string
	switch {
	case f.dataType == vector.Timestamp:
		return vector.Value{Type: vector.Timestamp, Int: t.UnixMicro()}, true
	case f.tick != 0 && f.dataType.IsNumeric():
		nanos := new(big.Int).Mul(big.NewInt(t.Unix()), big.NewInt(int64(time.Second)))
		nanos.Add(nanos, big.NewInt(int64(t.Nanosecond())))
		text = nanos.Div(nanos, big.NewInt(int64(f.tick))).String()
	case f.dataType == vector.String || f.dataType.IsInteger():
		pieces, zone, ok := f.calendar()
		if !ok {
			return vector.Value{}, false
		}
		text = formatPieces(pieces, t.In(zone))
	default:
		return vector.Value{}, false
	}
	value, err := vector.Parse(f.dataType, text)
	return value, err == nil
}

// Before returns the value that lies d before x, and reports false where Cutoff does or x is no time.
func (f TimeFormat) Before(x vector.Value, d time.Duration) (vector.Value, bool) {
	t, ok := f.instant(x)
	if !ok {
		return vector.Value{}, false
	}
	return f.Cutoff(t.Add(-d))
}

func (f TimeFormat) instant(x vector.Value) (time.Time, bool) {
	switch {
	case x.Null:
		return time.Time{}, false
	case f.dataType == vector.Timestamp:
		return time.UnixMicro(x.Int), true
	case f.tick != 0:
		count, ok := new(big.Rat).SetString(x.String())
		if !ok {
			return time.Time{}, false
		}
		nanos := new(big.Int).Mul(count.Num(), big.NewInt(int64(f.tick)))
		seconds, rest := nanos.DivMod(nanos.Div(nanos, count.Denom()), big.NewInt(int64(time.Second)), new(big.Int))
		const bitsOfAnyDate = 40
		return time.Unix(seconds.Int64(), rest.Int64()), seconds.BitLen() <= bitsOfAnyDate
	}
	pieces, zone, ok := f.calendar()
	if !ok {
		return time.Time{}, false
	}
	return parsePieces(pieces, x.String(), zone)
}

// calendarFields are the runs of letters whose texts sort as their times do, largest first.
var calendarFields = [...]string{"yyyy", "MM", "dd", "HH", "mm", "ss", "SSS"}

// A piece of a pattern is a place in calendarFields, or with -1 a literal text.
type piece struct {
	field int
	text  string
}

// calendar splits the pattern, and reports whether it holds only a leading run of calendarFields.
func (f TimeFormat) calendar() (pieces []piece, zone *time.Location, ok bool) {
	next := 0
	for rest := f.pattern; rest != ""; {
		switch first := rest[0]; {
		case next < len(calendarFields) && strings.HasPrefix(rest, calendarFields[next]):
			pieces, rest = append(pieces, piece{next, calendarFields[next]}), rest[len(calendarFields[next]):]
			next++
		case first == '\'':
			var quoted string
			quoted, rest, _ = strings.Cut(rest[1:], "'")
			pieces = append(pieces, piece{-1, quoted})
		case 'a' <= first|0x20 && first|0x20 <= 'z':
			return nil, nil, false
		default:
			pieces, rest = append(pieces, piece{-1, rest[:1]}), rest[1:]
		}
	}
	zone, err := time.LoadLocation(f.zone)
	return pieces, zone, err == nil && next > 0
}

func formatPieces(pieces []piece, t time.Time) string {
	numbers := [len(calendarFields)]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1e6}
	var text []byte
	for _, p := range pieces {
		if p.field < 0 {
			text = append(text, p.text...)
		} else {
			text = fmt.Appendf(text, "%0*d", len(p.text), numbers[p.field])
		}
	}
	return string(text)
}

func parsePieces(pieces []piece, text string, zone *time.Location) (time.Time, bool) {
	n, rest := [len(calendarFields)]int{1: 1, 2: 1}, text
	for _, p := range pieces {
		if len(rest) < len(p.text) {
			return time.Time{}, false
		}
		if p.field >= 0 {
			n[p.field], _ = strconv.Atoi(rest[:len(p.text)]) // a mistake does not survive the way back, below
		}
		rest = rest[len(p.text):]
	}
	t := time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], n[6]*1e6, zone)
	return t, formatPieces(pieces, t) == text
}
