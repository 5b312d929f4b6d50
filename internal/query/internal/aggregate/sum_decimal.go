package aggregate

import (
	"context"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

var decimalSumState = []vector.Type{vector.Decimal, vector.Long}

// smallLimit leaves room to multiply by ten, or to add two such numbers, within 64 bits.
const smallLimit = 1 << 59

// A decimalTotal is large + small × 10^exponent. Amounts of money stay in small and allocate nothing.
type decimalTotal struct {
	small    int64
	exponent int
	large    decimal.Decimal
	count    int64
}

func (t *decimalTotal) add(stored []byte, count int64) {
	t.count += count
	if !t.addSmall(vector.SmallDecimal(stored)) {
		t.large = t.large.Add(vector.DecodeDecimal(stored))
	}
}

// addSmall adds x × 10^exponent if ok is set and small can take it, and reports whether it did.
func (t *decimalTotal) addSmall(x int64, exponent int, ok bool) bool {
	fits := func(n int64) bool { return n > -smallLimit && n < smallLimit }
	if !fits(t.small) {
		t.large, t.small = t.value(), 0
	}
	if ok && t.small == 0 {
		t.exponent = exponent
	}
	for ; ok && exponent < t.exponent && fits(t.small); t.exponent-- {
		t.small *= 10
	}
	for ; ok && exponent > t.exponent && fits(x); exponent-- {
		x *= 10
	}
	if ok = ok && exponent == t.exponent && fits(x); ok {
		t.small += x
	}
	return ok
}

func (t *decimalTotal) value() decimal.Decimal {
	return t.large.Add(decimal.New(t.small, int32(t.exponent)))
}

type decimalSum struct {
	average bool
	totals  []decimalTotal
}

func (s *decimalSum) Grow(groups int) { s.totals = grow(s.totals, groups) }

func (s *decimalSum) Update(rows Rows, args []*vector.Vector) {
	for i := range rows.Count {
		s.totals[rows.group(i)].add(args[0].Bytes(i), 1)
	}
}

func (s *decimalSum) Merge(rows Rows, state []*vector.Vector) {
	for i, count := range state[1].Ints {
		if count > 0 {
			s.totals[rows.group(i)].add(state[0].Bytes(i), count)
		}
	}
}

func (s *decimalSum) State() ([]*vector.Vector, error) {
	counts := vector.New(vector.Long)
	for _, total := range s.totals {
		counts.AppendInt(total.count)
	}
	sums, err := s.results(false)
	return []*vector.Vector{sums, counts}, err
}

func (s *decimalSum) Finish(context.Context) (*vector.Vector, error) { return s.results(s.average) }

func (s *decimalSum) results(average bool) (*vector.Vector, error) {
	out := vector.New(vector.Decimal)
	for _, total := range s.totals {
		if total.count == 0 {
			out.AppendNull()
			continue
		}
		data, err := vector.EncodeDecimal(out.Data, total.value())
		if err == nil && average {
			data, err = appendAverage(out.Data, data[len(out.Data):], total.count)
		}
		if err != nil {
			return nil, err
		}
		out.Data = data
		out.EndText()
	}
	return out, nil
}

// appendAverage divides a total in its stored form, which may lie in dst's spare room. A quotient has as many digits as
// its dividend, and only that form is sure to have no zeros at its end, however the rows were added up or taken back.
func appendAverage(dst, total []byte, count int64) ([]byte, error) {
	return vector.EncodeDecimal(dst, expr.DivideDecimals(vector.DecodeDecimal(total), decimal.NewFromInt(count)))
}

func (s *decimalSum) Size() int { return 64 * cap(s.totals) }
