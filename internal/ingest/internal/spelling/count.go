package spelling

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

const unitKey = prefix + "timeUnit"

var (
	unitNames = []string{"s", "ms", "us", "ns", "days", "spreadsheet", "yyyymmdd"}
	unitList  = strings.Join(unitNames, ", ")

	dayMillis  = decimal.New(86_400_000, 0)
	unitMillis = map[string]decimal.Decimal{"s": decimal.New(1, 3), "ms": decimal.New(1, 0), "us": decimal.New(1, -3), "ns": decimal.New(1, -6), "days": dayMillis}
	// spreadsheetEpoch is 1970-01-01 in a spreadsheet's count of days.
	spreadsheetEpoch = decimal.New(25569, 0)
)

// lookalikes are the counts that stand for this century in another unit, and as milliseconds for no likely time.
var lookalikes = []struct{ least, most, what, unit string }{
	{"36526", "55153", "a spreadsheet's count of days", "spreadsheet"},
	{"19000101", "20991231", "a date without separators", "yyyymmdd"},
	{"1000000000", "4102444800", "seconds", "s"},
	{"1000000000000000", "4102444800000000", "microseconds", "us"},
	{"1000000000000000000", "4102444800000000000", "nanoseconds", "ns"},
}

func cutFraction(text string) (whole, fraction string, found bool) {
	return strings.Cut(strings.Replace(text, ",", ".", 1), ".")
}

func isCount(text string) bool {
	whole, fraction, hasMark := cutFraction(strings.TrimPrefix(text, "-"))
	return len(text) < 40 && isDigits(whole) && (!hasMark || isDigits(fraction))
}

// readCount returns a number in a TIMESTAMP column as the JSON of its milliseconds, or "" to leave it as it is.
func readCount(at sighting, unit string) (string, error) {
	switch unit {
	case "":
		whole, _, _ := cutFraction(at.text)
		for _, l := range lookalikes {
			if len(whole) == len(l.least) && l.least <= whole && whole <= l.most {
				return "", fmt.Errorf("line %d: %s would be milliseconds after 1970, and looks like %s; set %s to %s or ms",
					at.line, at.text, l.what, unitKey, l.unit)
			}
		}
		return "", nil
	case "yyyymmdd":
		day, err := time.Parse("20060102", at.text)
		if err != nil {
			return "", rowFault(at.text + " is not a date as yyyymmdd")
		}
		return strconv.FormatInt(day.UnixMilli(), 10), nil
	}
	count, err := decimal.NewFromString(strings.Replace(at.text, ",", ".", 1))
	if unit == "spreadsheet" { // its fractions of a day are rounded, and it shows nothing finer than milliseconds
		return count.Sub(spreadsheetEpoch).Mul(dayMillis).Round(0).String(), err
	}
	return count.Mul(unitMillis[unit]).RoundFloor(3).String(), err
}
