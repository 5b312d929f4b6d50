package vector

// A Type is the SQL type of a column or expression: a scalar type, or a list of one.
// The numbers are stored in files and never change.
type Type uint8

// The scalar types.
const (
	Null      Type = 0  // the type of a bare NULL
	Bool      Type = 1  // 0 or 1
	Int       Type = 2  // within 32 bits
	Long      Type = 3  // any 64-bit integer
	Timestamp Type = 4  // microseconds since 1970, UTC
	Float     Type = 5  // always exactly a float32
	Double    Type = 6  // any float64
	Decimal   Type = 7  // see decimal.go
	String    Type = 8  // UTF-8
	JSON      Type = 9  // JSON text
	Bytes     Type = 10 // any bytes
	UUID      Type = 11 // 16 bytes
	Variant   Type = 12 // a message field of no declared type, as JSON text; never stored

	listBit Type = 0x80
)

var typeNames = [...]string{
	Null: "UNKNOWN", Bool: "BOOLEAN", Int: "INT", Long: "LONG", Timestamp: "TIMESTAMP", Float: "FLOAT", Double: "DOUBLE",
	Decimal: "BIG_DECIMAL", String: "STRING", JSON: "JSON", Bytes: "BYTES", UUID: "UUID", Variant: "VARIANT",
}

// ListOf returns the type of a multi-value column of t.
func ListOf(t Type) Type { return t | listBit }

// IsList reports whether t is a multi-value type.
func (t Type) IsList() bool { return t&listBit != 0 }

// Elem returns the type of a list's elements, and a scalar type unchanged.
func (t Type) Elem() Type { return t &^ listBit }

// IsInteger reports whether t is INT or LONG.
func (t Type) IsInteger() bool { return t == Int || t == Long }

// IsNumeric reports whether t takes part in arithmetic.
func (t Type) IsNumeric() bool { return t.IsInteger() || t == Float || t == Double || t == Decimal }

// IsStorable reports whether a table's column can have this type.
func (t Type) IsStorable() bool { return t.Elem() >= Bool && t.Elem() <= UUID }

// String returns Pinot's name of the type, as in a response's columnDataTypes.
func (t Type) String() string {
	switch {
	case t.IsList():
		return t.Elem().String() + "_ARRAY"
	case int(t) < len(typeNames):
		return typeNames[t]
	}
	return "INVALID"
}

// A Class is the representation that several types share. It names the fields of a Vector that are in use.
type Class uint8

// The classes.
const (
	IntClass   Class = iota // Ints
	FloatClass              // Floats
	TextClass               // Offsets into Data
	ListClass               // Offsets into Elems
)

// Class returns how values of t are held.
func (t Type) Class() Class {
	switch {
	case t.IsList():
		return ListClass
	case t <= Timestamp:
		return IntClass
	case t <= Double:
		return FloatClass
	}
	return TextClass
}
