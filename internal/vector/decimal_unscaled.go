package vector

import (
	"math/big"
	"strconv"
)

// Java, and so Kafka Connect, Avro, Parquet and Pinot, write a decimal as a scale and an unscaled integer, whose bytes
// are big-endian two's complement.

// MaxUnscaledBytes holds all the digits that a BIG_DECIMAL can have. Readers refuse more before they convert, which
// costs more than linear time.
const MaxUnscaledBytes = 110_000

// DecodeUnscaled returns the integer that such bytes hold.
func DecodeUnscaled(data []byte) *big.Int {
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return n
}

// FormatUnscaled appends the digits of that integer, without allocating if it fits 64 bits. data is not empty.
func FormatUnscaled(dst, data []byte) []byte {
	if len(data) > 8 {
		return DecodeUnscaled(data).Append(dst, 10)
	}
	n := int64(int8(data[0]))
	for _, c := range data[1:] {
		n = n<<8 | int64(c)
	}
	return strconv.AppendInt(dst, n, 10)
}

// EncodeUnscaled returns the fewest such bytes that hold n, as Java does.
func EncodeUnscaled(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	data := EncodeUnscaled(new(big.Int).Not(n))
	invert(data)
	return data
}
