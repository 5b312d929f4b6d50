package function

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A dateField is a part of a local time, given in milliseconds.
type dateField struct {
	names     []string
	doc, want string // want is for exampleTime
	of        func(local int64) int64
}

const exampleTime = "TIMESTAMP '2021-01-03 14:05:06.789'"

var dateFields = []dateField{
	{[]string{"year"}, "The year.", "2021", yearOf},
	{[]string{"quarter"}, "The quarter, from 1 to 4.", "1", func(t int64) int64 { return (monthOf(t) + 2) / 3 }},
	{[]string{"month", "monthOfYear"}, "The month, from 1 to 12.", "1", monthOf},
	{[]string{"week", "weekOfYear"}, "The ISO week, from 1 to 53.", "53", weekOf},
	{[]string{"yearOfWeek", "yow"}, "The year that the ISO week belongs to.", "2020", weekYearOf},
	{[]string{"dayOfYear", "doy"}, "The day of the year, from 1.", "3", dayOfYearOf},
	{[]string{"day", "dayOfMonth"}, "The day of the month, from 1.", "3", dayOf},
	{[]string{"dayOfWeek", "dow"}, "The day of the week, from 1 for Monday to 7.", "7", dayOfWeekOf},
	{[]string{"hour"}, "The hour, from 0 to 23.", "14", hourOf},
	{[]string{"minute"}, "The minute of the hour.", "5", minuteOf},
	{[]string{"second"}, "The second of the minute.", "6", secondOf},
	{[]string{"millisecond"}, "The millisecond of the second.", "789", millisecondOf},
}

// extractOnlyFields have no function of their own.
var extractOnlyFields = []dateField{
	{names: []string{"isoDow"}, of: dayOfWeekOf},
	{names: []string{"isoYear"}, of: weekYearOf},
	{names: []string{"decade"}, of: func(t int64) int64 { return floorDiv(yearOf(t), 10) }},
	{names: []string{"century"}, of: func(t int64) int64 { return floorDiv(yearOf(t)+99, 100) }},
	{names: []string{"millennium"}, of: func(t int64) int64 { return floorDiv(yearOf(t)+999, 1000) }},
}

func daysOf(t int64) int64        { return floorDiv(t, millisPerDay) }
func yearOf(t int64) int64        { y, _, _ := civilDate(daysOf(t)); return y }
func monthOf(t int64) int64       { _, m, _ := civilDate(daysOf(t)); return m }
func dayOf(t int64) int64         { _, _, d := civilDate(daysOf(t)); return d }
func weekOf(t int64) int64        { _, number := isoWeek(daysOf(t)); return number }
func weekYearOf(t int64) int64    { y, _ := isoWeek(daysOf(t)); return y }
func dayOfYearOf(t int64) int64   { return daysOf(t) - firstDay(year, daysOf(t)) + 1 }
func dayOfWeekOf(t int64) int64   { return weekday(daysOf(t)) + 1 }
func hourOf(t int64) int64        { return floorMod(t, millisPerDay) / millisPerHour }
func minuteOf(t int64) int64      { return floorMod(t, millisPerHour) / millisPerMinute }
func secondOf(t int64) int64      { return floorMod(t, millisPerMinute) / millisPerSecond }
func millisecondOf(t int64) int64 { return floorMod(t, millisPerSecond) }

var _ = declare(Time, fieldFunctions()...)

var _ = declare(Time,
	&Scalar{
		Name: "extract", Aliases: []string{"datePart"},
		Doc: "`EXTRACT(field FROM time)`, in UTC. The field is the name of any function from `year` to `millisecond`, ISODOW, ISOYEAR, " +
			"DECADE, CENTURY, MILLENNIUM, MICROSECOND (of the second), or EPOCH for whole seconds since 1970.",
		Example: Example{"EXTRACT(DOW FROM " + exampleTime + ")", "7"},
		Forms:   []Form{{Params: []Param{constant("field"), timeParam}, Result: vector.Int, Refine: refineExtractField}},
	},
	offsetFunction("timezoneHour", "The whole hours of a zone's offset from UTC at a time, by default the start of 1970.", "-3",
		func(offset int64) int64 { return offset / millisPerHour }),
	offsetFunction("timezoneMinute", "The minutes of that offset beyond its whole hours.", "-30",
		func(offset int64) int64 { return offset % millisPerHour / millisPerMinute }),
)

func fieldFunctions() []*Scalar {
	var scalars []*Scalar
	for _, field := range dateFields {
		scalars = append(scalars, &Scalar{
			Name: field.names[0], Aliases: field.names[1:], Doc: field.doc,
			Example: Example{field.names[0] + "(" + exampleTime + ")", field.want},
			Forms: []Form{{
				Params: []Param{timeParam, zoneParam}, Result: vector.Int,
				Prepare: func(settings []vector.Value) (Kernel, error) {
					z, err := loadZone(settings[1].Text)
					if err != nil || z.isUTC() {
						return field.inUTC(0), err
					}
					return localField(z, field.of), nil
				},
			}},
		})
	}
	return scalars
}

// inUTC returns the field's kernel. The hour, which charts group by most, is spared a call for each row.
func (d dateField) inUTC(arg int) Kernel {
	if d.names[0] != "hour" {
		return mapInts(arg, d.of)
	}
	return func(f *Frame) {
		out := f.Ints()
		for i, t := range f.Args[arg].Ints[:len(out)] {
			if out[i] = int64(uint64(t) / millisPerHour % 24); t < 0 {
				out[i] = hourOf(t)
			}
		}
	}
}

func localField(z *zone, of func(local int64) int64) Kernel {
	return func(f *Frame) {
		out := f.Ints()
		for i, utc := range f.Args[0].Ints[:len(out)] {
			local, fits := addChecked(utc, z.offsetAt(utc))
			if out[i] = of(local); !fits {
				f.fail(i, errTimeRange)
			}
		}
	}
}

func mapInts(arg int, apply func(int64) int64) Kernel {
	return func(f *Frame) {
		out := f.Ints()
		for i, x := range f.Args[arg].Ints[:len(out)] {
			out[i] = apply(x)
		}
	}
}

func refineExtractField(form *Form, args []Argument) error {
	name, known := strings.TrimSuffix(sql.CanonicalName(args[0].Value.Text), "s"), []string{"epoch", "microsecond"}
	switch name {
	case "epoch":
		form.Result, form.Run = vector.Long, mapInts(1, func(t int64) int64 { return floorDiv(t, millisPerSecond) })
		return nil
	case "microsecond":
		form.Params[1], form.Run = timestampParam, mapInts(1, func(t int64) int64 { return floorMod(t, unitMicros[second]) })
		return nil
	}
	for _, field := range slices.Concat(dateFields, extractOnlyFields) {
		if slices.ContainsFunc(field.names, func(other string) bool { return sql.CanonicalName(other) == name }) {
			form.Run = field.inUTC(1)
			return nil
		}
		known = append(known, field.names[0])
	}
	return unknownWord("field", args[0].Value.Text, known)
}

func offsetFunction(name, doc, ofNewfoundland string, part func(offset int64) int64) *Scalar {
	return &Scalar{
		Name: name, Doc: doc, Example: Example{name + "('America/St_Johns')", ofNewfoundland},
		Forms: []Form{{
			Params: []Param{setting("zone"), timeParam.orInt(0)}, Result: vector.Int,
			Prepare: func(settings []vector.Value) (Kernel, error) {
				z, err := loadZone(settings[0].Text)
				return mapInts(1, func(utc int64) int64 { return part(z.offsetAt(utc)) }), err
			},
		}},
	}
}
