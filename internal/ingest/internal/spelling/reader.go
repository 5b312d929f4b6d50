package spelling

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Row is one of a file's.
type Row struct {
	JSON  []byte // valid, and lent until the next row is read
	Line  int
	Fault error // in place of JSON, for a row that is bad alone
}

// aheadBytes is how far past an ambiguous value the evidence may be.
const aheadBytes = 16 << 20

// A Reader passes on the rows of one file.
type Reader struct {
	source      func() (Row, error)
	fields      *fields
	mark, order convention
	unit        string // of numbers in TIMESTAMP columns; empty if it is not given
	ahead       []Row  // read in search of evidence
	end         error  // the source's, once it has given one
	text        []byte
}

// NewReader takes its settings from Pinot's batchConfigMapStr. source ends with io.EOF. pointIsLikely has 1.234 read as a
// fraction when nothing else in the file tells.
func NewReader(source func() (Row, error), config map[string]string, def *schema.Definition, pointIsLikely bool) (*Reader, error) {
	r := &Reader{source: source, fields: newFields(def), mark: decimalMark(pointIsLikely), order: dateOrder(), unit: config[unitKey]}
	if r.unit != "" && !slices.Contains(unitNames, r.unit) {
		return nil, fmt.Errorf("%s: expected one of %s, found %q", unitKey, unitList, r.unit)
	}
	return r, errors.Join(r.mark.configure(config), r.order.configure(config))
}

// Next returns the next row, the source's error, or the reason why the file is ambiguous.
func (r *Reader) Next() (row Row, err error) {
	switch {
	case len(r.ahead) > 0:
		row, r.ahead[0], r.ahead = r.ahead[0], Row{}, r.ahead[1:]
	case r.end != nil:
		return row, r.end
	default:
		if row, r.end = r.source(); r.end != nil {
			return row, r.end
		}
	}
	if !jsonpath.IsObject(row.JSON) {
		return row, nil
	}
	err = r.rewrite(row)
	if open, ok := errors.AsType[*unsettled](err); ok && !open.searched {
		row.JSON, r.ahead = bytes.Clone(row.JSON), slices.Insert(r.ahead, 0, Row{})
		r.ahead[0] = row
		r.search(open.convention)
		return r.Next()
	}
	if fault, ok := errors.AsType[rowFault](err); ok {
		return Row{Line: row.Line, Fault: fault}, nil
	}
	return Row{JSON: r.text, Line: row.Line}, err
}

// A rowFault is an error after which the next row can be read.
type rowFault string

func (f rowFault) Error() string { return string(f) }

// search reads ahead until a convention has evidence.
func (r *Reader) search(c *convention) {
	c.searched = true
	for i, size := 0, 0; size < aheadBytes && !c.hasEvidence(); i++ {
		if i == len(r.ahead) {
			var row Row
			if r.end == nil {
				row, r.end = r.source()
			}
			if r.end != nil {
				return
			}
			row.JSON = bytes.Clone(row.JSON)
			r.ahead = append(r.ahead, row)
		}
		row := r.ahead[i]
		for name, value := range jsonpath.Members(row.JSON) {
			if text := jsontext.Text(value); text != nil && r.conventionOf(r.fields.named(name).typ) == c {
				c.observe(sighting{text: string(bytes.TrimSpace(text)), line: row.Line})
			}
		}
		size += len(row.JSON) + 64
	}
}

func (r *Reader) conventionOf(t vector.Type) *convention {
	switch {
	case t.IsNumeric():
		return &r.mark
	case t == vector.Timestamp:
		return &r.order
	}
	return nil
}

// rewrite leaves a row in r.text.
func (r *Reader) rewrite(row Row) (err error) {
	r.text = append(r.text[:0], '{')
	isRead := r.fields.takesAny
	for name, value := range jsonpath.Members(row.JSON) {
		f := r.fields.named(name)
		isRead = isRead || f.isRead
		if r.text, err = r.appendValue(jsontext.AppendRawName(r.text, name), f, value, row.Line); err != nil {
			return err
		}
	}
	if r.text = append(r.text, '}'); !isRead && len(r.text) > len("{}") {
		return rowFault("the table reads none of the fields in " + jsonpath.Excerpt(r.text))
	}
	return nil
}

func (r *Reader) appendValue(dst []byte, f *field, value []byte, line int) ([]byte, error) {
	c := r.conventionOf(f.typ)
	if c == nil || !jsonpath.IsString(value) && (c == &r.mark || !jsonpath.IsNumber(value)) {
		return append(dst, value...), nil
	}
	at := sighting{line: line, isWhole: f.typ.IsInteger()}
	if jsonpath.IsString(value) {
		at.text = string(bytes.TrimSpace(jsontext.Text(value)))
	} else {
		at.text = string(value)
	}
	var plain string
	var err error
	if c == &r.order && isCount(at.text) {
		if plain, err = readCount(at, r.unit); plain != "" {
			return append(dst, plain...), nil
		}
	} else {
		plain, err = c.read(at)
	}
	switch {
	case plain == "":
		return append(dst, value...), err
	case f.typ.IsInteger() && jsonpath.Validate([]byte(plain)) == nil:
		return append(dst, plain...), nil // as a number, 5.0 is an integer
	}
	return jsontext.AppendString(dst, plain), nil
}

// Warnings names the fields of the rows so far that the table does not read, and the columns that none of them has.
func (r *Reader) Warnings() []string { return r.fields.warnings() }
