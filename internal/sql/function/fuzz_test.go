package function

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/vector"
)

// A pattern that tells every time apart reads back what it writes, whatever else is in it. Any other text is read
// without a panic, as are the formats of dateTimeConvert and durations.
func FuzzDatePattern(f *testing.F) {
	for _, pattern := range []string{"yyyy-MM-dd'T'HH:mm:ss.SSSZZ", "EEEE, MMM d yy hh 'o''clock' a", "xxxx ww e kk KK", "DDD ZZZ z", "1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd tz(UTC)", "-P2DT3H0.5S"} {
		f.Add(pattern, "Europe/Paris", int64(1_700_000_000_123), "2023-11-14T22:13:20.120+01:00")
		f.Add(pattern, "GMT-03:30", int64(-1), "Tuesday, Nov 14 23 10 o'clock PM")
	}
	f.Fuzz(func(t *testing.T, source, zone string, millis int64, text string) {
		_, _ = parseDuration(source)
		_, _ = parseGranularity(source)
		if format, err := parseTimeFormat(source); err == nil && format.pattern == nil && format.size < 1 {
			t.Fatalf("a period of %d", format.size)
		}
		p, err := compileJoda(source, zone)
		if err != nil {
			return
		}
		_, _ = p.parse(text)
		p.format(nil, millis)
		const years = 365 * millisPerDay
		millis = 3*years + floorMod(millis, 70*years) // offsets are whole minutes since 1973, and two digits tell the year
		for _, piece := range p.pieces {
			digit := piece.letter == 0 && strings.ContainsAny(piece.literal, "0123456789:")
			if piece.letter == 'z' || piece.letter == 'Z' && piece.width > 2 || piece.letter == 'x' || piece.width > 18 || digit {
				return // these make no promise
			}
		}
		var pieces []jodaPiece
		for _, piece := range p.pieces { // apart, since 1 and 11 cannot be told from 11 and 1
			pieces = append(pieces, piece, jodaPiece{literal: "|"})
		}
		whole, _ := compileJoda("yyyy MM dd HH mm ss SSS Z", zone)
		pieces = append(pieces, whole.pieces...)
		p.pieces = pieces
		written := string(p.format(nil, millis))
		if got, err := p.parse(written); got != millis {
			t.Fatalf("%d is written %q and read as %d, %v", millis, written, got, err)
		}
	})
}

// likes is LIKE without an escape, as plainly as it can be said.
func likes(pattern, text []rune) bool {
	reached := append([]bool{true}, make([]bool, len(text))...) // by the length of a start of text
	for _, p := range pattern {
		next := make([]bool, len(reached))
		for n := range next {
			if p == '%' {
				next[n] = reached[n] || n > 0 && next[n-1]
			} else {
				next[n] = n > 0 && reached[n-1] && (p == '_' || p == text[n-1])
			}
		}
		reached = next
	}
	return reached[len(text)]
}

// LIKE, SIMILAR TO and the automaton of regexpLike are each held to a plain twin.
func FuzzTextPatterns(f *testing.F) {
	for _, pattern := range []string{"%a_é%", "a%b%c", `50\%`, "(sku|id)_[0-9]+", `^(?i:k)[^a]*\d$`, "[[:alpha:]-]{2}"} {
		f.Add(pattern, "sku-17 aké bc")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if len(pattern) > 200 || len(text) > 200 {
			return
		}
		if re, err := regexp.Compile(pattern); err == nil {
			m := &matcher{re: re}
			if m.expect(automatonRows); m.matches([]byte(text)) != re.MatchString(text) {
				t.Fatalf("the automaton of %q is wrong about %q", pattern, text)
			}
		}
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) {
			return
		}
		holds := func(prepare func([]vector.Value) (Kernel, error), pattern, escape string) bool {
			kernel, err := prepare([]vector.Value{{}, {Text: pattern}, {Text: escape}})
			return err == nil && run(kernel, vector.Bool, vector.Of(vector.String, vector.Value{Type: vector.String, Text: text})).Out.Ints[0] == 1
		}
		like, want := likeForm(false).Prepare, likes([]rune(pattern), []rune(text))
		similar := holds(prepareSimilar, pattern, "")
		if holds(like, pattern, "") != want || !strings.ContainsAny(pattern, "|*+?{}()[]") && similar != want {
			t.Fatalf("%q LIKE %q should be %t, and so should SIMILAR TO", text, pattern, want)
		}
		if literal := strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(text); !holds(like, literal, "!") {
			t.Fatalf("%q is not LIKE %q", text, literal)
		}
	})
}
