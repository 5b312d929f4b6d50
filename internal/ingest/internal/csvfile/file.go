package csvfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/ingest/internal/flatten"
)

// searchBytes is how much of a file is searched for its header.
const searchBytes = 1 << 20

// A File is one that is being read.
type File struct {
	in     *bufio.Reader
	rows   scanner
	header header
	above  int    // the last line that is not data
	doubt  string // about the first cell that PostgreSQL would mean otherwise
}

// Open finds the header of a file in UTF-8. config holds Pinot's recordReader.prop keys, and inputs the names that the
// table reads.
func Open(r io.Reader, config map[string]string, inputs []flatten.Input) (*File, error) {
	s, err := readSettings(config)
	if err != nil {
		return nil, err
	}
	in := bufio.NewReaderSize(r, searchBytes)
	start, err := in.Peek(searchBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(bytes.TrimSpace(start)) == 0 {
		return nil, errors.New("the file is empty")
	}
	f := &File{in: in}
	if f.header, err = findHeader(start, s, inputs); err != nil {
		return nil, err
	}
	s.delimiter = f.header.delimiter
	f.rows = scanner{settings: s, in: in, keepsEmpty: s.postgres}
	if s.header == "" {
		f.above = f.header.line
	} else if s.skipHeader && f.rows.next() == nil {
		f.above = f.rows.line
	}
	return f, nil
}

// Delimiter returns what stands between the cells.
func (f *File) Delimiter() byte { return f.header.delimiter }

// Line returns the line on which the last row starts.
func (f *File) Line() int { return f.rows.line }

// Warnings says whether the rows so far seem to be in another dialect.
func (f *File) Warnings() []string {
	if f.doubt == "" {
		return nil
	}
	return []string{f.doubt}
}

// Next appends a row as a JSON object, or gives io.EOF. After a *LineError the next row can still be read.
func (f *File) Next(dst []byte) ([]byte, error) {
	for {
		err := f.rows.next()
		if err == nil && (f.rows.line <= f.above || f.isBlankLine() || f.header.isRepeatedBy(f.rows.cells)) {
			continue
		}
		if err == nil {
			err = f.checkRow()
		}
		if err == nil {
			var row []byte
			if row, err = f.appendRow(dst); err == nil {
				return row, nil
			}
		}
		if _, ofOneRow := errors.AsType[*LineError](err); !ofOneRow || !f.rows.skipBad && f.rows.line > f.above {
			return dst, err
		}
	}
}

// isBlankLine is false in a file of one column, where such a line is a NULL.
func (f *File) isBlankLine() bool {
	return len(f.rows.cells) == 1 && len(f.rows.text) == 0 && len(f.header.columns) > 1
}

func (f *File) checkRow() error {
	cells, want := f.rows.cells, len(f.header.columns)
	switch {
	case f.header.isAmong(cells):
		return fmt.Errorf("line %d: the header comes again in another order; send files with different columns one at a time", f.rows.line)
	case len(cells) < want || slices.ContainsFunc(cells[want:], func(cell []byte) bool { return len(cell) > 0 }):
		return &LineError{f.rows.line, fmt.Sprintf("the header has %d cells and the row %d, with %q between them; "+
			"quote a cell that holds that character, and remove notes and totals", want, len(cells), f.header.delimiter)}
	case !utf8.Valid(f.rows.text):
		return fmt.Errorf("line %d: the text is not UTF-8; save the file as CSV UTF-8, or set %sencoding to its own, such as windows-1252",
			f.rows.line, prefix)
	case !f.rows.postgres && isTotalLabel(cells[0]) && f.isAtEnd():
		return &LineError{f.rows.line, fmt.Sprintf("the last row starts with %q, and looks like a sum of the others; "+
			"remove it, or move it up if it is data", cells[0])}
	}
	return nil
}

func isTotalLabel(cell []byte) bool {
	cell = bytes.TrimSuffix(cell, []byte(":"))
	return slices.ContainsFunc(totalLabels, func(label string) bool { return len(cell) == len(label) && strings.EqualFold(string(cell), label) })
}

var totalLabels = []string{"total", "totals", "grand total"}

func (f *File) isAtEnd() bool {
	rest, err := f.in.Peek(4096)
	return errors.Is(err, io.EOF) && len(bytes.Trim(rest, " \t\r\n"+string(f.header.delimiter))) == 0
}
