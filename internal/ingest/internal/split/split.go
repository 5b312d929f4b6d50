package split

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// An Error says why, and at which byte, a body cannot be split any further.
type Error struct {
	Offset int64
	Cause  string
}

func (e *Error) Error() string { return fmt.Sprintf("byte %d: %s", e.Offset, e.Cause) }

// A Piece is one message.
type Piece struct {
	Text []byte // nil when there is no message yet
	Size int    // more than len(Text) when the message is over the limit, and only its start was kept
}

// A Splitter follows one body. The zero value needs only its limits set.
type Splitter struct {
	MessageBytes, Nesting int

	state   state
	offset  int64 // of the next byte that Next will be given
	byLine  bool  // the last message stood alone on its line, so a line that looks whole is trusted to be
	indent  int   // of the line that the next message starts on
	tooLong Piece // the line that is being passed over
}

type state uint8

const (
	atStart state = iota
	atFirstValue
	inRun
	inLongLine
	atFirstElement
	atElement
	afterElement
	afterArray
)

const keptOfLongLine = 1024

// Next looks at the unread part of the body, of which data is all if final is set. It returns how many bytes it is
// done with, and perhaps a message. It needs more data when it returns neither.
func (s *Splitter) Next(data []byte, final bool) (used int, piece Piece, err error) {
	for {
		before := s.state
		var n int
		n, piece, err = s.step(data[used:], final)
		used, s.offset = used+n, s.offset+int64(n)
		if piece.Text != nil || err != nil || n == 0 && s.state == before {
			return used, piece, err
		}
	}
}

func (s *Splitter) step(data []byte, final bool) (int, Piece, error) {
	switch {
	case s.state == atStart:
		n, err := s.start(data, final)
		return n, Piece{}, err
	case s.state == inLongLine:
		n, piece := s.passLongLine(data, final)
		return n, piece, nil
	case len(data) == 0 && final && s.state >= atFirstElement && s.state < afterArray:
		return 0, Piece{}, s.fail(0, "the body ends inside its array")
	case len(data) == 0:
		return 0, Piece{}, nil
	case jsonpath.IsSpace(data[0]):
		if s.indent++; data[0] == '\n' {
			s.indent = 0
		}
		return 1, Piece{}, nil
	case s.state == inRun:
		return s.nextInRun(data, final)
	}
	return s.nextInArray(data, final)
}

func (s *Splitter) fail(at int, format string, args ...any) error {
	return &Error{s.offset + int64(at), fmt.Sprintf(format, args...)}
}

// start drops a byte order mark, and names what people send by mistake.
func (s *Splitter) start(data []byte, final bool) (int, error) {
	if len(data) < 4 && !final {
		return 0, nil
	}
	s.state = atFirstValue
	switch text := string(data[:min(len(data), 4)]); {
	case len(text) < 2:
	case text[:2] == "\x1f\x8b":
		return 0, s.fail(0, "the body is compressed with gzip; send it uncompressed")
	case text[:2] == "\xff\xfe" || text[:2] == "\xfe\xff" || text[0] == 0 || text[1] == 0:
		return 0, s.fail(0, "the body is UTF-16 or binary; send JSON as UTF-8")
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return 3, nil
	}
	return 0, nil
}

func (s *Splitter) nextInArray(data []byte, final bool) (int, Piece, error) {
	switch c := data[0]; {
	case c == '[' && (s.state == atFirstValue || s.state == afterArray):
		s.state = atFirstElement
	case s.state == atFirstValue:
		s.state = inRun
		return 0, Piece{}, nil
	case c == ']' && (s.state == atFirstElement || s.state == afterElement):
		s.state = afterArray
	case c == ',' && s.state == afterElement:
		s.state = atElement
	case s.state == afterElement:
		return 0, Piece{}, s.fail(0, "expected a comma or the end of the array, found %s", jsonpath.Excerpt(data))
	case s.state == afterArray:
		return 0, Piece{}, s.fail(0, "the array is followed by %s", jsonpath.Excerpt(data))
	default:
		return s.element(data, final)
	}
	return 1, Piece{}, nil
}

func (s *Splitter) element(data []byte, final bool) (int, Piece, error) {
	n, fault := measure(data, math.MaxInt) // one that nests too deep can be cut out, and rejected alone
	switch {
	case n == len(data) && !final && len(data) > s.MessageBytes:
		return 0, Piece{}, s.fail(0, "an element of the array is longer than the limit of %d bytes, which is --max-message-size", s.MessageBytes)
	case n == len(data) && !final:
		return 0, Piece{}, nil
	case fault != nil:
		return 0, Piece{}, s.fail(n, "the array is malformed: %s", fault.Cause)
	}
	s.state = afterElement
	return n, Piece{Text: data[:n]}, nil
}

// measure returns the length of the value that data starts with, or how far it is sound.
func measure(data []byte, nesting int) (int, *jsonpath.SyntaxError) {
	n, err := jsonpath.Measure(data, nesting)
	if fault, ok := errors.AsType[*jsonpath.SyntaxError](err); ok {
		return fault.Offset, fault
	}
	return n, nil
}
