package function

import (
	"errors"

	"github.com/gamay-db/gamay/internal/simd"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Time, &Scalar{
	Name: "dateTrunc",
	Doc: "The start of the millisecond, second, minute, hour, day, week (Monday), month, quarter or year that holds a time, " +
		"in a zone. A TIMESTAMP gives a TIMESTAMP, unless `outputUnit` asks for a count. A number counts `inputUnit`, " +
		"by default MILLISECONDS, and gives a LONG of `outputUnit`, by default the same.",
	Example: Example{"DATE_TRUNC('month', TIMESTAMP '2024-02-29 08:30:00')", "2024-02-01 00:00:00.0"},
	Forms: []Form{{
		Params: []Param{
			setting("unit"), timeParam, setting("inputUnit").orText("MILLISECONDS"), zoneParam, setting("outputUnit").orText(""),
		},
		Refine: func(form *Form, args []Argument) error {
			form.Result = vector.Long
			if args[1].Type == vector.Timestamp && len(args) < len(form.Params) {
				form.Params[1], form.Result = timestampParam, vector.Timestamp
			}
			form.Prepare = prepareDateTrunc
			return nil
		},
	}},
})

var (
	zoneParam = setting("zone").orText("UTC")

	errTimeRange = errors.New("the time is out of range")
)

func prepareDateTrunc(settings []vector.Value) (Kernel, error) {
	unit, err := parseCalendarUnit(settings[0].Text)
	if err != nil {
		return nil, err
	}
	input, err := parseEpochUnit(settings[2].Text)
	if err != nil {
		return nil, err
	}
	z, err := loadZone(settings[3].Text)
	if err != nil {
		return nil, err
	}
	output := input
	if settings[4].Text != "" {
		if output, err = parseEpochUnit(settings[4].Text); err != nil {
			return nil, err
		}
	}
	counts := perRow(func(f *Frame) error { return truncateCount(f, unit, z, input, output) })
	timestamps := perRow(func(f *Frame) error { return truncateCount(f, unit, z, epochMicros, epochMicros) })
	return func(f *Frame) {
		switch isTimestamp := f.Out.Type == vector.Timestamp; {
		case unit == microsecond && isTimestamp:
			f.Out.AppendAll(f.Args[1].Vector)
		case z.isUTC() && isTimestamp:
			truncateUTC(f, f.Args[1].Ints, unit, true)
		case isTimestamp:
			timestamps(f)
		case z.isUTC() && input == epochMillis && output == epochMillis:
			truncateUTC(f, f.Args[1].Ints, unit, false)
		default:
			counts(f)
		}
	}, nil
}

// truncateCount is the general case, and the plain twin of truncateUTC.
func truncateCount(f *Frame, unit calendarUnit, z *zone, input, output epochUnit) error {
	if unit == microsecond && input < epochMillis {
		return f.putChecked(epochMicros.convert(floorDiv(f.int(1), int64(epochMicros/input)), output))
	}
	millis, fits := input.convert(f.int(1), epochMillis)
	if input < epochMillis {
		millis = floorDiv(f.int(1), int64(epochMillis/input))
	}
	start := z.truncate(unit, millis)
	result, resultFits := epochMillis.convert(start, output)
	if !fits || !resultFits || start > millis {
		return errTimeRange
	}
	return f.putInt(result)
}

// truncate keeps the offset for units of the clock, so that the two hours that share a name in autumn stay apart.
func (z *zone) truncate(unit calendarUnit, utc int64) int64 {
	local := z.toLocal(utc)
	switch days := floorDiv(local, millisPerDay); {
	case unit <= millisecond:
		return utc
	case unit < day:
		return utc - floorMod(local, unitMicros[unit]/1000)
	case unit == day:
		return z.toUTC(days * millisPerDay)
	default:
		return z.toUTC(firstDay(unit, days) * millisPerDay)
	}
}

// truncateUTC is the time axis of most dashboards. Each length is spelt out so that its division becomes a multiplication.
func truncateUTC(f *Frame, in []int64, unit calendarUnit, micros bool) {
	out := f.Ints()
	if len(out) >= 64 && inOneBucket(out, in[:len(out)], unit, micros) {
		return
	}
	wrapped := floorToUnit(out, in, unit, micros)
	for i := 0; wrapped != 0 && i < len(out); i++ {
		if out[i] > in[i] { // the start lies before the earliest time there is
			f.fail(i, errTimeRange)
		}
	}
}

// inOneBucket fills out if the earliest time and the latest have the same start, as in rows that arrive in order.
func inOneBucket(out, in []int64, unit calendarUnit, micros bool) bool {
	var starts [3]int64
	floorToUnit(starts[:], []int64{in[0], in[len(in)/2], in[len(in)-1]}, unit, micros)
	if starts[0] != starts[1] || starts[0] != starts[2] {
		return false
	}
	least, most := simd.MinMax(in)
	if floorToUnit(starts[:2], []int64{least, most}, unit, micros) != 0 || starts[0] != starts[1] {
		return false
	}
	out[0] = starts[0]
	for done := 1; done < len(out); done *= 2 {
		copy(out[done:], out[:done])
	}
	return true
}

func floorToUnit(out, in []int64, unit calendarUnit, micros bool) (wrapped int64) {
	switch {
	case unit > day && micros:
		wrapped = floorToCalendar(out, in, unit, 1000*millisPerDay)
	case unit > day:
		wrapped = floorToCalendar(out, in, unit, millisPerDay)
	default:
		length := unitMicros[unit]
		if !micros {
			length /= 1000
		}
		wrapped = floorToLength(out, in, length)
	}
	return wrapped
}

func floorToLength(out, in []int64, length int64) (wrapped int64) {
	switch length {
	case 1000:
		return floorTo(out, in, 1000)
	case 1_000_000:
		return floorTo(out, in, 1_000_000)
	case millisPerMinute:
		return floorTo(out, in, millisPerMinute)
	case millisPerHour:
		return floorTo(out, in, millisPerHour)
	case millisPerDay:
		return floorTo(out, in, millisPerDay)
	case 1000 * millisPerMinute:
		return floorTo(out, in, 1000*millisPerMinute)
	case 1000 * millisPerHour:
		return floorTo(out, in, 1000*millisPerHour)
	case 1000 * millisPerDay:
		return floorTo(out, in, 1000*millisPerDay)
	}
	copy(out, in)
	return 0
}

// floorTo must stay small enough to be inlined. It returns other than 0 if a result wrapped around.
func floorTo(out, in []int64, length int64) (wrapped int64) {
	for i, x := range in[:len(out)] {
		rest := x % length
		start := x - rest - rest>>63&length
		out[i] = start
		wrapped |= x &^ start
	}
	return wrapped >> 63
}

func floorToCalendar(out, in []int64, unit calendarUnit, perDay int64) (wrapped int64) {
	for i, x := range in[:len(out)] {
		var days int64
		if perDay == millisPerDay {
			days = floorDiv(x, millisPerDay)
		} else {
			days = floorDiv(x, 1000*millisPerDay)
		}
		if unit == month && uint64(days) < uint64(len(recentDates)) {
			days -= int64(recentDates[days].day) - 1
		} else {
			days = firstDay(unit, days)
		}
		out[i] = days * perDay
		wrapped |= x &^ out[i]
	}
	return wrapped >> 63
}
