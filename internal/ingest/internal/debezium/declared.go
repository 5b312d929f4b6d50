package debezium

import (
	"maps"
	"time"

	"github.com/gamay-db/gamay/internal/schema"
)

// Declare returns the types that columnTypes gives to messages and keys without a schema, and to those with one.
// A schema tells all but one thing: that a string holds base64, as under binary.handling.mode=base64.
func Declare(columnTypes map[string]schema.FieldType) (withoutSchema, withSchema *Type) {
	all, binaries := map[string]*Type{}, map[string]*Type{}
	for name, declared := range columnTypes {
		t := &Type{encoding: encodingOf(declared), name: declared.Kind, scale: int64(declared.Scale), declared: true}
		if t.items = t; t.encoding != verbatim {
			all[name] = t
		}
		if t.encoding == binary {
			binaries[name] = t
		}
	}
	return inAnyShape(all), inAnyShape(binaries)
}

func encodingOf(declared schema.FieldType) encoding {
	switch {
	case declared.Kind == schema.KindDecimal:
		return decimal
	case declared.Kind == schema.KindBytes:
		return binary
	case declared.Kind == schema.KindDate:
		return days
	case declared.Unit == time.Second:
		return seconds
	case declared.Unit == time.Microsecond:
		return micros
	case declared.Unit == time.Nanosecond:
		return nanos
	}
	return verbatim
}

// inAnyShape returns a type that has the fields where an envelope does, and where a flattened row or a key does.
func inAnyShape(fields map[string]*Type) *Type {
	if len(fields) == 0 {
		return nil
	}
	row, message := &Type{fields: fields}, &Type{fields: maps.Clone(fields)}
	for _, name := range []string{"before", "after"} {
		if fields[name] == nil {
			message.fields[name] = row
		}
	}
	return message
}
