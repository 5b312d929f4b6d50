package function

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Encodings,
	&Scalar{
		Name: "bytesToBigDecimal",
		Doc: "The decimal in Pinot's byte form: two bytes of scale, then the unscaled number in two's complement, both big-endian. " +
			"With a `scale` the bytes are the unscaled number alone, as Kafka Connect sends it.",
		Example: Example{"bytesToBigDecimal(fromBase64('B8Y='), 2)", "19.9"},
		Forms: []Form{
			rowForm(vector.Decimal, func(f *Frame) error {
				if len(f.bytes(0)) < 2 {
					return errNoDecimalBytes
				}
				return f.putUnscaled(f.bytes(0)[2:], int64(int16(binary.BigEndian.Uint16(f.bytes(0)))))
			}, bytesParam),
			rowForm(vector.Decimal, func(f *Frame) error { return f.putUnscaled(f.bytes(0), f.int(1)) }, bytesParam, long("scale")),
		},
	},
	&Scalar{
		Name: "bigDecimalToBytes", Doc: "A decimal in that form, with the least scale that is not negative.",
		Example: Example{"bigDecimalToBytes(-1.5)", "0001f1"},
		Forms:   []Form{rowForm(vector.Bytes, decimalToBytes, param("x", vector.Decimal))},
	},
)

var (
	errNoDecimalBytes = errors.New("the bytes are too few or too many for a decimal")
	errScaleRange     = errors.New("the scale does not fit two bytes")
)

func (f *Frame) putUnscaled(data []byte, scale int64) error {
	const mostBytes = 1 << 17 // more would be more digits than a decimal can have
	if len(data) == 0 || len(data) > mostBytes {
		return errNoDecimalBytes
	}
	if scale != int64(int16(scale)) {
		return errScaleRange
	}
	unscaled := new(big.Int).SetBytes(data)
	if data[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(data))))
	}
	return f.putDecimal(decimal.NewFromBigInt(unscaled, int32(-scale)))
}

func decimalToBytes(f *Frame) error {
	d := f.decimal(0)
	scale := max(-d.Exponent(), 0)
	if scale > math.MaxInt16 {
		return errScaleRange
	}
	unscaled, flip := d.Shift(scale).BigInt(), byte(0)
	if unscaled.Sign() < 0 {
		unscaled, flip = unscaled.Not(unscaled), 0xFF
	}
	data := binary.BigEndian.AppendUint16(f.Out.Data, uint16(scale))
	for _, b := range unscaled.FillBytes(make([]byte, unscaled.BitLen()/8+1)) {
		data = append(data, b^flip)
	}
	return f.putData(data)
}
