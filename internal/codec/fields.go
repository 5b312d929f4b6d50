package codec

import "encoding/binary"

// AppendUint appends a number that is not negative, as a uvarint.
func AppendUint[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](dst []byte, x T) []byte {
	return binary.AppendUvarint(dst, uint64(x))
}

// AppendInt appends a signed number, as a zigzag varint.
func AppendInt[T ~int32 | ~int64](dst []byte, x T) []byte { return binary.AppendVarint(dst, int64(x)) }

// AppendBool appends one byte, 0 or 1.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// AppendBytes appends a length and that many bytes.
func AppendBytes[T ~string | ~[]byte](dst []byte, data T) []byte {
	return append(AppendUint(dst, len(data)), data...)
}

// Pad appends zeros up to a multiple of 8.
func Pad(dst []byte) []byte { return append(dst, make([]byte, -len(dst)&7)...) }

// A Reader takes apart a range of a file. After its first failure it returns zeros, so that a caller can read a
// whole record and then ask Err once.
type Reader struct {
	path string
	data []byte // from the start of the file to the end of the range
	at   int
	err  error
}

// NewReader reads file[from:to]. The path is for errors.
func NewReader(path string, file []byte, from, to int) *Reader {
	return &Reader{path: path, data: file[:to], at: from}
}

// Err returns the first failure, a *DamageError.
func (r *Reader) Err() error { return r.err }

// Fail records damage at the current offset, and ends the reading.
func (r *Reader) Fail(format string, args ...any) {
	if r.err == nil {
		r.err = Damage(r.path, r.at, format, args...)
	}
	r.at = len(r.data)
}

// End fails unless all has been read.
func (r *Reader) End() {
	if len(r.Rest()) > 0 {
		r.Fail("it goes on after its end")
	}
}

// Rest returns the unread bytes without consuming them.
func (r *Reader) Rest() []byte { return r.data[r.at:] }

// Take returns the next n bytes, sharing the file's memory, or nil if there are fewer.
func (r *Reader) Take(n int) []byte {
	if n > len(r.Rest()) {
		r.Fail("a record is cut short")
		return nil
	}
	r.at += n
	return r.data[r.at-n : r.at : r.at]
}

// Align skips what Pad wrote.
func (r *Reader) Align() { r.Take(-r.at & 7) }

// Uint reads what AppendUint wrote.
func (r *Reader) Uint() uint64 {
	x, n := binary.Uvarint(r.Rest())
	if n <= 0 {
		r.Fail("a number is malformed")
		return 0
	}
	r.at += n
	return x
}

// Int reads what AppendInt wrote.
func (r *Reader) Int() int64 {
	x := r.Uint()
	return int64(x>>1) ^ -int64(x&1)
}

// UpTo reads a number that AppendUint wrote, which must not exceed most.
func (r *Reader) UpTo(most int) int {
	x := r.Uint()
	if most < 0 || x > uint64(most) {
		r.Fail("the number %d is out of range", x)
		return 0
	}
	return int(x)
}

// Count reads the length of a list whose items take a byte or more each, so it is safe to allocate by.
func (r *Reader) Count() int { return r.UpTo(len(r.Rest())) }

// Bool reads what AppendBool wrote.
func (r *Reader) Bool() bool { return r.UpTo(1) == 1 }

// Bytes reads what AppendBytes wrote, sharing the file's memory.
func (r *Reader) Bytes() []byte { return r.Take(r.Count()) }

// Text reads what AppendBytes wrote, as a copy.
func (r *Reader) Text() string { return string(r.Bytes()) }
