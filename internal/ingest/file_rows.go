package ingest

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/ingest/internal/avro"
	"github.com/gamay-db/gamay/internal/ingest/internal/csvfile"
	"github.com/gamay-db/gamay/internal/ingest/internal/flatten"
	"github.com/gamay-db/gamay/internal/ingest/internal/spelling"
	"github.com/gamay-db/gamay/internal/ingest/internal/split"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
)

// A File gives the rows of a file one at a time, as messages for a push.
type File struct {
	rows *spelling.Reader
	csv  *csvfile.File // nil for other formats
}

// A Row is one of a File's.
type Row struct {
	JSON  []byte // one line, lent until the next row is read
	Line  int    // on which the row starts, from 1; in an Avro file, its number
	Fault error  // in place of JSON, for a row that cannot be read although the next can
}

// OpenFile reads a JSON, CSV or Avro file that is not compressed. config is as for FileAsJSON, but without inputFormat
// the content tells the format.
func OpenFile(r io.Reader, config map[string]string, def *schema.Definition) (*File, error) {
	format, err := formatOf(config)
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReader(r)
	if format == "" && startsWith(raw, avro.Magic) {
		format = "avro"
	}
	text, err := openText(raw, format, config, def)
	if err != nil {
		return nil, err
	}
	in := bufio.NewReader(text)
	start, line, err := firstText(in)
	switch isJSON := start != nil && (start[0] == '{' || start[0] == '['); {
	case errors.Is(err, io.EOF) && format == "avro": // it has its header, and no rows
	case errors.Is(err, io.EOF): // as a failed export leaves it
		return nil, errors.New("the file is empty")
	case err != nil:
		return nil, err
	case format == "csv" || format == "" && !isJSON:
		return openCSV(in, config, def)
	case !isJSON:
		return nil, fmt.Errorf("line %d: expected a JSON object or array, found %q; JSON has no comments, and other text "+
			"needs another inputFormat or %s", line, jsonpath.Excerpt(start), encodingKey)
	}
	rows, err := spelling.NewReader(jsonRows(in), config, def, true)
	return &File{rows: rows}, err
}

// firstText peeks at what follows the space at a file's start. It waits for no more than one byte of that.
func firstText(in *bufio.Reader) (start []byte, line int, err error) {
	for at, line := 0, 1; at < in.Size(); at++ {
		if start, err = in.Peek(at + 1); err != nil {
			return nil, line, err
		}
		if !jsonpath.IsSpace(start[at]) {
			start, _ = in.Peek(in.Buffered())
			return start[at:], line, nil
		} else if start[at] == '\n' {
			line++
		}
	}
	return nil, 1, nil
}

// Next returns the next row, io.EOF, or why the rest of the file cannot be read.
func (f *File) Next() (Row, error) {
	row, err := f.rows.Next()
	return Row(row), err
}

// Warnings says where the fields of the rows so far and the table's columns do not match, and what may be misread.
func (f *File) Warnings() []string {
	if f.csv == nil {
		return f.rows.Warnings()
	}
	return append(f.rows.Warnings(), f.csv.Warnings()...)
}

func openCSV(text io.Reader, config map[string]string, def *schema.Definition) (*File, error) {
	file, err := csvfile.Open(text, config, flatten.Inputs(def))
	if err != nil {
		return nil, err
	}
	var buffer []byte
	next := func() (_ spelling.Row, err error) {
		buffer, err = file.Next(buffer[:0])
		if fault, ok := errors.AsType[*csvfile.LineError](err); ok {
			return spelling.Row{Line: fault.Line, Fault: errors.New(fault.Cause)}, nil
		}
		return spelling.Row{JSON: buffer, Line: file.Line()}, err
	}
	// Spreadsheets save semicolons just where the comma is the decimal mark.
	rows, err := spelling.NewReader(next, config, def, file.Delimiter() != ';')
	return &File{rows, file}, err
}

func jsonRows(text io.Reader) func() (spelling.Row, error) {
	limits := Options{}.limits()
	file := split.NewFile(text, split.Splitter{MessageBytes: limits.MessageBytes, Nesting: limits.JSONNesting})
	var buffer []byte
	return func() (spelling.Row, error) {
		piece, line, err := file.Next()
		if err != nil {
			return spelling.Row{}, withHint(err)
		}
		if !utf8.Valid(piece.Text) && piece.Size == 0 {
			return spelling.Row{Line: line, Fault: fmt.Errorf("the text is not UTF-8; if the file has another encoding, set %s", encodingKey)}, nil
		}
		if fault := cmp.Or(checkSize(piece, limits.MessageBytes), checkObject(piece.Text)); fault != nil {
			return spelling.Row{Line: line, Fault: fault}, nil
		}
		buffer = jsonpath.Compact(buffer[:0], piece.Text)
		return spelling.Row{JSON: buffer, Line: line}, nil
	}
}

// hints explain what Python's json module and people write, by how the complaint about it ends.
var hints = map[string]string{
	"unexpected 'N'": "JSON has no NaN or None; write null", "unexpected 'I'": `JSON has Infinity only as the string "Infinity"`,
	"unexpected ']'": "JSON allows no comma before it", "unexpected '}'": "JSON allows no comma before it",
}

func withHint(err error) error {
	for ending, hint := range hints {
		if strings.HasSuffix(err.Error(), ending) {
			return fmt.Errorf("%w; %s", err, hint)
		}
	}
	return err
}

func checkSize(piece split.Piece, limit int) error {
	if piece.Size > limit {
		return fmt.Errorf("the line has %d bytes, and the limit is %d", piece.Size, limit)
	}
	return nil
}

// checkObject lets null pass, which is how a dump of a topic writes a tombstone.
func checkObject(text []byte) error {
	if err := jsonpath.Validate(text); err != nil {
		return withHint(err)
	} else if !jsonpath.IsObject(text) && !jsonpath.IsNull(text) {
		return fmt.Errorf("expected a JSON object, found %s", jsonpath.Excerpt(text))
	}
	return nil
}
