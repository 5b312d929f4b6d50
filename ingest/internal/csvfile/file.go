package csvfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/gamay-db/gamay/ingest/internal/flatten"
	"github.com/gamay-db/gamay/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// searchBytes is how much of a file is searched for its header.
const searchBytes = 1 << 20

type file struct {
	rows   scanner
	header header
	above  int // the last line that is not data
}

// Read finds the header of a file in UTF-8, and returns its rows as JSON Lines. config holds Pinot's
// recordReader.prop keys, and inputs the names that the table reads.
func Read(r io.Reader, config map[string]string, inputs []flatten.Input) (io.Reader, error) {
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
	f := &file{}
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
	return jsontext.Lines(f.next), nil
}

func (f *file) next(dst []byte) ([]byte, error) {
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
		if _, ofOneRow := errors.AsType[*lineError](err); !ofOneRow || !f.rows.skipBad && f.rows.line > f.above {
			return dst, err
		}
	}
}

func (f *file) checkRow() error {
	cells, want := f.rows.cells, len(f.header.columns)
	switch {
	case f.header.isAmong(cells):
		return fmt.Errorf("line %d: the header comes again in another order; send files with different columns one at a time", f.rows.line)
	case len(cells) < want || slices.ContainsFunc(cells[want:], func(cell []byte) bool { return len(cell) > 0 }):
		return &lineError{f.rows.line, fmt.Sprintf("the row has %d cells and the header %d, with %q between them; "+
			"quote a cell that holds that character, remove notes and totals, or set %sskipUnParseableLines",
			len(cells), want, f.header.delimiter, prefix)}
	case !utf8.Valid(f.rows.text):
		return fmt.Errorf("line %d: the text is not UTF-8; save the file as CSV UTF-8", f.rows.line)
	}
	for i, c := range f.header.columns {
		if c.typ == vector.Timestamp && isSpreadsheetDay(cells[i]) {
			return fmt.Errorf("line %d: %s in %q would be milliseconds after 1970, and looks like a spreadsheet's count of days; "+
				"write it as yyyy-mm-dd hh:mm:ss", f.rows.line, cells[i], c.name)
		}
	}
	return nil
}

// isSpreadsheetDay reports whether a cell is how a date from 2000 to 2050 is saved once it has lost its format.
func isSpreadsheetDay(cell []byte) bool {
	days, _, _ := bytes.Cut(cell, []byte("."))
	return len(days) == 5 && string(days) >= "36526" && string(days) <= "55153"
}

func (f *file) appendRow(dst []byte) []byte {
	dst = append(dst, '{')
	for i, c := range f.header.columns {
		cell := f.rows.cells[i]
		if c.name == "" {
			continue
		}
		switch dst = jsontext.AppendName(dst, c.name); {
		case len(cell) == 0 || string(cell) == f.rows.nullText:
			dst = append(dst, "null"...)
		case c.typ.IsList() && f.rows.lists:
			dst = f.appendList(dst, cell, c.typ.Elem())
		case c.typ.IsInteger() && jsonpath.IsNumber(cell) && jsonpath.Validate(cell) == nil:
			dst = append(dst, bytes.TrimSpace(cell)...) // as a number, 5.0 is an integer
		default:
			dst = jsontext.AppendString(dst, cell)
		}
	}
	return append(dst, '}')
}

func (f *file) appendList(dst, cell []byte, elem vector.Type) []byte {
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
