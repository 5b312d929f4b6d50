package sql

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

// ParseNumber returns a number in the first of INT, LONG, DOUBLE and BIG_DECIMAL that keeps all its digits.
// One written without a point or exponent is never a DOUBLE.
func ParseNumber(text string) (vector.Value, error) {
	text = strings.TrimSpace(text)
	if x, err := strconv.ParseInt(text, 10, 64); err == nil {
		if x == int64(int32(x)) {
			return vector.Value{Type: vector.Int, Int: x}, nil
		}
		return vector.Value{Type: vector.Long, Int: x}, nil
	}
	exact, err := vector.Parse(vector.Decimal, text)
	if err != nil || !strings.ContainsAny(text, ".eE") {
		return exact, err
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		shortest, err := vector.ParseDecimal(nil, strconv.FormatFloat(x, 'e', -1, 64))
		if err == nil && bytes.Equal(shortest, []byte(exact.Text)) {
			return vector.Value{Type: vector.Double, Float: x}, nil
		}
	}
	return exact, nil
}

func (p *parser) number(from int, sign string) Expr {
	value, err := ParseNumber(sign + p.advance().text)
	return p.checkedLiteral(from, value, err)
}

func (p *parser) typedLiteral(from int, t vector.Type, text string) Expr {
	value, err := vector.Parse(t, text)
	return p.checkedLiteral(from, value, err)
}

func (p *parser) checkedLiteral(from int, value vector.Value, err error) Expr {
	if err != nil {
		p.fail(p.since(from), "%v", err)
	}
	return p.literal(from, value)
}

func (p *parser) stringLiteral(from int, text string) Expr {
	return p.literal(from, vector.Value{Type: vector.String, Text: text})
}

func (p *parser) literal(from int, value vector.Value) Expr {
	return p.finish(&Literal{Value: value}, from)
}
