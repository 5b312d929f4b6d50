package sql

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Span is a range of byte offsets in the SQL text. The zero Span is no place in particular.
type Span struct{ From, To int }

// A Code says what kind of failure an Error is.
type Code uint8

// The kinds of failure.
const (
	Syntax        Code = iota + 1 // the text is not SQL that Gamay reads
	UnknownTable                  // no table has the name
	UnknownColumn                 // no column has the name
	Invalid                       // the statement has no meaning: wrong types, an unknown function
	Runtime                       // a row's value could not be computed
	Timeout                       // the deadline passed
	ResourceLimit                 // memory, rows or size went past a limit
	Cancelled                     // the client left or cancelled
)

// An Error is a failure that the author of a statement can understand and act on.
type Error struct {
	Code Code
	Span Span
	Msg  string
	Hint string // what to try; may be empty

	Line, Column int // from 1, in characters; 0 until Locate has seen the text
}

// Errorf returns an Error without a hint.
func Errorf(code Code, span Span, format string, args ...any) *Error {
	return &Error{Code: code, Span: span, Msg: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	text := e.Msg
	if e.Line > 0 {
		text = fmt.Sprintf("line %d:%d: %s", e.Line, e.Column, text)
	}
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	return text
}

// Locate returns a copy of the Error in err with its line and column in text, or err itself if it has no place.
// Context wrapped around the Error is dropped, so locate first and wrap afterwards.
func Locate(err error, text string) error {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Line > 0 || e.Span == (Span{}) || e.Span.From > len(text) {
		return err
	}
	located, before := *e, text[:e.Span.From]
	located.Line = 1 + strings.Count(before, "\n")
	located.Column = 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return &located
}
