package shell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/gamay-db/gamay/internal/sql"
)

// A statement is a part of a script, from its first token to its last.
type statement struct {
	script string
	sql.Span
}

func (s statement) text() string { return s.script[s.From:s.To] }

func (s statement) isSetting() bool {
	for first := range sql.Tokens(s.text()) {
		return strings.EqualFold(s.text()[first.From:first.To], "SET")
	}
	return false
}

// split cuts a script at its semicolons. isOpen says that the last statement has none.
func split(script string) (statements []statement, isOpen bool) {
	for token := range sql.Tokens(script) {
		switch {
		case script[token.From:token.To] == ";":
			isOpen = false
		case isOpen:
			statements[len(statements)-1].To = token.To
		default:
			statements, isOpen = append(statements, statement{script, token}), true
		}
	}
	return statements, isOpen
}

// An Error is a statement's failure.
type Error struct {
	Message string // with its line and column in the script, if it has a place
	Excerpt string // two lines, safe to print, that point at that place; else empty
}

func (e *Error) Error() string { return e.Message }

var placeInMessage = regexp.MustCompile(`^line (\d+):(\d+): `)

// locate moves the place that the server names from the statement to the script. Without a place, it says which
// statement failed if that has others beside it.
func (s statement) locate(message string, hasOthers bool) *Error {
	place := placeInMessage.FindStringSubmatch(message)
	if place == nil && hasOthers {
		return s.locate("line 1:1: "+message, hasOthers)
	} else if place == nil {
		return &Error{Message: message}
	}
	line, _ := strconv.Atoi(place[1])
	column, _ := strconv.Atoi(place[2])
	at := s.From
	for ; line > 1 && at < s.To; at++ {
		if s.script[at] == '\n' {
			line--
		}
	}
	for ; column > 1 && at < s.To; column-- {
		_, size := utf8.DecodeRuneInString(s.script[at:])
		at += size
	}
	start := strings.LastIndexByte(s.script[:at], '\n') + 1
	before := s.script[start:at]
	after, _, _ := strings.Cut(s.script[at:], "\n")
	return &Error{
		Message: fmt.Sprintf("line %d:%d: %s", 1+strings.Count(s.script[:start], "\n"), 1+utf8.RuneCountInString(before), message[len(place[0]):]),
		Excerpt: excerpt(before, strings.TrimRight(after, "\r")),
	}
}

// excerptSide is how many characters are shown on each side of a place, so that its mark stays under it.
const excerptSide = 60

// excerpt shows a line, and marks the token that starts its second part.
func excerpt(before, after string) string {
	if runes := []rune(before); len(runes) > excerptSide {
		before = "..." + string(runes[len(runes)-excerptSide:])
	}
	if runes := []rune(after); len(runes) > excerptSide {
		after = string(runes[:excerptSide]) + " ..."
	}
	plain := func(text string) string { return Printable(strings.ReplaceAll(text, "\t", " ")) }
	marks := 1
	for token := range sql.Tokens(after) {
		marks = max(marks, runewidth.StringWidth(plain(after[:token.To])))
		break
	}
	return fmt.Sprintf("  %s\n  %s%s\n", plain(before+after), strings.Repeat(" ", runewidth.StringWidth(plain(before))), strings.Repeat("^", marks))
}
