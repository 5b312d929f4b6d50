package function

import (
	"errors"
	"math"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Time,
	&Scalar{
		Name: "timestampAdd", Aliases: []string{"dateAdd"},
		Doc: "A time moved by n units, from microsecond to year, in UTC. A day that the new month lacks becomes its last. " +
			"A TIMESTAMP stays one; anything else gives milliseconds. `time + INTERVAL '3' DAY` means the same.",
		Example: Example{"timestampAdd(MONTH, 1, TIMESTAMP '2024-01-31 12:00:00')", "2024-02-29 12:00:00.0"},
		Forms:   []Form{{Params: []Param{setting("unit"), long("n"), timeParam}, Result: vector.Long, Refine: refineAddUnits}},
	},
	&Scalar{
		Name: "intervalAdd",
		Doc: "`time + n * INTERVAL '1' unit`. Unlike `timestampAdd` it keeps a fraction of `n`, to the microsecond. " +
			"A fraction of a month is an error.",
		Example: Example{"TIMESTAMP '2024-01-31 00:00:00' + 1.5 * INTERVAL '1' DAY", "2024-02-01 12:00:00.0"},
		Forms:   []Form{{Params: []Param{setting("unit"), double("n"), timeParam}, Result: vector.Long, Refine: refineAddUnits}},
	},
	&Scalar{
		Name: "timestampDiff", Aliases: []string{"dateDiff"},
		Doc:     "The whole units from `a` to `b`, in UTC.",
		Example: Example{"timestampDiff('DAY', '2024-02-01', '2024-03-01')", "29"},
		Forms: []Form{{
			Params: []Param{setting("unit"), param("a", vector.Timestamp), param("b", vector.Timestamp)}, Result: vector.Long,
			Prepare: withUnit(unitsBetween),
		}},
	},
	&Scalar{
		Name:    "dateBin",
		Doc:     "The start of the bin that holds a time, where bins of a width such as `'15m'` or `'1d12h'` are laid from `origin`.",
		Example: Example{"dateBin('15m', TIMESTAMP '2024-01-01 10:44:00', TIMESTAMP '2024-01-01 00:05:00')", "2024-01-01 10:35:00.0"},
		Forms: []Form{{
			Params: []Param{setting("width"), timestampParam, param("origin", vector.Timestamp)}, Result: vector.Timestamp,
			Prepare: prepareDateBin,
		}},
	},
)

func withUnit(compute func(*Frame, calendarUnit) error) func([]vector.Value) (Kernel, error) {
	return func(settings []vector.Value) (Kernel, error) {
		unit, err := parseCalendarUnit(settings[0].Text)
		return perRow(func(f *Frame) error { return compute(f, unit) }), err
	}
}

func refineAddUnits(form *Form, args []Argument) error {
	if args[2].Type == vector.Timestamp {
		form.Params[2], form.Result = timestampParam, vector.Timestamp
	}
	form.Prepare = withUnit(addFraction)
	if form.Params[1].Type == vector.Long || args[1].Type.IsInteger() {
		form.Params[1] = long("n")
		form.Prepare = withUnit(func(f *Frame, unit calendarUnit) error { return addUnits(f, unit, f.int(1)) })
	}
	return nil
}

var errMonthFraction = errors.New("a fraction of a month has no length")

func addFraction(f *Frame, unit calendarUnit) error {
	n := f.float(1)
	switch {
	case unit >= month:
		n, unit = n*float64(unitMonths[unit]), month
	case n != math.Trunc(n):
		n, unit = math.Round(n*float64(unitMicros[unit])), microsecond
	}
	switch {
	case math.IsNaN(n) || math.Abs(n) >= 1<<63:
		return errTimeRange
	case n != math.Trunc(n):
		return errMonthFraction
	}
	return addUnits(f, unit, int64(n))
}

func addUnits(f *Frame, unit calendarUnit, n int64) error {
	microsPerTick := int64(1000)
	if f.Out.Type == vector.Timestamp {
		microsPerTick = 1
	}
	moved, fits := moveTime(f.int(2), microsPerTick, unit, n)
	if !fits {
		return errTimeRange
	}
	return f.putInt(moved)
}

func moveTime(t, microsPerTick int64, unit calendarUnit, n int64) (int64, bool) {
	const mostMonths = 1 << 40 // past any time, yet safe to count days with
	switch {
	case unit == microsecond:
		return addChecked(t, floorDiv(n, microsPerTick))
	case unit >= month && (n > mostMonths || n < -mostMonths):
		return 0, false
	case unit >= month:
		days := floorDiv(t, unitMicros[day]/microsPerTick)
		unit, n = day, addMonths(days, n*unitMonths[unit])-days
	}
	ticks, fits := multiplyChecked(n, unitMicros[unit]/microsPerTick)
	moved, sumFits := addChecked(t, ticks)
	return moved, fits && sumFits
}

func unitsBetween(f *Frame, unit calendarUnit) error {
	a, b := f.int(1), f.int(2)
	if unit < month {
		micros, fits := subtractChecked(b, a)
		return f.putChecked(micros/unitMicros[unit], fits)
	}
	early, late := min(a, b), max(a, b)
	monthIndex := func(t int64) int64 {
		y, m, _ := civilDate(floorDiv(t, unitMicros[day]))
		return 12*y + m
	}
	months := monthIndex(late) - monthIndex(early)
	if reached, fits := moveTime(early, 1, month, months); !fits || reached > late {
		months--
	}
	if b < a {
		months = -months
	}
	return f.putInt(months / unitMonths[unit])
}

var errBinWidth = errors.New("the width must be days, hours, minutes and seconds above zero, such as '15m' or '1d12h'")

func prepareDateBin(settings []vector.Value) (Kernel, error) {
	units := map[byte]calendarUnit{'d': day, 'h': hour, 'm': minute, 's': second}
	width := int64(0)
	for text := settings[0].Text; text != ""; {
		n, rest, ok := cutDigits(text, 7)
		if !ok || rest == "" || units[rest[0]|' '] == 0 || width > 1<<62 {
			return nil, errBinWidth
		}
		width, text = width+n*unitMicros[units[rest[0]|' ']], rest[1:]
	}
	if width == 0 {
		return nil, errBinWidth
	}
	return perRow(func(f *Frame) error {
		into := floorMod(floorMod(f.int(1), width)-floorMod(f.int(2), width), width)
		return f.putChecked(subtractChecked(f.int(1), into))
	}), nil
}
