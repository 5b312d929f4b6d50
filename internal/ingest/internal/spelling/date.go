package spelling

import (
	"regexp"
	"strings"
	"time"
)

func dateOrder() convention {
	return convention{key: prefix + "dateOrder", sides: [2]string{"dmy", "mdy"}, parse: parseDate, likely: func(at sighting) int {
		if day, _, _ := strings.Cut(at.text, "."); len(day) <= 2 { // the countries that write dots put the day first
			return 0
		}
		return neither
	}}
}

var (
	clockPart = regexp.MustCompile(`[ T]\d?\d:\d\d.*$`)
	weekday   = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*`)
	zoneName  = strings.NewReplacer(" ", "", "UTC+", "+", "UTC-", "-", "GMT+", "+", "GMT-", "-", "UTC", "Z", "GMT", "Z")

	// A year has four digits, since 01/02/03 has too many readings.
	plainLayouts   = []string{"2006 1 2", "2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006", "2006 Jan 2"}
	orderedLayouts = [2]string{"2 1 2006", "1 2 2006"}
	clockLayouts   = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	zoneLayouts    = []string{"", "Z07:00", "Z0700", "Z07"}
)

func parseDate(text string) (found readings) {
	if isISO(text) {
		return found
	}
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	var clock string
	if at := clockPart.FindStringIndex(text); at != nil {
		var ok bool
		if clock, ok = parseClock(text[at[0]+1:]); !ok {
			return found
		}
		text = text[:at[0]]
	}
	text = strings.Join(strings.FieldsFunc(weekday.ReplaceAllString(text, ""), func(r rune) bool { return strings.ContainsRune(" -/.,年月日", r) }), " ")
	for side, layout := range orderedLayouts {
		if day, err := time.Parse(layout, text); err == nil {
			found[side] = day.Format(time.DateOnly) + clock
		}
	}
	for i := 0; i < len(plainLayouts) && found == (readings{}); i++ {
		if day, err := time.Parse(plainLayouts[i], text); err == nil {
			found[0] = day.Format(time.DateOnly) + clock
			found[1] = found[0]
		}
	}
	return found
}

// isISO spares the usual spelling, which a column reads by itself.
func isISO(text string) bool {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' || !isDigits(text[8:10]) {
		return false
	}
	return len(text) == len(time.DateOnly) || len(text) >= len(time.DateTime) && text[13] == ':' && strings.Trim(text[11:], "0123456789:.+-Z") == ""
}

// parseClock returns what follows the date in RFC 3339. Of the zones' names it knows only UTC's, since the others repeat.
func parseClock(text string) (string, bool) {
	text = zoneName.Replace(text)
	for _, zone := range zoneLayouts {
		for _, layout := range clockLayouts {
			if clock, err := time.ParseInLocation(layout+zone, text, time.UTC); err == nil {
				return clock.Format("T15:04:05.999999999Z07:00"), true
			}
		}
	}
	return "", false
}
