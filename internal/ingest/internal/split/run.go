package split

import (
	"bytes"

	"github.com/gamay-db/gamay/internal/jsonpath"
)

// nextInRun takes one message from a run of them. data starts with its first byte.
func (s *Splitter) nextInRun(data []byte, final bool) (int, Piece, error) {
	if s.byLine && data[0] == '{' {
		if end := bytes.IndexByte(data, '\n'); end > 0 {
			if line := trimEnd(data[:end]); line[len(line)-1] == '}' {
				s.indent = 0
				return end + 1, Piece{Text: line}, nil
			}
		}
	}
	if data[0] == '{' {
		n, fault := measure(data, s.Nesting)
		rest := bytes.TrimLeft(data[n:], " \t\r")
		switch {
		case len(rest) == 0 && !final:
			return s.needMore(data)
		case fault == nil && (len(rest) == 0 || rest[0] == '\n' || rest[0] == '{'):
			s.byLine = len(rest) > 0 && rest[0] == '\n' && bytes.IndexByte(data[:n], '\n') < 0
			return n, Piece{Text: data[:n]}, nil
		}
	}
	end := s.malformedEnd(data, final)
	if end < 0 {
		return s.needMore(data)
	}
	return end, Piece{Text: trimEnd(data[:end])}, nil
}

// malformedEnd returns the end of something that is not a JSON object, or -1 if more data must tell. That is the
// end of its line, or of the lines that go on as a pretty-printed object's do: one of those alone could be taken
// for a message.
func (s *Splitter) malformedEnd(data []byte, final bool) int {
	for end := 0; ; end++ {
		n := bytes.IndexByte(data[end:], '\n')
		if n < 0 && final {
			return len(data)
		} else if n < 0 {
			return -1
		}
		end += n
		next := bytes.TrimLeft(data[end+1:], " \t")
		switch indent := len(data) - end - 1 - len(next); {
		case data[0] != '{' || len(next) == 0 && final:
			return end
		case len(next) == 0:
			return -1
		case indent <= s.indent && next[0] != '"' && next[0] != '}' && next[0] != ']' && next[0] != ',':
			return end
		}
	}
}

// needMore asks for more data, unless the message is too long to hold.
func (s *Splitter) needMore(data []byte) (int, Piece, error) {
	if len(data) <= s.MessageBytes+len("\r\n") {
		return 0, Piece{}, nil
	}
	if end := bytes.IndexByte(data, '\n'); end >= 0 && end <= s.MessageBytes {
		return 0, Piece{}, s.fail(0, "a message of several lines is longer than the limit of %d bytes, which is --max-message-size", s.MessageBytes)
	}
	s.state, s.tooLong = inLongLine, Piece{Text: bytes.Clone(data[:min(len(data), keptOfLongLine)])}
	return 0, Piece{}, nil
}

func (s *Splitter) passLongLine(data []byte, final bool) (int, Piece) {
	n := bytes.IndexByte(data, '\n')
	if n < 0 {
		if n = len(data); !final {
			s.tooLong.Size += n
			return n, Piece{}
		}
	}
	s.state = inRun
	return n, Piece{Text: s.tooLong.Text, Size: s.tooLong.Size + n}
}

func trimEnd(text []byte) []byte {
	for len(text) > 0 && jsonpath.IsSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}
