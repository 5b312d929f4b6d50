package spelling

import (
	"strings"

	"golang.org/x/text/width"
)

func decimalMark(pointIsLikely bool) convention {
	return convention{key: prefix + "decimalMark", sides: [2]string{"point", "comma"}, parse: parseNumber, likely: func(at sighting) int {
		if pointIsLikely && !at.isWhole && !strings.Contains(at.text, ",") { // as an integer, 1.000 may well be a thousand
			return 0
		}
		return neither
	}}
}

// typeset holds the minus sign, and the marks between thousands that are never decimal marks.
var typeset = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "\u2019", " ")

func parseNumber(text string) (found readings) {
	if isDigits(text) {
		return readings{text, text}
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r == '\'' }) {
		text = typeset.Replace(width.Fold.String(text))
	}
	sign := "-"
	switch last := len(text) - 1; {
	case last < 1:
		return found
	case text[0] == '-':
		text = text[1:]
	case text[last] == '-':
		text = text[:last]
	case text[0] == '(' && text[last] == ')':
		text = text[1:last]
	default:
		sign, text = "", strings.TrimPrefix(text, "+")
	}
	exponent := ""
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		if text, exponent = text[:at], text[at:]; !isDigits(strings.TrimLeft(exponent[1:], "+-")) {
			return found
		}
	}
	for side, marks := range [2][2]string{{".", ","}, {",", "."}} {
		whole, fraction, hasMark := strings.Cut(text, marks[0])
		if exponent == "" { // nobody groups the digits before one
			whole = ungroup(ungroup(whole, marks[1]), " ")
		}
		switch {
		case !hasMark && isDigits(whole):
			found[side] = sign + whole + exponent
		case hasMark && isDigits(whole) && isDigits(fraction):
			found[side] = sign + whole + "." + fraction + exponent
		case hasMark && whole == "" && isDigits(fraction):
			found[side] = sign + "0." + fraction + exponent
		}
	}
	return found
}

// ungroup drops a mark that stands between thousands, and returns any other text as it is.
func ungroup(text, mark string) string {
	first := strings.Index(text, mark)
	if first < 1 || first > 3 || text[0] == '0' || (len(text)-first)%4 != 0 {
		return text
	}
	for at := first; at < len(text); at += 4 {
		if text[at] != mark[0] || !isDigits(text[at+1:at+4]) {
			return text
		}
	}
	return strings.ReplaceAll(text, mark, "")
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}
