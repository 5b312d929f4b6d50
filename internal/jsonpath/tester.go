package jsonpath

import (
	"bytes"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// A Tester applies one test of a Filter to values that have already been found. It serves one goroutine.
type Tester struct{ text, number []byte }

// Passes reports whether a raw value passes a filter that has a Path and is not Missing.
func (t *Tester) Passes(f *Filter, raw []byte) bool {
	switch {
	case IsNull(raw):
		return false
	case IsObject(raw) || IsArray(raw):
		return f.Op == Present && skipSpace(raw, 1) < len(raw)-1
	}
	switch f.Op {
	case Present:
		return true
	case Among, NotAmong:
		return f.Texts[string(t.textOf(raw))] == (f.Op == Among)
	case Like:
		return f.Regexp.Match(t.textOf(raw))
	}
	key := t.textOf(raw)
	if f.Bound.Type == vector.Decimal {
		var err error
		if t.number, err = vector.ParseDecimal(t.number[:0], view(key)); err != nil {
			return false
		}
		key = t.number
	}
	switch order := strings.Compare(view(key), f.Bound.Text); {
	case order < 0:
		return f.Op == Less || f.Op == AtMost
	case order > 0:
		return f.Op == Greater || f.Op == AtLeast
	}
	return f.Op == AtMost || f.Op == AtLeast
}

func (t *Tester) textOf(scalar []byte) []byte {
	switch {
	case !IsString(scalar):
		return NumberText(scalar)
	case bytes.IndexByte(scalar, '\\') < 0:
		return scalar[1 : len(scalar)-1]
	}
	t.text = Unquote(t.text[:0], scalar)
	return t.text
}
