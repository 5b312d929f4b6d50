package function

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on what the machine has installed

	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	millisPerSecond = 1000
	millisPerMinute = 60 * millisPerSecond
	millisPerHour   = 60 * millisPerMinute
	millisPerDay    = 24 * millisPerHour
)

// A calendarUnit is a step of the clock or the calendar.
type calendarUnit uint8

const (
	microsecond calendarUnit = iota
	millisecond
	second
	minute
	hour
	day
	week
	month
	quarter
	year
)

var calendarUnitNames = []string{"microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year"}

// unitMicros and unitMonths give the length of a unit in UTC, in whichever of the two it has a fixed one.
var (
	unitMicros = [year + 1]int64{
		microsecond: 1, millisecond: 1000, second: 1000 * millisPerSecond, minute: 1000 * millisPerMinute,
		hour: 1000 * millisPerHour, day: 1000 * millisPerDay, week: 7000 * millisPerDay,
	}
	unitMonths = [year + 1]int64{month: 1, quarter: 3, year: 12}
)

func parseCalendarUnit(name string) (calendarUnit, error) {
	for unit, known := range calendarUnitNames {
		if strings.EqualFold(name, known) || strings.EqualFold(name, known+"s") {
			return calendarUnit(unit), nil
		}
	}
	return 0, unknownWord("unit", name, calendarUnitNames)
}

func unknownWord(what, word string, known []string) error {
	hint := suggest.Hint(word, known)
	if hint == "" {
		hint = "use one of " + strings.Join(known, ", ")
	}
	return fmt.Errorf("there is no %s %s; %s", what, vector.Excerpt(word), hint)
}

// The civil calendar repeats every 400 years. Counted from 1 March, a year ends with its leap day,
// and the lengths of its months follow a line: 153 days in every five.
const (
	daysPerEra      = 146_097
	daysBeforeEpoch = 719_468 // from 1 March of year 0
)

// civilDate returns the date of a day counted from 1970. time.Time is its plain twin.
func civilDate(days int64) (y, m, d int64) {
	days += daysBeforeEpoch
	era := floorDiv(days, daysPerEra)
	quarterDays := 4*uint32(days-era*daysPerEra) + 3
	century := quarterDays / daysPerEra
	quarterDays = quarterDays%daysPerEra | 3
	dayOfYear := quarterDays % 1461 / 4
	fromMarch := (5*dayOfYear + 2) / 153
	nextYear := Bit(fromMarch >= 10)
	y = 400*era + int64(100*century+quarterDays/1461) + nextYear
	return y, int64(fromMarch) + 3 - 12*nextYear, int64(dayOfYear-(153*fromMarch+2)/5) + 1
}

// firstOfMonth returns the day, counted from 1970, on which a month from 1 to 12 starts.
func firstOfMonth(y, m int64) int64 {
	early := Bit(m <= 2)
	y -= early
	era := floorDiv(y, 400)
	yearOfEra, fromMarch := uint32(y-400*era), uint32(m-3+12*early)
	return era*daysPerEra + int64(365*yearOfEra+yearOfEra/4-yearOfEra/100+(153*fromMarch+2)/5) - daysBeforeEpoch
}

// weekday is 0 for Monday. 1970 began on a Thursday.
func weekday(days int64) int64 { return floorMod(days+3, 7) }

// isoWeek returns the year that holds a week's Thursday, and the week's number in it.
func isoWeek(days int64) (y, number int64) {
	thursday := days - weekday(days) + 3
	y, _, _ = civilDate(thursday)
	return y, (thursday-firstOfMonth(y, 1))/7 + 1
}

// firstDay returns the first day of the week, month, quarter or year that holds a day.
func firstDay(unit calendarUnit, days int64) int64 {
	if unit == week {
		return days - weekday(days)
	}
	y, m, d := civilDate(days)
	switch unit {
	case month:
		return days - d + 1
	case quarter:
		return firstOfMonth(y, m-(m-1)%3)
	}
	return firstOfMonth(y, 1)
}

// addMonths moves a day, and stops at the end of a month that is too short.
func addMonths(days, months int64) int64 {
	y, m, d := civilDate(days)
	index := 12*y + m - 1 + months
	start := func(index int64) int64 { return firstOfMonth(floorDiv(index, 12), floorMod(index, 12)+1) }
	return min(start(index)+d-1, start(index+1)-1)
}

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
