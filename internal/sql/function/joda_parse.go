package function

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

// jodaFields holds what has been read so far, under each field's letter.
type jodaFields struct {
	values [len(jodaNumbers)]int32
	seen   [len(jodaNumbers)]bool
	zone   *zone
}

func (f *jodaFields) set(letter byte, value int64) {
	f.values[letter], f.seen[letter] = int32(value), true
}

func (f *jodaFields) get(letter byte, fallback int64) int64 {
	if f.seen[letter] {
		return int64(f.values[letter])
	}
	return fallback
}

// parse returns milliseconds. Fields that the pattern lacks are those of the start of 1970.
func (p *jodaPattern) parse(text string) (int64, error) {
	fields, rest, ok := jodaFields{zone: p.zone}, text, true
	for i := 0; ok && i < len(p.pieces); i++ {
		rest, ok = fields.read(rest, p.pieces[i], i+1 < len(p.pieces) && p.pieces[i+1].isNumber())
	}
	if !ok || rest != "" {
		return 0, fmt.Errorf("%s does not match the pattern %s", vector.Excerpt(text), vector.Excerpt(p.source))
	}
	days, exists := fields.days()
	if !exists {
		return 0, fmt.Errorf("%s is not a day of the calendar", vector.Excerpt(text))
	}
	hours := fields.get('H', fields.get('k', fields.get('K', fields.get('h', 0))%12+12*fields.get('a', 0))) % 24
	local := days*millisPerDay + hours*millisPerHour + fields.get('m', 0)*millisPerMinute + fields.get('s', 0)*millisPerSecond + fields.get('S', 0)
	if fields.seen['Z'] {
		return local - fields.get('Z', 0)*millisPerSecond, nil
	}
	return fields.zone.toUTC(local), nil
}

func (f *jodaFields) days() (days int64, exists bool) {
	y := f.get('y', f.get('x', 1970))
	switch {
	case f.seen['d'] || f.seen['M']:
		days = firstOfMonth(y, f.get('M', 1)) + f.get('d', 1) - 1
		return days, dayOf(days*millisPerDay) == f.get('d', 1)
	case f.seen['w'] || f.seen['x']:
		days = firstDay(week, firstOfMonth(y, 1)+3) + 7*(f.get('w', 1)-1) + f.get('e', 1) - 1
		weekYear, _ := isoWeek(days)
		return days, weekYear == y
	}
	days = firstOfMonth(y, 1) + f.get('D', 1) - 1
	return days, days < firstOfMonth(y+1, 1)
}

// read takes one piece from the start of text. When a number comes right after it, only the piece's width ends a year.
func (f *jodaFields) read(text string, piece jodaPiece, crowded bool) (rest string, ok bool) {
	var n int64
	switch {
	case piece.letter == 0:
		return cutPrefixFold(text, piece.literal)
	case piece.letter == 'S':
		n, rest, ok = cutDigits(text, min(piece.width, 18))
		if digits := len(text) - len(rest); digits > 3 {
			n /= powersOfTen[digits-3]
		} else {
			n *= powersOfTen[3-digits]
		}
	case piece.isNumber():
		n, rest, ok = cutNumber(text, piece, crowded)
	case piece.letter == 'M':
		n, rest, ok = cutName(text, 12, func(n int) string { return time.Month(n).String() })
	case piece.letter == 'E':
		piece.letter = 'e'
		n, rest, ok = cutName(text, 7, func(n int) string { return time.Weekday(n % 7).String() })
	case piece.letter == 'a':
		if rest, ok = cutPrefixFold(text, "AM"); !ok {
			rest, ok = cutPrefixFold(text, "PM")
			n = 1
		}
	case piece.letter == 'Z' && piece.width <= 2:
		n, rest, ok = cutOffset(text)
	default:
		name, _, _ := strings.Cut(text, " ")
		z, err := loadZone(name)
		f.zone = cmp.Or(z, f.zone)
		return text[len(name):], err == nil
	}
	f.set(piece.letter, n)
	return rest, ok
}

func cutNumber(text string, piece jodaPiece, crowded bool) (n int64, rest string, ok bool) {
	number, negative := jodaNumbers[piece.letter], false
	digits := max(number.digits, piece.width)
	if number.least < 0 {
		if text, negative = strings.CutPrefix(text, "-"); crowded {
			digits = piece.width
		}
	}
	n, rest, ok = cutDigits(text, min(digits, 18))
	switch {
	case negative:
		n = -n
	case piece.isShortYear() && len(text)-len(rest) == 2:
		// Joda's window of a century moves with today's date. A fixed one gives the same rows on every replay.
		n = 1950 + (n+50)%100
	}
	return n, rest, ok && n >= number.least && n <= number.most
}

// cutName reads the full or three-letter name of one of the numbers from 1 to count.
func cutName(text string, count int, name func(int) string) (n int64, rest string, ok bool) {
	for i := 1; i <= count; i++ {
		for _, spelling := range []string{name(i), name(i)[:3]} {
			if rest, ok = cutPrefixFold(text, spelling); ok {
				return int64(i), rest, true
			}
		}
	}
	return 0, text, false
}

func cutPrefixFold(text, prefix string) (rest string, ok bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}
