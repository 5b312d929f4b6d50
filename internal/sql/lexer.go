package sql

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken     tokenKind = iota
	wordToken              // a keyword or a bare name
	quotedToken            // "name" or `name`
	stringToken            // 'text'
	hexToken               // X'00ff'
	numberToken            // without a sign
	symbolToken            // an operator or punctuation
	invalidToken           // text says what is wrong
)

type token struct {
	kind tokenKind
	text string // without quotes
	span Span
}

// is reports whether t is the given symbol, or the given keyword in any letter case.
func (t token) is(text string) bool {
	return len(t.text) == len(text) && (t.kind == wordToken || t.kind == symbolToken) && strings.EqualFold(t.text, text)
}

// scan returns the first token of text that starts at or after the given offset.
func scan(text string, at int) token {
	at, closed := skipBlanks(text, at)
	rest := text[at:]
	cut := func(kind tokenKind, n int) token { return token{kind, rest[:n], Span{at, at + n}} }
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case !closed:
		return token{invalidToken, "this comment is never closed", Span{at, len(text)}}
	case rest == "":
		return cut(endToken, 0)
	case first == '\'':
		return scanQuoted(stringToken, text, at, at)
	case first == '"' || first == '`':
		return scanQuoted(quotedToken, text, at, at)
	case (first == 'x' || first == 'X') && strings.HasPrefix(rest[1:], "'"):
		return scanQuoted(hexToken, text, at, at+1)
	case digitsAt(rest, 0) > 0 || first == '.' && digitsAt(rest, 1) > 0:
		n := numberLength(rest)
		if tail := wordLength(rest[n:]); tail > 0 {
			return token{invalidToken, "a name that starts with a digit needs double quotes", Span{at, at + n + tail}}
		}
		return cut(numberToken, n)
	case isWordRune(first):
		return cut(wordToken, wordLength(rest))
	}
	switch rest[:min(2, len(rest))] {
	case "<=", ">=", "<>", "!=", "==", "||", "::", "<<", ">>":
		return cut(symbolToken, 2)
	}
	return cut(symbolToken, size)
}

// skipBlanks passes over white space, comments and hints. It stops at a comment that is not closed.
func skipBlanks(text string, at int) (next int, closed bool) {
	for {
		for at < len(text) && text[at] == ' ' {
			at++
		}
		if at < len(text) && ' ' < text[at] && text[at] < utf8.RuneSelf && text[at] != '-' && text[at] != '/' {
			return at, true // as nearly always
		}
		rest := strings.TrimLeftFunc(text[at:], unicode.IsSpace)
		at = len(text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "//"):
			end := strings.IndexAny(rest, "\r\n")
			if end < 0 {
				return len(text), true
			}
			at += end
		case strings.HasPrefix(rest, "/*"):
			end := strings.Index(rest[2:], "*/")
			if end < 0 {
				return at, false
			}
			at += end + len("/**/")
		default:
			return at, true
		}
	}
}

// scanQuoted reads from the quote at open to its partner. A doubled quote stands for one.
func scanQuoted(kind tokenKind, text string, start, open int) token {
	quote := text[open : open+1]
	for at := open + 1; ; at++ {
		n := strings.Index(text[at:], quote)
		if n < 0 {
			return token{invalidToken, "the quote " + quote + " is never closed", Span{start, len(text)}}
		}
		at += n + 1
		if strings.HasPrefix(text[at:], quote) {
			continue
		}
		if kind == quotedToken && at == open+2 {
			return token{invalidToken, "a name cannot be empty; text goes in single quotes", Span{start, at}}
		}
		return token{kind, strings.ReplaceAll(text[open+1:at-1], quote+quote, quote), Span{start, at}}
	}
}

func numberLength(s string) int {
	n := digitsAt(s, 0)
	if n < len(s) && s[n] == '.' {
		n += 1 + digitsAt(s, n+1)
	}
	if n < len(s) && (s[n] == 'e' || s[n] == 'E') {
		exponent := n + 1
		if exponent < len(s) && (s[exponent] == '+' || s[exponent] == '-') {
			exponent++
		}
		if digits := digitsAt(s, exponent); digits > 0 {
			n = exponent + digits
		}
	}
	return n
}

func digitsAt(s string, at int) int {
	n := 0
	for at+n < len(s) && s[at+n]-'0' <= 9 {
		n++
	}
	return n
}

func wordLength(s string) int {
	n := 0
	for n < len(s) && (s[n]|0x20-'a' < 26 || s[n]-'0' <= 9 || s[n] == '_' || s[n] == '$') {
		n++
	}
	if n == len(s) || s[n] < utf8.RuneSelf {
		return n
	}
	return len(s) - len(strings.TrimLeftFunc(s[n:], isWordRune))
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// Tokens yields the place of each token in any text, without its comments. A quote or a comment that is never closed
// is one token that reaches to the end.
func Tokens(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for t := scan(text, 0); t.kind != endToken && yield(t.span); {
			t = scan(text, t.span.To)
		}
	}
}
