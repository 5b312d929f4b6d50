package function

import (
	"fmt"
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
