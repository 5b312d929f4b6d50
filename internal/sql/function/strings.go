package function

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Strings,
	&Scalar{
		Name: "upper", Aliases: []string{"ucase"}, Doc: "In upper case.", Example: Example{"upper('Café')", "CAFÉ"},
		Forms: []Form{caseForm('a', unicode.ToUpper)},
	},
	&Scalar{
		Name: "lower", Aliases: []string{"lcase"}, Doc: "In lower case.", Example: Example{"lower('CAFÉ')", "café"},
		Forms: []Form{caseForm('A', unicode.ToLower)},
	},
	&Scalar{
		Name: "initcap", Doc: "Each word with a capital, and the rest of it in lower case. White space separates words.",
		Example: Example{"initcap('ana LIMA')", "Ana Lima"},
		Forms:   []Form{rowForm(vector.String, initcap, text("s"))},
	},
	&Scalar{
		Name: "reverse", Doc: "The characters, last first.", Example: Example{"reverse('año')", "oña"},
		Forms: []Form{rowForm(vector.String, reverse, text("s"))},
	},
	&Scalar{
		Name: "length", Doc: "The length in UTF-16 units, as in Java, so an emoji counts twice. Of BYTES, their number.",
		Example: Example{"length('añ🍇')", "4"},
		Forms:   []Form{measureForm(vector.String, utf16Length), measureForm(vector.Bytes, byteCount)},
	},
	&Scalar{
		Name: "charLength", Aliases: []string{"characterLength"}, Doc: "The number of characters.",
		Example: Example{"charLength('añ🍇')", "3"},
		Forms:   []Form{measureForm(vector.String, charCount)},
	},
	&Scalar{
		Name: "octetLength", Doc: "The number of bytes, in UTF-8 for text.", Example: Example{"octetLength('añ🍇')", "7"},
		Forms: []Form{measureForm(vector.String, byteCount), measureForm(vector.Bytes, byteCount)},
	},
	&Scalar{
		Name: "bitLength", Doc: "Eight times `octetLength`.", Example: Example{"bitLength('añ')", "24"},
		Forms: []Form{measureForm(vector.String, bitLength), measureForm(vector.Bytes, bitLength)},
	},
	&Scalar{
		Name:    sql.OpConcat,
		Doc:     "`a || b`. As in Pinot, **a third argument is a separator**, not a third part. Of two arrays it is `arrayConcat`.",
		Example: Example{"concat('EU', 7, '-')", "EU-7"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			return f.putData(append(append(append(f.Out.Data, f.bytes(0)...), f.bytes(2)...), f.bytes(1)...))
		}, text("a"), text("b"), text("separator").orText(""))},
	},
	&Scalar{
		Name: "concatWS", Doc: "The parts with the separator between them. NULL if any of them is.",
		Example: Example{"concatWS('/', 'a', 'b', 'c')", "a/b/c"},
		Forms: []Form{{
			Params: []Param{text("separator"), text("part")}, Variadic: true, Result: vector.String, Run: perRow(concatWithSeparator),
		}},
	},
	&Scalar{
		Name: "replace", Doc: "Every `find` replaced, taken literally.", Example: Example{"replace('a.b.c', '.', '::')", "a::b::c"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error { return replace(f, f.text(2)) }, text("s"), text("find"), text("replacement"))},
	},
	&Scalar{
		Name: "remove", Doc: "Without any `find`.", Example: Example{"remove('1-800-555', '-')", "1800555"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error { return replace(f, "") }, text("s"), text("find"))},
	},
	&Scalar{
		Name: "translate", Doc: "Each character of `from` replaced by the one at its place in `to`, or dropped if `to` is shorter.",
		Example: Example{"translate('1.234,5 €', ',. €', '.')", "1234.5"},
		Forms:   []Form{rowForm(vector.String, translate, text("s"), text("from"), text("to"))},
	},
	&Scalar{
		Name: "repeat", Doc: "`s` n times, perhaps with a separator between them.", Example: Example{"repeat('?', ',', 3)", "?,?,?"},
		Forms: []Form{
			rowForm(vector.String, func(f *Frame) error { return repeat(f, "", f.int(1)) }, text("s"), long("n")),
			rowForm(vector.String, func(f *Frame) error { return repeat(f, f.text(1), f.int(2)) }, text("s"), text("separator"), long("n")),
		},
	},
	&Scalar{
		Name: "lpad", Doc: "Filled at the start up to `size` characters. It never shortens.", Example: Example{"lpad('42', 5, '0')", "00042"},
		Forms: []Form{padForm(true)},
	},
	&Scalar{
		Name: "rpad", Doc: "Filled at the end up to `size` characters. It never shortens.", Example: Example{"rpad('a', 4, '.-')", "a.-."},
		Forms: []Form{padForm(false)},
	},
	&Scalar{
		Name: "chr", Doc: "The character with a code point.", Example: Example{"chr(241)", "ñ"},
		Forms: []Form{rowForm(vector.String, character, long("codePoint"))},
	},
	&Scalar{
		Name: "codepoint", Aliases: []string{"ascii"}, Doc: "The code point of the first character, or 0 for empty text.",
		Example: Example{"codepoint('ñ')", "241"},
		Forms: []Form{measureForm(vector.String, func(s string) int64 {
			r, size := utf8.DecodeRuneInString(s)
			return int64(r) * Bit(size > 0)
		})},
	},
)

// caseForm changes letter case. In ASCII text that is flipping one bit of the 26 letters from first on.
func caseForm(first byte, change func(rune) rune) Form {
	return rowForm(vector.String, func(f *Frame) error {
		s, out := f.text(0), f.Out.Data
		if !isASCII(s) {
			for _, r := range s {
				out = utf8.AppendRune(out, change(r))
			}
			return f.putData(out)
		}
		out = append(out, s...)
		changed := out[len(out)-len(s):]
		for i, c := range changed {
			changed[i] = c ^ byte(Bit(c-first < 26)<<5)
		}
		return f.putData(out)
	}, text("s"))
}

func initcap(f *Frame) error {
	out, startsWord := f.Out.Data, true
	for _, r := range f.text(0) {
		if startsWord {
			out = utf8.AppendRune(out, unicode.ToUpper(r))
		} else {
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
		startsWord = unicode.IsSpace(r)
	}
	return f.putData(out)
}

func reverse(f *Frame) error {
	out := f.Out.Data
	for s := f.text(0); s != ""; {
		_, size := utf8.DecodeLastRuneInString(s)
		out, s = append(out, s[len(s)-size:]...), s[:len(s)-size]
	}
	return f.putData(out)
}

func measureForm(t vector.Type, measure func(string) int64) Form {
	return Form{Params: []Param{param("s", t)}, Result: vector.Int, Run: func(f *Frame) {
		texts, out := f.Args[0], f.Ints()
		for i := range out {
			out[i] = measure(texts.Text(i))
		}
	}}
}

func byteCount(s string) int64 { return int64(len(s)) }

func bitLength(s string) int64 { return 8 * byteCount(s) }

func utf16Length(s string) int64 {
	if isASCII(s) {
		return int64(len(s))
	}
	units := 0
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return int64(units)
}

func concatWithSeparator(f *Frame) error {
	out := f.Out.Data
	out = append(out, f.bytes(1)...)
	for part := 2; part < len(f.Args); part++ {
		out = append(append(out, f.bytes(0)...), f.bytes(part)...)
		if err := f.fit(len(out) - len(f.Out.Data)); err != nil {
			return err
		}
	}
	return f.putData(out)
}

func replace(f *Frame, replacement string) error {
	s, find, out := f.text(0), f.text(1), f.Out.Data
	for find != "" {
		before, after, found := strings.Cut(s, find)
		if !found {
			break
		}
		out, s = append(append(out, before...), replacement...), after
		if err := f.fit(len(out) - len(f.Out.Data)); err != nil {
			return err
		}
	}
	return f.putData(append(out, s...))
}

func translate(f *Frame) error {
	from, to, out := f.text(1), f.text(2), f.Out.Data
	places, replacements := newCharacterSet(from), []rune(to)
	for _, r := range f.text(0) {
		if place := places.find(r); place < 0 {
			out = utf8.AppendRune(out, r)
		} else if place < int64(len(replacements)) {
			out = utf8.AppendRune(out, replacements[place])
		}
	}
	return f.putData(out)
}

func repeat(f *Frame, separator string, n int64) error {
	s := f.text(0)
	unit := int64(len(s) + len(separator))
	switch {
	case n <= 0 || unit == 0:
		return f.putText("")
	case n-1 > (longestText-int64(len(s)))/unit:
		return errTextTooLong
	}
	if err := f.fit(int(n*unit) - len(separator)); err != nil {
		return err
	}
	out := append(slices.Grow(f.Out.Data, int(n*unit)), s...)
	for range n - 1 {
		out = append(append(out, separator...), s...)
	}
	return f.putData(out)
}

func padForm(atStart bool) Form {
	return rowForm(vector.String, func(f *Frame) error {
		s, pad := f.text(0), f.text(2)
		if pad == "" {
			pad = " "
		}
		missing, padChars := max(f.int(1), 0)-charCount(s), charCount(pad)
		if missing/padChars > longestText/int64(len(pad)) {
			return errTextTooLong
		} else if err := f.fit(int(missing/padChars) * len(pad)); err != nil {
			return err
		}
		out := f.Out.Data
		if !atStart {
			out, s = append(out, s...), ""
		}
		for ; missing >= padChars; missing -= padChars {
			out = append(out, pad...)
		}
		return f.putData(append(append(out, charRange(pad, 0, missing)...), s...))
	}, text("s"), long("size"), text("pad").orText(" "))
}

var errNoCharacter = errors.New("no character has this code point")

func character(f *Frame) error {
	if code := f.int(0); code < 0 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
		return errNoCharacter
	}
	return f.putData(utf8.AppendRune(f.Out.Data, rune(f.int(0))))
}
