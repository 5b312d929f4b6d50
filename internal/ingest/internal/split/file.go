package split

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// readBytes is the least that a File asks of its reader at a time.
const readBytes = 256 << 10

// A File splits a text as a push's body, and counts its lines.
type File struct {
	Splitter
	in           io.Reader
	buffer, data []byte // data is the part of buffer that has not been split
	line         int    // on which data starts
	end          error  // in's
}

// NewFile returns a File that follows s's limits.
func NewFile(in io.Reader, s Splitter) *File { return &File{Splitter: s, in: in, line: 1} }

// Next lends the next piece and gives the line on which it starts, or io.EOF.
func (f *File) Next() (piece Piece, line int, err error) {
	for {
		final := f.end == io.EOF //nolint:errorlint // only the bare EOF is a proper end
		start := f.offset
		used, piece, err := f.Splitter.Next(f.data, final)
		if broken, ok := errors.AsType[*Error](err); ok {
			return piece, 0, fmt.Errorf("line %d: %s", f.line+lines(f.data[:broken.Offset-start]), broken.Cause)
		}
		line = f.line + lines(f.data[:used])
		if piece.Text != nil && piece.Size == 0 {
			f.line, line = line, f.line+lines(f.data[:cap(f.data)-cap(piece.Text)])
		} else {
			f.line = line
		}
		switch f.data = f.data[used:]; {
		case piece.Text != nil:
			return piece, line, nil
		case f.end != nil:
			return piece, 0, f.end
		}
		f.read()
	}
}

func lines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// read takes what has come, so that a slow pipe's rows do not wait. For a long message it doubles what it holds, which
// keeps the cost of looking at that again and again in proportion to its length.
func (f *File) read() {
	held := len(f.data)
	f.buffer = slices.Grow(append(f.buffer[:0], f.data...), max(readBytes, held))
	for f.end == nil && (len(f.buffer) == held || held > readBytes && len(f.buffer) < 2*held) {
		var n int
		n, f.end = f.in.Read(f.buffer[len(f.buffer):cap(f.buffer)])
		f.buffer = f.buffer[:len(f.buffer)+n]
	}
	f.data = f.buffer
}
