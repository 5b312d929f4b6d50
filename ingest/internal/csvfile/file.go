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

	"github.com/gamay-db/gamay/ingest/internal/flatten"
	"github.com/gamay-db/gamay/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// searchBytes is how much of a file is searched for its header.
const searchBytes = 1 << 20

// A File is one that is being read.
type File struct {
	in     *bufio.Reader
	rows   scanner
	header header
	above  int // the last line that is not data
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
	f.rows = scanner{settings: s, in: in}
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

// Next appends a row as a JSON object, or gives io.EOF. After a *LineError the next row can still be read.
func (f *File) Next(dst []byte) ([]byte, error) {
	for {
		err := f.rows.next()
		if err == nil && (f.rows.line <= f.above || f.header.isRepeatedBy(f.rows.cells)) {
			continue
		}
		if err == nil {
			err = f.checkRow()
		}
		if err == nil {
			return f.appendRow(dst), nil
		}
		if _, ofOneRow := errors.AsType[*LineError](err); !ofOneRow || !f.rows.skipBad && f.rows.line > f.above {
			return dst, err
		}
	}
}

func (f *File) checkRow() error {
	cells, want := f.rows.cells, len(f.header.columns)
	switch {
	case f.header.isAmong(cells):
		return fmt.Errorf("line %d: the header comes again in another order; send files with different columns one at a time", f.rows.line)
	case len(cells) < want || slices.ContainsFunc(cells[want:], func(cell []byte) bool { return len(cell) > 0 }):
		return &LineError{f.rows.line, fmt.Sprintf("the row has %d cells and the header %d, with %q between them; "+
			"quote a cell that holds that character, and remove notes and totals", len(cells), want, f.header.delimiter)}
	case !utf8.Valid(f.rows.text):
		return fmt.Errorf("line %d: the text is not UTF-8; save the file as CSV UTF-8, or set %sencoding to its own, such as windows-1252",
			f.rows.line, prefix)
	case isTotalLabel(cells[0]) && f.isAtEnd():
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

func (f *File) appendRow(dst []byte) []byte {
	dst = append(dst, '{')
	for i, c := range f.header.columns {
		cell := f.rows.cells[i]
		if c.name == "" {
			continue
		}
		switch dst = jsontext.AppendName(dst, c.name); {
		case len(cell) == 0 || string(cell) == f.rows.nullText:
			dst = append(dst, "null"...)
		case c.typ.IsList() && cell[0] == '[' && jsonpath.Validate(cell) == nil:
			dst = jsonpath.Compact(dst, cell)
		case c.typ.IsList() && f.rows.lists:
			dst = f.appendList(dst, cell, c.typ.Elem())
		default:
			dst = jsontext.AppendString(dst, cell)
		}
	}
	return append(dst, '}')
}

func (f *File) appendList(dst, cell []byte, elem vector.Type) []byte {
	dst = append(dst, '[')
	for element := range bytes.SplitSeq(cell, []byte{f.rows.listDelimiter}) {
		if elem != vector.String {
			element = bytes.TrimSpace(element)
		}
		if len(element) > 0 {
			dst = jsontext.AppendString(jsontext.Separate(dst), element)
		}
	}
	return append(dst, ']')
}
