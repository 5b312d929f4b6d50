package window

import (
	"context"
	"math"
	"strconv"

	"github.com/gamay-db/gamay/internal/vector"
)

// exactSums is sum and avg of integers, and sum of decimals, as differences of running totals. It serves only values
// whose magnitudes add up to a LONG, so that no frame can overflow. Others are left to the tree.
type exactSums struct {
	*scope
	average  bool
	totals   []int64 // of the rows before each, and of all
	exponent int     // of the power of ten that a decimal's total counts
}

func (e *exactSums) prepare(_ context.Context, args []*vector.Vector) (bool, error) {
	values := args[0]
	if err := e.hold(forFolding, 8*values.Len()); err != nil {
		return false, err
	}
	e.totals = vector.Resize(e.totals, values.Len()+1)
	ints := values.Ints
	if values.Type == vector.Decimal {
		if ints = e.totals[1:]; !e.scale(ints, values) {
			return false, nil
		}
	}
	var total int64
	var magnitude uint64
	for i, x := range ints {
		if magnitude += uint64(max(x, -x)); magnitude > math.MaxInt64 {
			return false, nil
		}
		total += x
		e.totals[i+1] = total
	}
	e.totals[0] = 0
	return true, nil
}

// scale writes decimals as multiples of one power of ten, and reports whether they all fit.
func (e *exactSums) scale(ints []int64, decimals *vector.Vector) bool {
	e.exponent = 0
	for i := range ints {
		_, exponent, small := vector.SmallDecimal(decimals.Bytes(i))
		if !small {
			return false
		}
		e.exponent = min(e.exponent, exponent)
	}
	for i := range ints {
		x, exponent, _ := vector.SmallDecimal(decimals.Bytes(i))
		for ; exponent > e.exponent && x != 0; exponent-- {
			if max(x, -x) > math.MaxInt64/10 {
				return false
			}
			x *= 10
		}
		ints[i] = x
	}
	return true
}

func (e *exactSums) sum(frames []spans, i int) (sum int64) {
	for p := range frames {
		sum += e.totals[frames[p].to[i]] - e.totals[frames[p].from[i]]
	}
	return sum
}

func (e *exactSums) fold(_ context.Context, frames []spans) error {
	if e.call.Result == vector.Decimal {
		return e.foldDecimals(frames)
	}
	e.resizeOut(len(frames[0].from))
	for i := range frames[0].from {
		switch rows := rowsIn(frames, i); {
		case rows == 0:
			e.out.SetNull(i)
		case e.average:
			e.out.Floats[i] = float64(e.sum(frames, i)) / float64(rows)
		default:
			e.out.Ints[i] = e.sum(frames, i)
		}
	}
	return nil
}

func (e *exactSums) foldDecimals(frames []spans) (err error) {
	e.out.Reset(vector.Decimal)
	var text [32]byte
	for i := range frames[0].from {
		if rowsIn(frames, i) == 0 {
			e.out.AppendNull()
			continue
		}
		number := strconv.AppendInt(append(strconv.AppendInt(text[:0], e.sum(frames, i), 10), 'e'), int64(e.exponent), 10)
		if e.out.Data, err = vector.ParseDecimal(e.out.Data, string(number)); err != nil {
			return err
		}
		e.out.EndText()
	}
	return nil
}
