package function

import (
	"fmt"
	"strings"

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
	name = strings.TrimPrefix(strings.TrimPrefix(name, "SQL_TSI_"), "sql_tsi_") // JDBC's spelling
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

type packedDate struct {
	year       uint16
	month, day uint8
}

// recentDates holds the days from 1970 into the 2050s. The part of it that a table's rows use fits the nearest cache.
var recentDates = func() (dates [1 << 15]packedDate) {
	for days := range dates {
		y, m, d := computeDate(int64(days))
		dates[days] = packedDate{uint16(y), uint8(m), uint8(d)}
	}
	return dates
}()

// civilDate returns the date of a day counted from 1970. time.Time is its plain twin.
func civilDate(days int64) (y, m, d int64) {
	if uint64(days) >= uint64(len(recentDates)) {
		return computeDate(days)
	}
	date := recentDates[days]
	return int64(date.year), int64(date.month), int64(date.day)
}

func computeDate(days int64) (y, m, d int64) {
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
