package function

import (
	"encoding/binary"
	"errors"
	"math"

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
	if len(data) == 0 || len(data) > vector.MaxUnscaledBytes {
		return errNoDecimalBytes
	}
	if scale != int64(int16(scale)) {
		return errScaleRange
	}
	return f.putDecimal(decimal.NewFromBigInt(vector.DecodeUnscaled(data), int32(-scale)))
}

func decimalToBytes(f *Frame) error {
	d := f.decimal(0)
	scale := max(-d.Exponent(), 0)
	if scale > math.MaxInt16 {
		return errScaleRange
	}
	data := binary.BigEndian.AppendUint16(f.Out.Data, uint16(scale))
	return f.putData(append(data, vector.EncodeUnscaled(d.Shift(scale).BigInt())...))
}
