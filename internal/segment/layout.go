package segment

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Field is a stored column.
type Field struct {
	Name string
	Type vector.Type
	// Keyed fields are read a row at a time, so they are never compressed.
	Keyed bool
}

func (f Field) effort(most column.Effort) column.Effort {
	if f.Keyed {
		return column.Keyed
	}
	return most
}

// A Layout is the fields of a block, in order. It never changes, and blocks share it.
type Layout struct {
	fields []Field
	places map[string]int
}

// NewLayout keeps fields, whose names must differ.
func NewLayout(fields []Field) *Layout {
	l := &Layout{fields: fields, places: make(map[string]int, len(fields))}
	for i, f := range fields {
		l.places[f.Name] = i
	}
	return l
}

// Fields returns the fields, read-only.
func (l *Layout) Fields() []Field { return l.fields }

// Equal reports whether two layouts have the same fields in the same order.
func (l *Layout) Equal(other *Layout) bool { return l == other || slices.Equal(l.fields, other.fields) }

// Find returns the place of the field that has this name and type.
func (l *Layout) Find(name string, t vector.Type) (int, bool) {
	i, ok := l.places[name]
	return i, ok && l.fields[i].Type == t
}

// Append appends the stored form.
func (l *Layout) Append(dst []byte) []byte {
	dst = codec.AppendUint(dst, len(l.fields))
	for _, f := range l.fields {
		dst = codec.AppendBool(codec.AppendUint(codec.AppendBytes(dst, f.Name), f.Type), f.Keyed)
	}
	return dst
}

// ReadLayout reads what Append wrote.
func ReadLayout(r *codec.Reader) *Layout {
	fields := make([]Field, r.Count())
	for i := range fields {
		fields[i] = Field{Name: r.Text(), Type: vector.Type(r.UpTo(math.MaxUint8)), Keyed: r.Bool()}
		if !fields[i].Type.IsStorable() {
			r.Fail("column %q has no known type", fields[i].Name)
		}
	}
	l := NewLayout(fields)
	if len(l.places) < len(fields) {
		r.Fail("two columns have one name")
	}
	return l
}
