package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
)

// Version is the format that this release writes, and the newest that it reads. It must rise with any change to what
// a message holds or means, the layout of an aggregate's state included.
const Version = 1

// deepest is far more nesting than the limits on a statement allow, and far less than a goroutine's stack holds.
const deepest = 100_000

// A Coder goes through one message, in one direction. After a failure it reads only zeros.
type Coder struct {
	in    *codec.Reader // nil when writing
	out   []byte
	err   error
	depth int
}

// Write returns a message: the version, what describe hands to the coder, and a checksum.
func Write(describe func(*Coder)) ([]byte, error) {
	c := &Coder{out: codec.AppendUint(make([]byte, 0, 256), Version)}
	if describe(c); c.err != nil {
		return nil, c.err
	}
	return binary.LittleEndian.AppendUint32(c.out, codec.Checksum(c.out)), nil
}

// Read takes apart a message, which it borrows. Whatever the bytes are, it returns and does not panic.
func Read(message []byte, describe func(*Coder)) (err error) {
	defer bug.Contain(&err)
	version, start := binary.Uvarint(message)
	end := len(message) - 4
	switch {
	case start > 0 && version > Version:
		return fmt.Errorf("the message is in format %d, from a later release; this one reads up to format %d", version, Version)
	case start <= 0 || version == 0 || end < start || binary.LittleEndian.Uint32(message[end:]) != codec.Checksum(message[:end]):
		return errors.New("the message is damaged or cut short")
	}
	c := &Coder{in: codec.NewReader("", message, start, end)}
	describe(c)
	c.in.End()
	if damage, ok := errors.AsType[*codec.DamageError](c.in.Err()); ok {
		return fmt.Errorf("the message is not valid at byte %d: %s", damage.Offset, damage.Problem)
	}
	return nil
}

// Reading reports whether the coder fills fields in.
func (c *Coder) Reading() bool { return c.in != nil }

// Failed reports whether the message is already lost. Fields may then be missing.
func (c *Coder) Failed() bool { return c.err != nil || c.in != nil && c.in.Err() != nil }

// Fail gives up on the message. The first reason is kept.
func (c *Coder) Fail(format string, args ...any) {
	if c.Reading() {
		c.in.Fail(format, args...)
	} else if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// Check fails unless a condition holds.
func (c *Coder) Check(holds bool, problem string) {
	if !holds {
		c.Fail("%s", problem)
	}
}

// Nested runs one level of a recursive structure, unless the message is lost or too deep.
func (c *Coder) Nested(describe func()) {
	c.depth++
	if c.Check(c.depth <= deepest, "it is nested too deeply"); !c.Failed() {
		describe()
	}
	c.depth--
}

// Bool codes a truth value.
func (c *Coder) Bool(x *bool) {
	if c.Reading() {
		*x = c.in.Bool()
	} else {
		c.out = codec.AppendBool(c.out, *x)
	}
}

// Is codes a truth value that is no field: it returns the one that the writer gave.
func (c *Coder) Is(x bool) bool {
	c.Bool(&x)
	return x
}

// Text codes a string.
func (c *Coder) Text(x *string) {
	if c.Reading() {
		*x = c.in.Text()
	} else {
		c.out = codec.AppendBytes(c.out, *x)
	}
}

// Int codes a number.
func (c *Coder) Int(x *int) { Integer(c, x) }

// Int64 codes a number.
func (c *Coder) Int64(x *int64) { Integer(c, x) }

// Place codes an index into a list of the given length.
func (c *Coder) Place(x *int, length int) {
	c.Int(x)
	c.Check(*x >= 0 && *x < length, "a place is out of range")
}

// Float codes a number, bit for bit.
func (c *Coder) Float(x *float64) {
	if !c.Reading() {
		c.out = binary.LittleEndian.AppendUint64(c.out, math.Float64bits(*x))
	} else if bytes := c.in.Take(8); len(bytes) == 8 {
		*x = math.Float64frombits(binary.LittleEndian.Uint64(bytes))
	}
}

// Integer codes a number of any signed type.
func Integer[T ~int | ~int64](c *Coder, x *T) {
	if c.Reading() {
		*x = T(c.in.Int())
	} else {
		c.out = codec.AppendInt(c.out, int64(*x))
	}
}

// Enum codes one of the constants from 0 to last.
func Enum[T ~uint8](c *Coder, x *T, last T) {
	if c.Reading() {
		*x = T(c.in.UpTo(int(last)))
	} else {
		c.Check(*x <= last, "a constant is newer than the format")
		c.out = codec.AppendUint(c.out, *x)
	}
}

// count codes the length of a list whose items take a byte or more each.
func (c *Coder) count(n int) int {
	if c.Reading() {
		return c.in.Count()
	}
	c.out = codec.AppendUint(c.out, n)
	return n
}

// List codes a slice, and tells a nil one from an empty one. Each item must code something.
func List[T any](c *Coder, list *[]T, item func(*T)) {
	if !c.Is(*list != nil) {
		return
	}
	n := c.count(len(*list))
	if c.Reading() {
		*list = make([]T, 0, min(n, 16)) // the rest is allocated as it turns out to be there
	}
	for i := 0; i < n && !c.Failed(); i++ {
		if c.Reading() {
			*list = append(*list, *new(T))
		}
		item(&(*list)[i])
	}
}

// Pointer codes what a pointer, which is not nil, points to.
func Pointer[T any](c *Coder, x **T, describe func(*T)) {
	if c.Reading() {
		*x = new(T)
	}
	describe(*x)
}

// Optional is Pointer for one that may be nil.
func Optional[T any](c *Coder, x **T, describe func(*T)) {
	if c.Is(*x != nil) {
		Pointer(c, x, describe)
	}
}
