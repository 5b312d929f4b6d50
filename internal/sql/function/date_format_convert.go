package function

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Time,
	&Scalar{
		Name: "dateTimeConvert",
		Doc: "A time in another format, cut to a granularity such as `'15:MINUTES'`. Formats are those of a schema's time columns: " +
			"`'1:SECONDS:EPOCH'`, `'1:DAYS:SIMPLE_DATE_FORMAT:yyyy-MM-dd tz(Asia/Tokyo)'`, `'EPOCH|SECONDS'`, `'TIMESTAMP'`. " +
			"The result is a STRING for a pattern, else a LONG. Buckets are laid from 1970 in UTC; but with a `bucketZone`, " +
			"or an output pattern and so its zone, they follow that zone's clock and start afresh with each larger unit.",
		Example: Example{"dateTimeConvert(1700000000, '1:SECONDS:EPOCH', '1:MINUTES:SIMPLE_DATE_FORMAT:HH:mm', '15:MINUTES')", "22:00"},
		Forms: []Form{{
			Params: []Param{
				timeParam, constant("inputFormat"), constant("outputFormat"), constant("granularity"), constant("bucketZone").orText(""),
			},
			Refine: refineConvert, Prepare: prepareConvert,
		}},
	},
)

// A timeFormat is a count of periods since 1970, or a pattern.
type timeFormat struct {
	size    int64
	unit    epochUnit
	pattern *jodaPattern
	isISO   bool // no pattern was given, so any ISO 8601 time is read
}

// parseTimeFormat takes any pattern, where a schema wants one that sorts.
func parseTimeFormat(text string) (format timeFormat, err error) {
	switch f := schema.SplitFormat(text); {
	case f.Kind == "TIMESTAMP":
		return timeFormat{size: 1, unit: epochMillis}, nil
	case f.Kind == "EPOCH":
		return parsePeriod(f.Size, f.Unit)
	case f.Kind == "SIMPLE_DATE_FORMAT" && f.Pattern == "":
		format.isISO = true
		format.pattern, err = compileJoda("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", "UTC")
		return format, err
	case f.Kind == "SIMPLE_DATE_FORMAT":
		format.pattern, err = compileJoda(f.Pattern, cmp.Or(f.Zone, "UTC"))
		return format, err
	}
	return format, fmt.Errorf("%s is not a time format such as '1:SECONDS:EPOCH' or '1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd'", vector.Excerpt(text))
}

func parsePeriod(size, unit string) (period timeFormat, err error) {
	if period.size, err = strconv.ParseInt(size, 10, 32); err != nil || period.size < 1 {
		return period, fmt.Errorf("the size %s is not a whole number above zero", vector.Excerpt(size))
	}
	period.unit, err = parseEpochUnit(unit)
	return period, err
}

func parseGranularity(text string) (timeFormat, error) {
	if size, unit, found := strings.Cut(text, ":"); found {
		return parsePeriod(size, unit)
	}
	if unit, size, found := strings.Cut(text, "|"); found {
		return parsePeriod(size, unit)
	}
	return parsePeriod("1", text)
}

func refineConvert(form *Form, args []Argument) error {
	input, err := parseTimeFormat(args[1].Value.Text)
	if err != nil {
		return err
	}
	if input.pattern != nil {
		form.Params[0] = text("time")
	}
	output, err := parseTimeFormat(args[2].Value.Text)
	if form.Result = vector.Long; output.pattern != nil {
		form.Result = vector.String
	}
	return err
}

// A timeConversion is a prepared call of dateTimeConvert.
type timeConversion struct {
	input, output, granularity timeFormat
	bucketZone                 *zone // nil: buckets are laid from 1970
}

func prepareConvert(settings []vector.Value) (Kernel, error) {
	var c timeConversion
	var err error
	if c.input, err = parseTimeFormat(settings[1].Text); err != nil {
		return nil, err
	}
	if c.output, err = parseTimeFormat(settings[2].Text); err != nil {
		return nil, err
	}
	if c.granularity, err = parseGranularity(settings[3].Text); err != nil {
		return nil, err
	}
	if name := settings[4].Text; name != "" {
		c.bucketZone, err = loadZone(name)
	} else if c.output.pattern != nil {
		c.bucketZone = c.output.pattern.zone
	}
	return perRow(c.compute), err
}

func (c *timeConversion) compute(f *Frame) error {
	millis, err := c.read(f)
	if err != nil {
		return err
	}
	start := c.bucket(millis)
	switch {
	case start > millis:
		return errTimeRange
	case c.output.pattern != nil:
		return f.putData(c.output.pattern.format(f.Out.Data, start))
	}
	count, fits := epochMillis.convert(start, c.output.unit)
	return f.putChecked(count/c.output.size, fits)
}

func (c *timeConversion) read(f *Frame) (int64, error) {
	if c.input.isISO {
		t, err := vector.Parse(vector.Timestamp, f.text(0))
		return vector.TimestampToMillis(t.Int), err
	}
	if c.input.pattern != nil {
		return c.input.pattern.parse(f.text(0))
	}
	count, fits := multiplyChecked(f.int(0), c.input.size)
	millis, millisFit := c.input.unit.convert(count, epochMillis)
	if !fits || !millisFit {
		return 0, errTimeRange
	}
	return millis, nil
}

func (c *timeConversion) bucket(utc int64) int64 {
	length, _ := c.granularity.unit.convert(c.granularity.size, epochMillis)
	if length <= 1 {
		return utc
	}
	if c.bucketZone == nil {
		return utc - floorMod(utc, length)
	}
	local := c.bucketZone.toLocal(utc)
	switch unit, _ := c.granularity.unit.convert(1, epochMillis); unit {
	case millisPerDay:
		return c.bucketZone.toUTC((daysOf(local) - (dayOf(local)-1)%c.granularity.size) * millisPerDay)
	case millisPerHour:
		if length > millisPerHour {
			return c.bucketZone.toUTC(local - floorMod(local, millisPerDay)%length)
		}
		return utc - floorMod(local, millisPerHour)
	case millisPerMinute, millisPerSecond:
		return utc - floorMod(local, 60*unit)%length
	}
	return utc - floorMod(local, millisPerSecond)%length
}
