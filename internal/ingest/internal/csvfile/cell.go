package csvfile

import (
	"bytes"
	"fmt"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

func (f *File) appendRow(dst []byte) (_ []byte, err error) {
	dst = append(dst, '{')
	for i, c := range f.header.columns {
		if c.name == "" {
			continue
		}
		dst = jsontext.AppendName(dst, c.name)
		switch cell := f.rows.cells[i]; {
		case f.isNull(cell, f.rows.inQuotes[i], c.typ):
			dst = append(dst, "null"...)
		case c.typ.IsList():
			if dst, err = f.appendList(dst, cell, c.typ.Elem()); err != nil {
				return nil, err
			}
		default:
			dst = appendScalar(dst, cell, c.typ)
		}
	}
	return append(dst, '}'), nil
}

func (f *File) isNull(cell []byte, inQuotes bool, typ vector.Type) bool {
	isMarked, isText := string(cell) == f.rows.nullText, typ == vector.String || typ == vector.Variant
	if f.rows.postgres {
		return isMarked && !inQuotes || len(cell) == 0 && !isText
	}
	if len(cell) == 0 && inQuotes && isText && f.header.isBare {
		f.suspect(`"" was read as NULL, not as empty text`)
	}
	return isMarked || len(cell) == 0
}

func (f *File) suspect(what string) {
	if f.doubt == "" {
		f.doubt = fmt.Sprintf("line %d: %s; if a database wrote the file, set %sfileFormat to postgres", f.rows.line, what, prefix)
	}
}

// truths are what databases and people write for true and false.
var truths = map[string]string{"t": "true", "y": "true", "yes": "true", "f": "false", "n": "false", "no": "false"}

func appendScalar(dst, cell []byte, typ vector.Type) []byte {
	switch typ {
	case vector.Bytes:
		cell = bytes.TrimPrefix(cell, []byte(`\x`)) // as PostgreSQL writes them
	case vector.Bool:
		if truth := truths[string(bytes.ToLower(cell))]; truth != "" {
			return append(dst, truth...)
		}
	}
	return jsontext.AppendString(dst, cell)
}

func (f *File) appendList(dst, cell []byte, elem vector.Type) ([]byte, error) {
	switch inBraces := cell[0] == '{' && cell[len(cell)-1] == '}'; {
	case cell[0] == '[' && jsonpath.Validate(cell) == nil:
		return jsonpath.Compact(dst, cell), nil
	case f.rows.postgres:
		return f.appendArray(dst, cell, inBraces, elem)
	case inBraces:
		f.suspect("a cell in braces was not read as an array")
	}
	if !f.rows.lists {
		return jsontext.AppendString(dst, cell), nil
	}
	dst = append(dst, '[')
	for element := range bytes.SplitSeq(cell, []byte{f.rows.listDelimiter}) {
		if elem != vector.String {
			element = bytes.TrimSpace(element)
		}
		if len(element) > 0 {
			dst = appendScalar(jsontext.Separate(dst), element, elem)
		}
	}
	return append(dst, ']'), nil
}

// appendArray reads PostgreSQL's {a,"b \"c\"",NULL}. A multi-value column holds no NULL, so those are dropped.
func (f *File) appendArray(dst, cell []byte, inBraces bool, elem vector.Type) ([]byte, error) {
	if !inBraces || cell[1] == '{' {
		return nil, &LineError{f.rows.line, "expected an array of one dimension, such as {a,b}, found " + jsonpath.Excerpt(cell)}
	}
	elements := scanner{settings: settings{delimiter: ',', quote: '"', escape: '\\'}, in: bytes.NewReader(cell[1 : len(cell)-1]), keepsEmpty: true}
	if len(cell) > len("{}") && elements.next() != nil {
		return nil, &LineError{f.rows.line, "cannot read the array " + jsonpath.Excerpt(cell)}
	}
	dst = append(dst, '[')
	for i, element := range elements.cells {
		if elements.inQuotes[i] || string(element) != "NULL" {
			dst = appendScalar(jsontext.Separate(dst), element, elem)
		}
	}
	return append(dst, ']'), nil
}
