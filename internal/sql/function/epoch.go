package function

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// An epochUnit is what a number of ticks since 1970 counts, in nanoseconds.
type epochUnit int64

const (
	epochMicros epochUnit = 1000
	epochMillis epochUnit = 1_000_000
)

var (
	epochUnitNames = []string{"NANOSECONDS", "MICROSECONDS", "MILLISECONDS", "SECONDS", "MINUTES", "HOURS", "DAYS"}
	epochUnits     = []epochUnit{
		1, epochMicros, epochMillis, millisPerSecond * epochMillis, millisPerMinute * epochMillis, millisPerHour * epochMillis, millisPerDay * epochMillis,
	}
)

func parseEpochUnit(name string) (epochUnit, error) {
	for i, known := range epochUnitNames {
		if strings.EqualFold(name, known) {
			return epochUnits[i], nil
		}
	}
	return 0, unknownWord("unit", name, epochUnitNames)
}

// convert restates a count in another unit, cut towards zero as Java's TimeUnit does.
func (from epochUnit) convert(x int64, to epochUnit) (int64, bool) {
	if from >= to {
		return multiplyChecked(x, int64(from/to))
	}
	return x / int64(to/from), true
}

var _ = declare(Time, epochFunctions()...)

var _ = declare(Time,
	&Scalar{
		Name: "timeConvert", Doc: "A count in another unit, from NANOSECONDS to DAYS, cut towards zero.",
		Example: Example{"timeConvert(7200, 'SECONDS', 'HOURS')", "2"},
		Forms: []Form{{
			Params: []Param{timeParam, setting("fromUnit"), setting("toUnit")}, Result: vector.Long,
			Prepare: func(settings []vector.Value) (Kernel, error) {
				from, err := parseEpochUnit(settings[1].Text)
				if err != nil {
					return nil, err
				}
				to, err := parseEpochUnit(settings[2].Text)
				return perRow(func(f *Frame) error { return f.putChecked(from.convert(f.int(0), to)) }), err
			},
		}},
	},
	&Scalar{
		Name: "toTimestamp", Doc: "Milliseconds as a TIMESTAMP.", Example: Example{"toTimestamp(1700000000123)", "2023-11-14 22:13:20.123"},
		Forms: []Form{{Params: []Param{timestampParam}, Result: vector.Timestamp, Run: copyFirst}},
	},
	&Scalar{
		Name: "fromTimestamp", Doc: "A TIMESTAMP as milliseconds, rounded down.",
		Example: Example{"fromTimestamp(TIMESTAMP '1970-01-01 00:00:01.0019')", "1001"},
		Forms:   []Form{{Params: []Param{timeParam}, Result: vector.Long, Run: copyFirst}},
	},
)

// epochFunctions declares the five conversions between milliseconds and each of four units.
func epochFunctions() []*Scalar {
	var scalars []*Scalar
	for _, unit := range []struct {
		name   string
		millis int64
	}{{"Seconds", millisPerSecond}, {"Minutes", millisPerMinute}, {"Hours", millisPerHour}, {"Days", millisPerDay}} {
		words, millis := strings.ToLower(unit.name), unit.millis
		add := func(name, doc, args string, want int64, form Form) {
			example := Example{name + "(" + args + ")", strconv.FormatInt(want, 10)}
			scalars = append(scalars, &Scalar{Name: name, Doc: doc, Example: example, Forms: []Form{form}})
		}
		to, from, ofTwelve := "toEpoch"+unit.name, "fromEpoch"+unit.name, strconv.FormatInt(12*millis, 10)
		add(to, "Whole "+words+" since 1970, cut towards zero.", ofTwelve, 12,
			Form{Params: []Param{timeParam}, Result: vector.Long, Run: func(f *Frame) { divideAll(f.Ints(), f.Args[0].Ints, millis) }})
		add(to+"Rounded", fmt.Sprintf("`%s`, cut to a multiple of n.", to), ofTwelve+", 5", 10,
			rowForm(vector.Long, func(f *Frame) error { return f.tryInt(bucketStart(f.int(0)/millis, f.int(1))) }, timeParam, long("n")))
		add(to+"Bucket", "Whole periods of n "+words+" since 1970.", ofTwelve+", 5", 2,
			rowForm(vector.Long, func(f *Frame) error {
				if f.int(1) == 0 {
					return errDivisionByZero
				}
				return f.putInt(f.int(0) / millis / f.int(1))
			}, timeParam, long("n")))
		add(from, unit.name+" as milliseconds.", "2", 2*millis,
			rowForm(vector.Long, func(f *Frame) error { return f.putChecked(multiplyChecked(f.int(0), millis)) }, long(words)))
		add(from+"Bucket", "Periods of n "+words+" as milliseconds.", "2, 5", 10*millis,
			rowForm(vector.Long, func(f *Frame) error {
				count, fits := multiplyChecked(f.int(0), f.int(1))
				if !fits {
					count = math.MaxInt64
				}
				return f.putChecked(multiplyChecked(count, millis))
			}, long("periods"), long("n")))
	}
	return scalars
}

// divideAll spells each divisor out, because the compiler turns division by a constant into a multiplication.
func divideAll(out, in []int64, millis int64) {
	switch millis {
	case millisPerSecond:
		divideBy(out, in, millisPerSecond)
	case millisPerMinute:
		divideBy(out, in, millisPerMinute)
	case millisPerHour:
		divideBy(out, in, millisPerHour)
	default:
		divideBy(out, in, millisPerDay)
	}
}

// divideBy must stay small enough to be inlined.
func divideBy(out, in []int64, divisor int64) {
	for i, x := range in[:len(out)] {
		out[i] = x / divisor
	}
}
