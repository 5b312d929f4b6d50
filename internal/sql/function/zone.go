package function

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"github.com/gamay-db/gamay/internal/vector"
)

// A zone converts between UTC and local time, both in milliseconds from 1970. It remembers the span of
// its last answer, so rows that are near in time cost a comparison. It serves one goroutine.
type zone struct {
	location    *time.Location
	from, until int64 // in seconds
	offset      int64
}

func loadZone(name string) (*zone, error) {
	if name == "UTC" || name == "GMT" || name == "Z" {
		return &zone{location: time.UTC}, nil
	}
	if seconds, rest, ok := cutOffset(strings.TrimPrefix(strings.TrimPrefix(name, "UTC"), "GMT")); ok && rest == "" {
		return &zone{location: time.FixedZone(name, int(seconds))}, nil
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("there is no time zone %s; write one like 'Europe/Paris' or '+05:30'", vector.Excerpt(name))
	}
	return &zone{location: location}, nil
}

// cutOffset reads Z, +01, +0100 or +01:00 from the start of text.
func cutOffset(text string) (seconds int64, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, "Z"); ok || text == "" || text[0] != '+' && text[0] != '-' {
		return 0, rest, ok
	}
	hours, rest, ok := cutDigits(text[1:], 2)
	minutes, after, hasMinutes := cutDigits(strings.TrimPrefix(rest, ":"), 2)
	if hasMinutes {
		rest = after
	}
	if seconds = 3600*hours + 60*minutes; text[0] == '-' {
		seconds = -seconds
	}
	return seconds, rest, ok && hours <= 23 && minutes <= 59
}

// cutDigits reads a number of at least one and at most the given digits from the start of text.
func cutDigits(text string, most int) (n int64, rest string, ok bool) {
	i := 0
	for ; i < min(most, len(text)) && text[i]-'0' <= 9; i++ {
		n = 10*n + int64(text[i]-'0')
	}
	return n, text[i:], i > 0
}

func (z *zone) isUTC() bool { return z.location == time.UTC }

func (z *zone) offsetAt(utc int64) int64 {
	if seconds := floorDiv(utc, millisPerSecond); seconds < z.from || seconds >= z.until {
		z.lookUp(seconds)
	}
	return z.offset
}

func (z *zone) lookUp(seconds int64) {
	const farthest = 1 << 62
	t := time.Unix(seconds, 0).In(z.location)
	_, offset := t.Zone()
	z.from, z.until, z.offset = -farthest, farthest, int64(offset)*millisPerSecond
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		z.from = start.Unix()
	}
	if !end.IsZero() {
		z.until = end.Unix()
	}
}

func (z *zone) toLocal(utc int64) int64 { return utc + z.offsetAt(utc) }

// toUTC takes the earlier of two moments that show the same time, and moves a time that the clocks skipped forward.
func (z *zone) toUTC(local int64) int64 {
	before := z.offsetAt(local - millisPerDay)
	if z.offsetAt(local-before) == before {
		return local - before
	}
	if after := z.offsetAt(local + millisPerDay); z.offsetAt(local-after) == after {
		return local - after
	}
	return local - before
}
