package function

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Time,
	&Scalar{
		Name: "toDateTime",
		Doc: "A time as text. The pattern is Joda-Time's, in English: `yyyy`, `MM`, `MMM`, `dd`, `DDD`, `xxxx` (week-year), `ww`, `e`, `EEE`, " +
			"`HH`, `hh` with `a`, `mm`, `ss`, `SSS`, `Z` (+0100), `ZZ` (+01:00), `ZZZ` (the zone's name), and literal text in single quotes.",
		Example: Example{"toDateTime(1700000000000, 'EEE d MMM yyyy, HH:mm ZZ', 'Asia/Tokyo')", "Wed 15 Nov 2023, 07:13 +09:00"},
		Forms: []Form{{
			Params: []Param{timeParam, setting("pattern"), zoneParam}, Result: vector.String,
			Prepare: withPattern(func(f *Frame, p *jodaPattern) error { return f.putData(p.format(f.Out.Data, f.int(0))) }),
		}},
	},
	&Scalar{
		Name: "fromDateTime",
		Doc: "Text in a pattern of `toDateTime`, as milliseconds. A mismatch is an error unless there is a `default`. " +
			"A time that the clocks skipped moves forward, and a two-digit year is from 1950 to 2049.",
		Example: Example{"fromDateTime('19700102', 'yyyyMMdd')", "86400000"},
		Forms: []Form{
			{
				Params: []Param{text("s"), setting("pattern"), zoneParam}, Result: vector.Long,
				Prepare: withPattern(func(f *Frame, p *jodaPattern) error { return f.tryInt(p.parse(f.text(0))) }),
			},
			{
				Params: []Param{text("s"), setting("pattern"), setting("zone"), long("default")}, Result: vector.Long, SeesNulls: true,
				Prepare: withPattern(parseOrDefault),
			},
		},
	},
	&Scalar{
		Name: "toIso8601", Doc: "A time as ISO 8601 text in UTC, with milliseconds if it has any.",
		Example: Example{"toIso8601(1700000000120)", "2023-11-14T22:13:20.120Z"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			layout := time.RFC3339
			if f.int(0)%millisPerSecond != 0 {
				layout = "2006-01-02T15:04:05.000Z07:00"
			}
			return f.putData(time.UnixMilli(f.int(0)).UTC().AppendFormat(f.Out.Data, layout))
		}, timeParam)},
	},
	&Scalar{
		Name: "fromIso8601", Doc: "ISO 8601 text, which must have an offset or Z, as milliseconds.",
		Example: Example{"fromIso8601('1970-01-01T01:00:01+01:00')", "1000"},
		Forms:   []Form{rowForm(vector.Long, fromISO8601, text("s"))},
	},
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

func withPattern(compute func(*Frame, *jodaPattern) error) func([]vector.Value) (Kernel, error) {
	return func(settings []vector.Value) (Kernel, error) {
		pattern, err := compileJoda(settings[1].Text, settings[2].Text)
		return perRow(func(f *Frame) error { return compute(f, pattern) }), err
	}
}

func parseOrDefault(f *Frame, p *jodaPattern) error {
	if f.isNull(0) {
		return f.putNull()
	}
	if millis, err := p.parse(f.text(0)); err == nil {
		return f.putInt(millis)
	}
	return putDefault(f)
}

func fromISO8601(f *Frame) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"} {
		if t, err := time.Parse(layout, f.text(0)); err == nil {
			return f.putInt(t.UnixMilli())
		}
	}
	return fmt.Errorf("%s is not an ISO 8601 time with an offset, such as 2024-03-09T07:05:00Z", vector.Excerpt(f.text(0)))
}

// A timeFormat is a count of periods since 1970, or a pattern.
type timeFormat struct {
	size    int64
	unit    epochUnit
	pattern *jodaPattern
	isISO   bool // no pattern was given, so any ISO 8601 time is read
}

// parseTimeFormat reads size:unit:kind[:pattern [tz(zone)]], or the newer kind|unit|size and kind|pattern|zone.
func parseTimeFormat(text string) (format timeFormat, err error) {
	kind, size, unit, pattern, zoneName := "", "1", "MILLISECONDS", "", "UTC"
	assign := func(parts []string, places ...*string) {
		for i, part := range parts {
			*places[i] = part
		}
	}
	switch {
	case text != "" && text[0]-'0' <= 9:
		assign(strings.SplitN(text, ":", 4), &size, &unit, &kind, &pattern)
		if before, after, found := strings.Cut(pattern, "tz("); found {
			pattern, zoneName = strings.TrimSpace(before), strings.Trim(after, " )")
		}
	case strings.HasPrefix(text, "SIMPLE_DATE_FORMAT"):
		assign(strings.SplitN(text, "|", 3), &kind, &pattern, &zoneName)
	default:
		assign(strings.SplitN(text, "|", 3), &kind, &unit, &size)
	}
	switch {
	case kind == "TIMESTAMP":
		return timeFormat{size: 1, unit: epochMillis}, nil
	case kind == "EPOCH":
		return parsePeriod(size, unit)
	case kind == "SIMPLE_DATE_FORMAT" && pattern == "":
		format.isISO = true
		format.pattern, err = compileJoda("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", "UTC")
		return format, err
	case kind == "SIMPLE_DATE_FORMAT":
		format.pattern, err = compileJoda(pattern, zoneName)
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
