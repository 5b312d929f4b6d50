package expr

import (
	"strconv"

	"github.com/gamay-db/gamay/internal/vector"
)

var compareSymbols = [...]string{Eq: "=", Ne: "<>", Lt: "<", Le: "<=", Gt: ">", Ge: ">="}

// String returns the comparison's symbol.
func (op CompareOp) String() string { return compareSymbols[op] }

func (e *Ref) String() string        { return string(appendExpr(nil, e)) }
func (e *Const) String() string      { return string(appendExpr(nil, e)) }
func (e *Compare) String() string    { return string(appendExpr(nil, e)) }
func (e *In) String() string         { return string(appendExpr(nil, e)) }
func (e *IsNull) String() string     { return string(appendExpr(nil, e)) }
func (e *And) String() string        { return string(appendExpr(nil, e)) }
func (e *Or) String() string         { return string(appendExpr(nil, e)) }
func (e *Not) String() string        { return string(appendExpr(nil, e)) }
func (e *Case) String() string       { return string(appendExpr(nil, e)) }
func (e *Call) String() string       { return string(appendExpr(nil, e)) }
func (e *anyElement) String() string { return string(appendExpr(nil, e)) }
func (e *failure) String() string    { return string(appendExpr(nil, e)) }

// appendExpr writes a whole tree into one buffer, so that printing is linear however deep the tree is.
// A column is written as its index: its name may be spelt in more than one way.
func appendExpr(dst []byte, e Expr) []byte {
	switch e := e.(type) {
	case *Ref:
		return appendType(strconv.AppendInt(append(dst, '#'), int64(e.Index), 10), e.Typ)
	case *Const:
		return appendType(appendValue(dst, e.Value), e.Value.Type)
	case *Compare:
		return appendList(dst, " "+e.Op.String()+" ", e.Left, e.Right)
	case *In:
		dst = appendNot(appendExpr(append(dst, '('), e.Arg), e.Not)
		return append(appendValues(append(dst, " IN "...), e.Values), ')')
	case *IsNull:
		dst = appendNot(append(appendExpr(append(dst, '('), e.Arg), " IS"...), e.Not)
		return append(dst, " NULL)"...)
	case *And:
		return appendList(dst, " AND ", e.Args...)
	case *Or:
		return appendList(dst, " OR ", e.Args...)
	case *Not:
		return appendList(append(dst, "NOT"...), "", e.Arg)
	case *Case:
		return appendCase(dst, e)
	case *Call:
		return appendList(append(dst, e.Name...), ", ", e.Args...)
	case *anyElement:
		return appendList(append(dst, "ANY"...), " WHERE ", e.list, e.test)
	case *drawn:
		return appendExpr(append(appendList(append(dst, "WITH"...), ", ", e.values...), ' '), e.body)
	case *failure:
		return appendExpr(dst, e.of)
	}
	return append(dst, e.String()...)
}

func appendType(dst []byte, t vector.Type) []byte { return append(append(dst, ':'), t.String()...) }

func appendNot(dst []byte, not bool) []byte {
	if not {
		return append(dst, " NOT"...)
	}
	return dst
}

func appendList(dst []byte, separator string, list ...Expr) []byte {
	dst = append(dst, '(')
	for i, e := range list {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = appendExpr(dst, e)
	}
	return append(dst, ')')
}

func appendCase(dst []byte, e *Case) []byte {
	dst = append(dst, "CASE"...)
	for _, arm := range e.Arms {
		if arm.If == nil {
			dst = append(dst, " ELSE "...)
		} else {
			dst = append(appendExpr(append(dst, " WHEN "...), arm.If), " THEN "...)
		}
		dst = appendExpr(dst, arm.Then)
	}
	return appendType(append(dst, " END"...), e.Typ)
}

func appendValue(dst []byte, x vector.Value) []byte {
	switch class := x.Type.Class(); {
	case x.Null:
		return append(dst, "NULL"...)
	case class == vector.IntClass:
		return strconv.AppendInt(dst, x.Int, 10)
	case class == vector.FloatClass:
		return strconv.AppendFloat(dst, x.Float, 'g', -1, 64)
	case class == vector.ListClass:
		return appendValues(dst, x.Elems)
	case x.Type == vector.Decimal: // with an exponent, since 1e131072 written out is long
		d := vector.DecodeDecimal([]byte(x.Text))
		return strconv.AppendInt(append(d.Coefficient().Append(dst, 10), 'e'), int64(d.Exponent()), 10)
	}
	return strconv.AppendQuote(dst, x.Text)
}

func appendValues(dst []byte, values []vector.Value) []byte {
	dst = append(dst, '[')
	for i, x := range values {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = appendValue(dst, x)
	}
	return append(dst, ']')
}
