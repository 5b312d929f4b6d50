package function

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// Ago is ago(duration), with the current time put before its argument.
var Ago = &Scalar{Name: "ago", Forms: []Form{{
	Params: []Param{long("now"), setting("duration")},
	Result: vector.Long,
	Prepare: func(settings []vector.Value) (Kernel, error) {
		millis, err := parseDuration(settings[1].Text)
		return perRow(func(f *Frame) error { return f.putChecked(subtractChecked(f.int(0), millis)) }), err
	},
}}}

var isoDuration = regexp.MustCompile(`(?i)^([-+]?)P(?:([-+]?\d{1,9})D)?(?:T(?:([-+]?\d{1,9})H)?(?:([-+]?\d{1,12})M)?(?:([-+]?\d{1,12}(?:\.\d*)?)S)?)?$`)

// parseDuration reads what Java's Duration does, such as P2DT3H or PT0.5S, as milliseconds.
func parseDuration(text string) (int64, error) {
	parts := isoDuration.FindStringSubmatch(text)
	if parts == nil || strings.Join(parts[2:], "") == "" {
		return 0, fmt.Errorf("%s is not an ISO 8601 duration of days, hours, minutes and seconds, such as 'P1D' or 'PT1H30M'",
			vector.Excerpt(text))
	}
	var total int64
	for i, unit := range []int64{86_400_000, 3_600_000, 60_000} {
		count, _ := strconv.ParseInt(parts[2+i], 10, 64) // 0 if absent
		total += count * unit
	}
	if seconds, err := vector.ParseDecimal(nil, parts[5]); err == nil {
		millis, _, _ := DecimalFloor(seconds, 3)
		total += millis
	}
	if parts[1] == "-" {
		total = -total
	}
	return total, nil
}
