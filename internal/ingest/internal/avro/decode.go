package avro

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// Values such as null take no bytes, so a short message could otherwise stand for any amount of JSON.
const (
	maxExpansion   = 512
	freeBytes      = 64 << 10
	maxOutputBytes = 256 << 20
)

var errShort = errors.New("it ends in the middle of a value")

// A Form says whether a record goes in a wrapper, beside its schema.
type Form bool

// The forms.
const (
	Wrapped Form = false
	Bare    Form = true
)

// AppendJSON appends the message that data starts with, and returns the bytes that follow it. On an error dst is as
// it was.
func (s *Schema) AppendJSON(dst, data []byte, form Form) (json, rest []byte, err error) {
	d := decoder{in: data, out: dst}
	wraps := form == Wrapped && len(s.head) > 0
	if d.undescribed = !wraps; wraps {
		d.out = append(d.out, s.head...)
	}
	d.limit = len(d.out) + min(freeBytes+len(s.head)+maxExpansion*len(data), maxOutputBytes)
	if d.value(s.root, 0); d.err != nil {
		return dst, nil, fmt.Errorf("the message does not fit its Avro schema: %w", d.err)
	}
	if wraps {
		d.out = append(d.out, '}')
	}
	return d.out, d.in, nil
}

// A decoder keeps its first error, and reads nothing after it.
type decoder struct {
	in, out []byte
	limit   int // of len(out)
	err     error

	// No schema block tells of the present value. Bytes are then written in hexadecimal, which is how a column takes
	// text of which it knows nothing.
	undescribed bool
}

func (d *decoder) fail(err error) {
	if d.in = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) long() int64 {
	x, n := binary.Varint(d.in)
	switch {
	case n == 0:
		d.fail(errShort)
	case n < 0:
		d.fail(errors.New("an integer has more than 64 bits"))
	default:
		d.in = d.in[n:]
	}
	return x
}

func (d *decoder) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(d.in)) {
		d.fail(errShort)
		return nil
	}
	taken, d.in = d.in[:n], d.in[n:]
	return taken
}

// choice reads the place of one among n, or gives -1.
func (d *decoder) choice(n int, what string) int {
	i := d.long()
	if d.err == nil && i >= 0 && i < int64(n) {
		return int(i)
	}
	d.fail(fmt.Errorf("it picks number %d of %d %s", i, n, what))
	return -1
}

func (d *decoder) value(n *node, depth int) {
	switch {
	case depth > jsonpath.DefaultNesting:
		d.fail(fmt.Errorf("it nests more than %d deep", jsonpath.DefaultNesting))
	case len(d.out) > d.limit:
		d.fail(errors.New("it stands for far more values than it has bytes"))
	case n.kind == union:
		d.union(n, depth)
	case n.kind == record:
		d.record(n, depth)
	case n.kind == array:
		d.blocks(n, depth, "[]")
	case n.kind == dictionary:
		d.blocks(n, depth, "{}")
	default:
		d.scalar(n)
	}
}

func (d *decoder) union(n *node, depth int) {
	if i := d.choice(len(n.children), "types of a union"); i >= 0 {
		outer := d.undescribed
		d.undescribed = outer || n.sole == nil
		d.value(n.children[i], depth)
		d.undescribed = outer
	}
}

func (d *decoder) record(n *node, depth int) {
	d.out = append(d.out, '{')
	for i, field := range n.children {
		d.out = jsontext.AppendRawName(d.out, n.labels[i])
		if d.value(field, depth+1); d.err != nil {
			if depth < 2 { // enough to name a column, in an envelope too
				d.err = fmt.Errorf("in %s: %w", n.labels[i], d.err)
			}
			return
		}
	}
	d.out = append(d.out, '}')
}

func (d *decoder) blocks(n *node, depth int, brackets string) {
	d.out = append(d.out, brackets[0])
	for count := d.long(); count != 0; count = d.long() {
		if count < 0 {
			count = -count
			d.long() // the block's size in bytes
		}
		for i := uint64(count); i > 0 && d.err == nil; i-- {
			if n.kind == dictionary {
				d.out = jsontext.AppendName(d.out, d.take(d.long()))
			} else {
				d.out = jsontext.Separate(d.out)
			}
			d.value(n.children[0], depth+1)
		}
	}
	d.out = append(d.out, brackets[1])
}

func (d *decoder) scalar(n *node) {
	switch n.kind {
	case boolean:
		if b := d.take(1); d.err == nil && b[0] > 1 {
			d.fail(fmt.Errorf("a boolean is %d", b[0]))
		} else if d.err == nil {
			d.out = strconv.AppendBool(d.out, b[0] == 1)
		}
	case integer:
		d.out = strconv.AppendInt(d.out, d.long(), 10)
	case float:
		if b := d.take(4); d.err == nil {
			d.out = vector.AppendJSONFloat(d.out, float64(math.Float32frombits(binary.LittleEndian.Uint32(b))), 32)
		}
	case double:
		if b := d.take(8); d.err == nil {
			d.out = vector.AppendJSONFloat(d.out, math.Float64frombits(binary.LittleEndian.Uint64(b)), 64)
		}
	case text:
		d.out = jsontext.AppendString(d.out, d.take(d.long()))
	case blob:
		d.bytes(n, d.take(d.long()))
	case fixed:
		d.bytes(n, d.take(int64(n.size)))
	case enum:
		if i := d.choice(len(n.labels), "symbols of an enum"); i >= 0 {
			d.out = append(d.out, n.labels[i]...)
		}
	default:
		d.out = append(d.out, "null"...)
	}
}

func (d *decoder) bytes(n *node, data []byte) {
	switch {
	case !n.isDecimal && d.undescribed:
		d.out = append(hex.AppendEncode(append(d.out, '"'), data), '"')
	case !n.isDecimal:
		d.out = append(base64.StdEncoding.AppendEncode(append(d.out, '"'), data), '"')
	case len(data) == 0 || len(data) > vector.MaxUnscaledBytes:
		d.fail(fmt.Errorf("a decimal cannot have %d bytes", len(data)))
	default:
		d.out = appendDecimal(d.out, data, n.scale)
	}
}

// appendDecimal writes a number, and not base64, so that it is right in a STRING column and in an expression too.
func appendDecimal(dst, unscaled []byte, scale int) []byte {
	start := len(dst)
	dst = vector.FormatUnscaled(dst, unscaled)
	const mostZeros = 100
	switch {
	case scale == 0:
		return dst
	case scale < 0 || scale > mostZeros:
		return strconv.AppendInt(append(dst, 'e'), -int64(scale), 10)
	case dst[start] == '-':
		start++
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}
