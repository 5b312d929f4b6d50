package function

import (
	"iter"
	"math"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Strings,
	&Scalar{
		Name:    "substr",
		Doc:     "The characters from `from` up to but not including `to`, **counted from 0**. A `to` of -1 is the end; other negatives count from the end.",
		Example: Example{"substr('gamay', 1, 3)", "am"},
		Forms:   []Form{rowForm(vector.String, substr, text("s"), long("from"), long("to").orInt(-1))},
	},
	&Scalar{
		Name:    "substring",
		Doc:     "The standard's `SUBSTRING(s FROM from FOR length)`, counted from 1.",
		Example: Example{"SUBSTRING('gamay' FROM 2 FOR 3)", "ama"},
		Forms:   []Form{rowForm(vector.String, substring, text("s"), long("from"), long("length").orInt(math.MaxInt64))},
	},
	&Scalar{
		Name: "left", Aliases: []string{"leftSubStr"}, Doc: "The first n characters.", Example: Example{"left('gamay', 3)", "gam"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error { return f.putText(charRange(f.text(0), 0, f.int(1))) }, text("s"), long("n"))},
	},
	&Scalar{
		Name: "right", Aliases: []string{"rightSubStr"}, Doc: "The last n characters.", Example: Example{"right('gamay', 3)", "may"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			return f.putText(charRange(f.text(0), charCount(f.text(0))-max(f.int(1), 0), math.MaxInt64))
		}, text("s"), long("n"))},
	},
	&Scalar{
		Name: "strpos", Doc: "Where the nth `find` starts, **counted from 0**, or -1.", Example: Example{"strpos('gamay', 'a', 2)", "3"},
		Forms: []Form{rowForm(vector.Int, strpos, text("s"), text("find"), long("nth").orInt(1))},
	},
	&Scalar{
		Name: "strrpos", Doc: "Where the last `find` starts, counted from 0 and no later than `latest`, or -1.", Example: Example{"strrpos('gamay', 'a')", "3"},
		Forms: []Form{rowForm(vector.Int, strrpos, text("s"), text("find"), long("latest").orInt(math.MaxInt64))},
	},
	&Scalar{
		Name: "position", Aliases: []string{"locate"}, Doc: "The standard's `POSITION(find IN s FROM from)`: counted from 1, or 0.",
		Example: Example{"POSITION('m' IN 'gamay')", "3"},
		Forms: []Form{rowForm(vector.Int, func(f *Frame) error {
			return f.putInt(1 + charIndex(f.text(1), indexFrom(f.text(1), f.text(0), offsetOfChar(f.text(1), max(f.int(2), 1)-1))))
		}, text("find"), text("s"), long("from").orInt(1))},
	},
	&Scalar{
		Name:    "overlay",
		Doc:     "The standard's `OVERLAY(s PLACING part FROM from FOR length)`: `part` in place of `length` characters, by default as many as it has.",
		Example: Example{"overlay('gamay', 'AM', 2)", "gAMay"},
		Forms: []Form{
			rowForm(vector.String, func(f *Frame) error { return overlay(f, charCount(f.text(1))) }, text("s"), text("part"), long("from")),
			rowForm(vector.String, func(f *Frame) error { return overlay(f, f.int(3)) }, text("s"), text("part"), long("from"), long("length")),
		},
	},
	textTest("startsWith", "Whether `s` starts with `part`.", "startsWith('gamay', 'ga')", strings.HasPrefix),
	textTest("endsWith", "Whether `s` ends with `part`.", "endsWith('gamay', 'ay')", strings.HasSuffix),
	textTest("contains", "Whether `part` is in `s`.", "contains('gamay', 'ma')", strings.Contains),
	&Scalar{
		Name: "strcmp", Doc: "-1, 0 or 1 as `a` sorts before, with or after `b`.", Example: Example{"strcmp('c', 'd')", "-1"},
		Forms: []Form{rowForm(vector.Int, func(f *Frame) error { return f.putInt(int64(strings.Compare(f.text(0), f.text(1)))) }, text("a"), text("b"))},
	},
	&Scalar{
		Name: "split", Aliases: []string{"stringToArray"},
		Doc:     "The parts between literal delimiters, of which adjacent ones count as one. With a `limit`, the last part is all the rest.",
		Example: Example{"split('a,,b,c', ',', 2)", `["a","b,c"]`},
		Forms: []Form{rowForm(vector.ListOf(vector.String), func(f *Frame) error {
			for part := range parts(f.text(0), f.text(1), f.int(2)) {
				f.Out.Elems.AppendText(part)
			}
			f.Out.EndList()
			return nil
		}, text("s"), text("delimiter"), long("limit").orInt(0))},
	},
	&Scalar{
		Name:    "splitPart",
		Doc:     "One part of `split`, counted from 0, or from the end if negative. Out of range it is, as in Pinot, the text `null`.",
		Example: Example{"splitPart('eu.shop.orders', '.', 1)", "shop"},
		Forms: []Form{
			rowForm(vector.String, func(f *Frame) error { return splitPart(f, 0, f.int(2)) }, text("s"), text("delimiter"), long("index")),
			rowForm(vector.String, func(f *Frame) error { return splitPart(f, f.int(2), f.int(3)) },
				text("s"), text("delimiter"), long("limit"), long("index")),
		},
	},
	&Scalar{
		Name:    "substringIndex",
		Doc:     "What comes before the nth delimiter, or for a negative n after the nth from the end.",
		Example: Example{"substringIndex('eu.shop.orders', '.', -2)", "shop.orders"},
		Forms:   []Form{rowForm(vector.String, substringIndex, text("s"), text("delimiter"), long("n"))},
	},
)

func textTest(name, doc, trueExample string, test func(s, part string) bool) *Scalar {
	return &Scalar{Name: name, Doc: doc, Example: Example{trueExample, "true"}, Forms: []Form{
		rowForm(vector.Bool, func(f *Frame) error { return f.putBool(test(f.text(0), f.text(1))) }, text("s"), text("part")),
	}}
}

func substr(f *Frame) error {
	s, from, to := f.text(0), f.int(1), f.int(2)
	if from < 0 {
		from += charCount(s)
	}
	if to == -1 {
		to = math.MaxInt64
	} else if to < 0 {
		to += charCount(s)
	}
	return f.putText(charRange(s, from, to))
}

func substring(f *Frame) error {
	from := max(f.int(1), math.MinInt64+1) - 1
	to, fits := addChecked(from, max(f.int(2), 0))
	if !fits {
		to = math.MaxInt64
	}
	return f.putText(charRange(f.text(0), from, to))
}

func strpos(f *Frame) error {
	s, find, offset := f.text(0), f.text(1), -1
	for range f.int(2) {
		if offset = indexFrom(s, find, offset+1); offset < 0 || find == "" {
			break
		}
	}
	return f.putInt(charIndex(s, offset))
}

func strrpos(f *Frame) error {
	s, find := f.text(0), f.text(1)
	if f.int(2) < 0 {
		return f.putInt(-1)
	}
	return f.putInt(charIndex(s, strings.LastIndex(s[:min(offsetOfChar(s, f.int(2))+len(find), len(s))], find)))
}

func overlay(f *Frame, length int64) error {
	s := f.text(0)
	start := offsetOfChar(s, max(f.int(2), 1)-1)
	end := start + offsetOfChar(s[start:], length)
	return f.putData(append(append(append(f.Out.Data, s[:start]...), f.text(1)...), s[end:]...))
}

func indexFrom(s, find string, offset int) int {
	if found := strings.Index(s[offset:], find); found >= 0 {
		return offset + found
	}
	return -1
}

// parts follows Apache Commons, as Pinot does: empty parts are dropped, except one at the very end,
// and an empty delimiter means a space.
func parts(s, delimiter string, limit int64) iter.Seq[string] {
	return func(yield func(string) bool) {
		if s == "" {
			return
		}
		if delimiter == "" {
			delimiter = " "
		}
		for rest, count := s, int64(1); ; {
			part, after, found := strings.Cut(rest, delimiter)
			switch {
			case found && part == "":
			case !found || count == limit:
				yield(rest)
				return
			case !yield(part):
				return
			default:
				count++
			}
			rest = after
		}
	}
}

func splitPart(f *Frame, limit, index int64) error {
	if index < 0 {
		for range parts(f.text(0), f.text(1), limit) {
			index++
		}
	}
	for part := range parts(f.text(0), f.text(1), limit) {
		if index == 0 {
			return f.putText(part)
		}
		index--
	}
	return f.putText("null")
}

func substringIndex(f *Frame) error {
	s, delimiter, n := f.text(0), f.text(1), f.int(2)
	if delimiter == "" || n == 0 {
		return f.putText("")
	}
	for end := -len(delimiter); n > 0; n-- {
		if end = indexFrom(s, delimiter, end+len(delimiter)); end < 0 {
			return f.putText(s)
		} else if n == 1 {
			return f.putText(s[:end])
		}
	}
	start := len(s)
	for ; n < 0; n++ {
		if start = strings.LastIndex(s[:start], delimiter); start < 0 {
			return f.putText(s)
		}
	}
	return f.putText(s[start+len(delimiter):])
}
