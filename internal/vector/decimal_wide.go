package vector

import (
	"encoding/binary"
	"math/bits"
)

// A WideDecimal is ±(High × 2^64 + Low) × 10^Exponent. Arithmetic on it needs no big integers.
type WideDecimal struct {
	High, Low uint64
	Exponent  int
	Negative  bool
}

const (
	wideDigits = 38   // any so many fit 128 bits
	wordUnit   = 1e19 // the greatest power of ten in 64 bits
	wordDigits = 19
)

// ReadWideDecimal returns a stored number of up to 38 digits.
func ReadWideDecimal(stored []byte) (x WideDecimal, ok bool) {
	digits, exponent, flip := splitDecimal(stored)
	if len(digits) > wideDigits {
		return x, false
	}
	x.Exponent, x.Negative = exponent-len(digits), flip != 0
	last := max(len(digits)-wordDigits, 0)
	if x.Low = readDigits(digits[last:], flip); last > 0 {
		high, low := bits.Mul64(readDigits(digits[:last], flip), wordUnit)
		var carry uint64
		x.Low, carry = bits.Add64(x.Low, low, 0)
		x.High = high + carry
	}
	return x, true
}

func readDigits(digits []byte, flip byte) (x uint64) {
	for _, digit := range digits {
		x = x*10 + uint64((digit^flip)-'0')
	}
	return x
}

// AppendWideDecimal appends the stored form of x to dst.
func AppendWideDecimal(dst []byte, x WideDecimal) ([]byte, error) {
	const groupUnit = 1e8
	var buffer [40]byte
	start, end := len(buffer), len(buffer)
	for x.High != 0 {
		var group uint64
		x.Low, group = bits.Div64(x.High%groupUnit, x.Low, groupUnit)
		x.High, start = x.High/groupUnit, start-8
		binary.LittleEndian.PutUint64(buffer[start:], eightDigits(group))
	}
	for ; x.Low != 0; x.Low /= groupUnit {
		start -= 8
		binary.LittleEndian.PutUint64(buffer[start:], eightDigits(x.Low%groupUnit))
	}
	if start == end {
		return append(dst, decimalZero), nil
	}
	start += bits.TrailingZeros64(binary.LittleEndian.Uint64(buffer[start:])^asciiZeros) / 8
	exponent := x.Exponent + end - start
	for buffer[end-1] == '0' {
		end--
	}
	return appendStored(dst, buffer[start:end], exponent, x.Negative)
}

const asciiZeros = 0x3030303030303030

// eightDigits returns the ASCII digits of x < 10^8, the first in the lowest byte. It halves the number three times,
// each time dividing all its parts at once with one multiplication.
func eightDigits(x uint64) uint64 {
	fours := x/10_000 | x%10_000<<32
	hundreds := fours * 10_486 >> 20 & 0x0000007F_0000007F
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000F_000F_000F_000F
	return tens | (twos-10*tens)<<8 | asciiZeros
}
