package function

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/vector"
)

// A jodaPattern formats and reads times with Joda-Time's letters, in English.
// Go's layouts cannot serve: they have no quoting, weeks or unpadded fields.
type jodaPattern struct {
	source string
	pieces []jodaPiece
	zone   *zone
}

// A jodaPiece is a run of one letter, or literal text.
type jodaPiece struct {
	letter  byte // 0 for literal text
	width   int
	literal string
}

// A jodaNumber is a letter that stands for a number.
type jodaNumber struct {
	of          func(local int64) int64
	least, most int64
	digits      int // the most that are read
}

const mostYears = 99_999_999

var jodaNumbers = [128]jodaNumber{
	'y': {yearOf, -mostYears, mostYears, 8},
	'x': {weekYearOf, -mostYears, mostYears, 8},
	'M': {monthOf, 1, 12, 2},
	'w': {weekOf, 1, 53, 2},
	'D': {dayOfYearOf, 1, 366, 3},
	'd': {dayOf, 1, 31, 2},
	'e': {dayOfWeekOf, 1, 7, 1},
	'H': {hourOf, 0, 23, 2},
	'k': {func(t int64) int64 { return (hourOf(t)+23)%24 + 1 }, 1, 24, 2},
	'K': {func(t int64) int64 { return hourOf(t) % 12 }, 0, 11, 2},
	'h': {func(t int64) int64 { return (hourOf(t)+11)%12 + 1 }, 1, 12, 2},
	'm': {minuteOf, 0, 59, 2},
	's': {secondOf, 0, 59, 2},
}

var errOpenQuote = errors.New("a quote in the pattern is never closed")

func compileJoda(source, zoneName string) (*jodaPattern, error) {
	const longest = 1024
	z, err := loadZone(zoneName)
	if err != nil {
		return nil, err
	}
	if len(source) > longest {
		return nil, fmt.Errorf("the pattern is longer than the limit of %d bytes", longest)
	}
	p := &jodaPattern{source: source, zone: z}
	for rest, quoted := source, false; rest != "" || quoted; {
		_, length := utf8.DecodeRuneInString(rest)
		piece := jodaPiece{literal: rest[:length]}
		switch {
		case rest == "":
			return nil, errOpenQuote
		case strings.HasPrefix(rest, "''"):
			length = 2
		case rest[0] == '\'':
			quoted, rest = !quoted, rest[1:]
			continue
		case !quoted && (rest[0]|' ')-'a' < 26:
			length = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			if piece = (jodaPiece{letter: rest[0], width: length}); piece.letter == 'Y' {
				piece.letter = 'y'
			}
			if jodaNumbers[piece.letter].of == nil && strings.IndexByte("ESaZz", piece.letter) < 0 {
				return nil, fmt.Errorf("the pattern %s has the unknown letter %c; literal text goes in single quotes", vector.Excerpt(source), rest[0])
			}
		}
		p.pieces, rest = append(p.pieces, piece), rest[length:]
	}
	return p, nil
}

func (p jodaPiece) isNumber() bool {
	return p.letter == 'S' || jodaNumbers[p.letter].of != nil && (p.letter != 'M' || p.width < 3)
}

func (p jodaPiece) isShortYear() bool { return p.width == 2 && (p.letter == 'y' || p.letter == 'x') }

func (p *jodaPattern) format(dst []byte, utc int64) []byte {
	local := p.zone.toLocal(utc)
	for _, piece := range p.pieces {
		switch {
		case piece.letter == 0:
			dst = append(dst, piece.literal...)
		case piece.letter == 'S':
			dst = appendPadded(dst, millisecondOf(local), 3)
			dst = append(dst[:len(dst)-max(3-piece.width, 0)], strings.Repeat("0", max(piece.width-3, 0))...)
		case piece.isShortYear():
			dst = appendPadded(dst, floorMod(jodaNumbers[piece.letter].of(local), 100), 2)
		case piece.isNumber():
			dst = appendPadded(dst, jodaNumbers[piece.letter].of(local), piece.width)
		case piece.letter == 'M':
			dst = appendName(dst, time.Month(monthOf(local)).String(), piece.width)
		case piece.letter == 'E':
			dst = appendName(dst, time.Weekday(dayOfWeekOf(local)%7).String(), piece.width)
		case piece.letter == 'a':
			dst = append(dst, "AP"[hourOf(local)/12], 'M')
		case piece.letter == 'z':
			name, _ := time.UnixMilli(utc).In(p.zone.location).Zone()
			dst = append(dst, name...)
		case piece.width > 2:
			dst = append(dst, p.zone.location.String()...)
		default:
			dst = appendOffset(dst, local-utc, piece.width == 2)
		}
	}
	return dst
}

func appendPadded(dst []byte, n int64, width int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for digits := width; digits > 1 && (digits > len(powersOfTen) || n < powersOfTen[digits-1]); digits-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendName(dst []byte, name string, width int) []byte {
	if width < 4 {
		name = name[:3]
	}
	return append(dst, name...)
}

func appendOffset(dst []byte, millis int64, colon bool) []byte {
	minutes := max(millis, -millis) / millisPerMinute
	dst = appendPadded(append(dst, "+-"[Bit(millis < 0)]), minutes/60, 2)
	if colon {
		dst = append(dst, ':')
	}
	return appendPadded(dst, minutes%60, 2)
}
