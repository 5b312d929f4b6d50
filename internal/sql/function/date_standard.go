package function

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/vector"
)

// The forms here are the standard's and those of other databases, which BI tools write. They all give a TIMESTAMP.

var _ = declare(Time,
	&Scalar{
		Name: "date", Doc: "The midnight, in UTC, that starts the day of a time, as `CAST(time AS DATE)` gives.",
		Example: Example{"date('2024-03-09 07:05:00')", "2024-03-09 00:00:00.0"},
		Forms:   []Form{rowForm(vector.Timestamp, func(f *Frame) error { return f.putDay(f.day(0)) }, timestampParam)},
	},
	&Scalar{
		Name: "lastDay", Doc: "The last day of the month that holds a time.", Example: Example{"lastDay(DATE '2024-02-09')", "2024-02-29 00:00:00.0"},
		Forms: []Form{rowForm(vector.Timestamp, func(f *Frame) error { return f.putDay(addMonths(firstDay(month, f.day(0)), 1) - 1) }, timestampParam)},
	},
	&Scalar{
		Name: "makeDate", Doc: "The midnight of a date. One that the calendar lacks is an error.",
		Example: Example{"makeDate(2024, 2, 29)", "2024-02-29 00:00:00.0"},
		Forms:   []Form{rowForm(vector.Timestamp, makeDate, long("year"), long("month"), long("day"))},
	},
	&Scalar{
		Name: "atTimeZone", Doc: "`time AT TIME ZONE zone`: what the zone's clocks show at a time.",
		Example: Example{"TIMESTAMP '2024-07-01 12:00:00' AT TIME ZONE 'Europe/Paris'", "2024-07-01 14:00:00.0"},
		Forms: []Form{{Params: []Param{timestampParam, setting("zone")}, Result: vector.Timestamp,
			Prepare: func(settings []vector.Value) (Kernel, error) { return zoneChange("UTC", settings[1].Text) }}},
	},
	&Scalar{
		Name: "convertTz", Doc: "What the clocks of zone `to` show when those of zone `from` show a time.",
		Example: Example{"convertTz(TIMESTAMP '2024-07-01 14:00:00', 'Europe/Paris', 'UTC')", "2024-07-01 12:00:00.0"},
		Forms: []Form{{Params: []Param{timestampParam, setting("from"), setting("to")}, Result: vector.Timestamp,
			Prepare: func(settings []vector.Value) (Kernel, error) { return zoneChange(settings[1].Text, settings[2].Text) }}},
	},
)

// day returns the day, counted from 1970, of an argument that is a TIMESTAMP.
func (f *Frame) day(arg int) int64 { return floorDiv(f.int(arg), unitMicros[day]) }

func (f *Frame) putDay(days int64) error { return f.putTime(multiplyChecked(days, unitMicros[day])) }

func (f *Frame) putTime(t int64, fits bool) error {
	if !fits {
		return errTimeRange
	}
	return f.putInt(t)
}

func makeDate(f *Frame) error {
	y, m, d := f.int(0), f.int(1), f.int(2)
	if y != int64(int32(y)) {
		return errTimeRange
	}
	if m < 1 || m > 12 || d < 1 || d > addMonths(firstOfMonth(y, m), 1)-firstOfMonth(y, m) {
		return fmt.Errorf("there is no date %d-%02d-%02d", y, m, d)
	}
	return f.putDay(firstOfMonth(y, m) + d - 1)
}

func zoneChange(fromName, toName string) (Kernel, error) {
	from, err := loadZone(fromName)
	if err != nil {
		return nil, err
	}
	to, err := loadZone(toName)
	return perRow(func(f *Frame) error {
		millis := floorDiv(f.int(0), 1000)
		return f.putTime(addChecked(f.int(0), 1000*(to.toLocal(from.toUTC(millis))-millis)))
	}), err
}

// toUnitForm is FLOOR(time TO unit), or CEIL if up.
func toUnitForm(up bool) Form {
	prepare := func(settings []vector.Value) (Kernel, error) {
		unit, err := parseCalendarUnit(settings[1].Text)
		return func(f *Frame) {
			in := f.Args[0].Ints
			if truncateUTC(f, in, unit, true); !up {
				return
			}
			for i, start := range f.Out.Ints {
				var fits bool
				if f.Out.Ints[i], fits = moveTime(start, 1, unit, Bit(start < in[i])); !fits {
					f.fail(i, errTimeRange)
				}
			}
		}, err
	}
	return Form{Params: []Param{timestampParam, setting("unit")}, Result: vector.Timestamp, Prepare: prepare}
}
