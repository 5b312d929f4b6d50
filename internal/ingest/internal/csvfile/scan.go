package csvfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	maxRowBytes = 64 << 20
	maxRowCells = 100_000
)

// A scanner cuts a file into rows of cells. A line ends with LF, CRLF or CR.
type scanner struct {
	settings
	in         io.ByteScanner
	cells      [][]byte // of the last row, lent until the next
	inQuotes   []bool   // by cell
	keepsEmpty bool     // a row with nothing in it counts
	line       int      // on which that row starts, from 1
	newline    int      // how many lines have ended
	text       []byte
	err        error // in's, once it has no more
}

// A LineError is a fault of one row, after which the next can still be read.
type LineError struct {
	Line  int
	Cause string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

const (
	endOfFile = -1
	noChar    = -2
)

// char keeps a character that is not set from matching NUL.
func char(c byte) int {
	if c == 0 {
		return noChar
	}
	return int(c)
}

func (s *scanner) read() int {
	if s.err == nil && len(s.text) > maxRowBytes {
		s.err = fmt.Errorf("line %d: the row is longer than %d MiB; is a quote left open?", s.line, maxRowBytes>>20)
	} else if s.err == nil && len(s.cells) > maxRowCells {
		s.err = fmt.Errorf("line %d: the row has more than %d cells", s.line, maxRowCells)
	}
	if s.err != nil {
		return endOfFile
	}
	c, err := s.in.ReadByte()
	if s.err = err; err != nil {
		return endOfFile
	}
	if c == '\n' || c == '\r' && s.peek() != '\n' {
		s.newline++
	}
	return int(c)
}

func (s *scanner) peek() int {
	c, err := s.in.ReadByte()
	if err == nil {
		err = s.in.UnreadByte()
	}
	if s.err = err; err != nil {
		return endOfFile
	}
	return int(c)
}

func endsRow(c int) bool { return c == '\n' || c == '\r' || c == endOfFile }

func (s *scanner) isSpace(c int) bool { return (c == ' ' || c == '\t') && c != int(s.delimiter) }

func (s *scanner) skipLine(c int) {
	for !endsRow(c) {
		c = s.read()
	}
	if c == '\r' && s.err == nil && s.peek() == '\n' {
		s.read()
	}
}

// next reads the next row that counts, or gives io.EOF.
func (s *scanner) next() error {
	for s.err == nil {
		s.cells, s.inQuotes, s.text, s.line = s.cells[:0], s.inQuotes[:0], s.text[:0], s.newline+1
		var fault error
		c := s.read()
		if c == endOfFile {
			break
		}
		if c == char(s.comment) {
			s.skipLine(c)
			continue
		}
		for c, fault = s.cell(c); !endsRow(c) && fault == nil; {
			c, fault = s.cell(s.read())
		}
		switch s.skipLine(c); {
		case s.err != nil && !errors.Is(s.err, io.EOF):
		case fault != nil || s.keepsEmpty || len(bytes.TrimSpace(s.text)) > 0:
			return fault
		}
	}
	return s.err
}

// cell reads the cell that starts with c, and returns what ends it.
func (s *scanner) cell(c int) (end int, fault error) {
	for s.trim && s.isSpace(c) {
		c = s.read()
	}
	start := len(s.text)
	s.inQuotes = append(s.inQuotes, c == char(s.quote))
	if c == char(s.quote) {
		c, fault = s.quoted()
	} else {
		for ; !endsRow(c) && c != int(s.delimiter); c = s.read() {
			s.keep(c)
		}
		for s.trim && len(s.text) > start && s.isSpace(int(s.text[len(s.text)-1])) {
			s.text = s.text[:len(s.text)-1]
		}
	}
	s.cells = append(s.cells, s.text[start:])
	return c, fault
}

func (s *scanner) quoted() (end int, fault error) {
	for c := s.read(); c != endOfFile; c = s.read() {
		if c != char(s.quote) {
			s.keep(c)
			continue
		}
		if c = s.read(); c == char(s.quote) {
			s.text = append(s.text, s.quote)
			continue
		}
		for s.isSpace(c) {
			c = s.read()
		}
		if !endsRow(c) && c != int(s.delimiter) {
			return c, &LineError{s.line, "a quoted cell goes on after its closing quote; write a quote inside a cell twice, or set " +
				prefix + "escapeCharacter"}
		}
		return c, nil
	}
	return endOfFile, fmt.Errorf("line %d: a quote is never closed", s.line)
}

var escapes = map[int]int{'n': '\n', 'r': '\r', 't': '\t'}

func (s *scanner) keep(c int) {
	if c == char(s.escape) && s.peek() != endOfFile {
		if c = s.read(); escapes[c] != 0 {
			c = escapes[c]
		} else if c != char(s.escape) && c != char(s.quote) && c != int(s.delimiter) && !endsRow(c) {
			s.text = append(s.text, s.escape) // as in \N
		}
	}
	s.text = append(s.text, byte(c))
}
