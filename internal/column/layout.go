package column

import (
	"encoding/binary"
	"errors"

	"github.com/gamay-db/gamay/internal/vector"
)

type encoding uint8

const (
	packedEncoding encoding = iota + 1
	floatEncoding
	textEncoding
	dictionaryEncoding
	constantEncoding
	pagedEncoding
	listEncoding
	scaledEncoding
	symbolEncoding
)

var bufferCounts = map[encoding]int{
	packedEncoding: 3, floatEncoding: 2, textEncoding: 3, dictionaryEncoding: 2, constantEncoding: 1, pagedEncoding: 4, listEncoding: 3,
	scaledEncoding: 1, symbolEncoding: 4,
}

const headerSize = 16

var errMalformed = errors.New("malformed column chunk")

type header struct {
	typ      vector.Type
	encoding encoding
	width    int // in bits; the decimal places of scaled doubles
	rows     int
	base     int64
}

// A chunkWriter appends a header and then its buffers, filling in their lengths as they end.
type chunkWriter struct {
	out        []byte
	nextLength int // where the current buffer's length goes
	start      int // where the current buffer starts
}

func beginChunk(dst []byte, h header) chunkWriter {
	buffers := bufferCounts[h.encoding]
	dst = append(dst, byte(h.typ), byte(h.encoding), byte(h.width), byte(buffers))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(h.rows))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(h.base))
	lengths := len(dst)
	dst = append(dst, make([]byte, padded(4*buffers))...)
	return chunkWriter{out: dst, nextLength: lengths, start: len(dst)}
}

// buffer takes w.out with one more buffer appended to it.
func (w *chunkWriter) buffer(out []byte) {
	length := len(out) - w.start
	binary.LittleEndian.PutUint32(out[w.nextLength:], uint32(length))
	out = append(out, make([]byte, padded(length)-length)...)
	w.out, w.nextLength, w.start = out, w.nextLength+4, len(out)
}

func splitChunk(data []byte) (header, [][]byte, error) {
	if len(data) < headerSize {
		return header{}, nil, errMalformed
	}
	h := header{
		typ: vector.Type(data[0]), encoding: encoding(data[1]), width: int(data[2]),
		rows: int(binary.LittleEndian.Uint32(data[4:])), base: int64(binary.LittleEndian.Uint64(data[8:])),
	}
	buffers := make([][]byte, bufferCounts[h.encoding])
	at := headerSize + padded(4*len(buffers))
	if len(buffers) == 0 || len(buffers) != int(data[3]) || at > len(data) || !h.typ.IsStorable() {
		return header{}, nil, errMalformed
	}
	for i := range buffers {
		length := int(binary.LittleEndian.Uint32(data[headerSize+4*i:]))
		if at+length > len(data) {
			return header{}, nil, errMalformed
		}
		buffers[i], at = data[at:at+length:at+length], at+padded(length)
	}
	return h, buffers, nil
}

// HasDictionary reports whether an encoded chunk would have a Dictionary, without opening it.
func HasDictionary(data []byte) bool {
	return len(data) >= headerSize && (encoding(data[1]) == dictionaryEncoding || encoding(data[1]) == constantEncoding)
}

// symbolsFailed is the base of a text chunk that symbols did not make smaller.
const symbolsFailed = 1

// MayShrink reports whether an encoded chunk is plain text that Thorough effort has not been tried on.
func MayShrink(data []byte) bool {
	if len(data) < symbolsFrom || encoding(data[1]) != textEncoding {
		return false
	}
	h, buffers, err := splitChunk(data)
	return err == nil && h.base != symbolsFailed && len(buffers[2]) >= symbolsFrom
}

func padded(n int) int { return (n + 7) &^ 7 }
