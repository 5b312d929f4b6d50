package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

var (
	unitNames = []string{"NANOSECONDS", "MICROSECONDS", "MILLISECONDS", "SECONDS", "MINUTES", "HOURS", "DAYS"}
	units     = []time.Duration{time.Nanosecond, time.Microsecond, time.Millisecond, time.Second, time.Minute, time.Hour, 24 * time.Hour}
)

// readDateTimeFormat checks what a dateTime field says about its values. Values are stored as they come.
func readDateTimeFormat(spec *document.Node, t vector.Type) TimeFormat {
	format := spec.Get("format")
	if t == vector.Timestamp {
		if given, _ := parseFormat(format.Text()); given.tick != 0 && given.tick != time.Millisecond {
			format.Warnf("a TIMESTAMP column ignores its format and reads numbers as epoch milliseconds")
		}
		format.SetText("TIMESTAMP")
	}
	parsed, err := parseFormat(format.Required().Text())
	if err != nil {
		format.Failf("cannot read %s: %v", vector.Excerpt(format.Text()), err)
	}
	if granularity := spec.Get("granularity"); granularity.Exists() {
		if err := checkGranularity(granularity.Text()); err != nil {
			granularity.Failf("cannot read %s: %v", vector.Excerpt(granularity.Text()), err)
		}
	}
	if sample := spec.Get("sampleValue"); sample.Text() != "" && parsed.tick != 0 && !strings.HasSuffix(format.Text(), "TIMESTAMP") {
		count, err := strconv.ParseFloat(sample.Text(), 64)
		if years := count * parsed.tick.Hours() / 24 / 365.25; err != nil || years < 0.999 || years > 101 {
			sample.Failf("%s is not a time from 1971 to 2071 in the format %s", vector.Excerpt(sample.Text()), format.Text())
		}
	}
	parsed.dataType = t
	return parsed
}

// FormatParts are the words of a time format, none of them checked.
type FormatParts struct {
	Kind          string
	Size, Unit    string // of an EPOCH
	Pattern, Zone string // of a SIMPLE_DATE_FORMAT; either may be empty
}

// SplitFormat reads size:unit:kind[:pattern [tz(zone)]], or the newer kind|unit|size and kind|pattern|zone.
func SplitFormat(format string) FormatParts {
	if !startsWithDigit(format) {
		parts := split(format, "|", 3)
		return FormatParts{Kind: parts[0], Unit: cmp.Or(parts[1], "MILLISECONDS"), Size: cmp.Or(parts[2], "1"), Pattern: parts[1], Zone: parts[2]}
	}
	parts := split(format, ":", 4)
	f := FormatParts{Size: parts[0], Unit: parts[1], Kind: parts[2], Pattern: parts[3]}
	if pattern, zone, found := strings.Cut(f.Pattern, "tz("); found {
		f.Pattern, f.Zone = strings.TrimSpace(pattern), strings.Trim(zone, " )")
	}
	return f
}

func parseFormat(format string) (TimeFormat, error) {
	switch f := SplitFormat(format); f.Kind {
	case "EPOCH":
		tick, err := parseTick(f.Size, f.Unit)
		return TimeFormat{tick: tick}, err
	case "SIMPLE_DATE_FORMAT":
		return TimeFormat{pattern: f.Pattern, zone: f.Zone}, checkPattern(f.Pattern)
	case "TIMESTAMP":
		return TimeFormat{tick: time.Millisecond}, nil
	}
	return TimeFormat{}, errors.New("expected a format such as 1:MILLISECONDS:EPOCH, EPOCH|SECONDS, SIMPLE_DATE_FORMAT|yyyy-MM-dd or TIMESTAMP")
}

func checkGranularity(granularity string) (err error) {
	if startsWithDigit(granularity) {
		size, unit, _ := strings.Cut(granularity, ":")
		_, err = parseTick(size, unit)
	} else {
		unit, size, _ := strings.Cut(granularity, "|")
		_, err = parseTick(cmp.Or(size, "1"), unit)
	}
	return err
}

func parseTick(size, unit string) (time.Duration, error) {
	count, err := strconv.ParseInt(size, 10, 32)
	for i, name := range unitNames {
		switch {
		case name != unit:
		case err != nil || count < 1 || count > int64(math.MaxInt64/units[i]):
			return 0, fmt.Errorf("%s is not a usable number of %s", vector.Excerpt(size), unit)
		default:
			return time.Duration(count) * units[i], nil
		}
	}
	return 0, fmt.Errorf("%s is not one of %s%s", vector.Excerpt(unit), strings.Join(unitNames, ", "), document.Hint(unit, unitNames))
}

// checkPattern wants a pattern whose texts sort as their times do.
func checkPattern(pattern string) error {
	const largestFirst = "yMdHmsS"
	reached, quoted := 0, false
	for _, r := range pattern {
		switch rank := strings.IndexRune(largestFirst, r); {
		case r == '\'':
			quoted = !quoted
		case quoted || rank < 0:
		case rank < reached:
			return errors.New("a pattern must run from the largest field to the smallest, as yyyy-MM-dd HH:mm:ss does")
		default:
			reached = rank
		}
	}
	return nil
}

func startsWithDigit(text string) bool { return text != "" && text[0]-'0' <= 9 }

// split returns exactly n pieces, the missing ones empty.
func split(text, separator string, n int) []string {
	parts := make([]string, n)
	copy(parts, strings.SplitN(text, separator, n))
	return parts
}
