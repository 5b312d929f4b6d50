package sql

import (
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// cast reads the inside of CAST( ) or TRY_CAST( ), and the closing parenthesis.
func (p *parser) cast(from int, try bool) Expr {
	arg := p.expr()
	if !p.accept(",") {
		p.expect("AS")
	}
	cast := p.castTo(from, arg, try)
	p.expect(")")
	return p.finish(cast, from)
}

func (p *parser) timestampOf(from int, e Expr) Expr {
	return p.finish(&Cast{Arg: e, Type: vector.Timestamp}, from)
}

// skipTimeZone passes over what may follow the type TIMESTAMP: every one is an instant.
func (p *parser) skipTimeZone() {
	if p.acceptAll("WITH", "TIME") || p.acceptAll("WITHOUT", "TIME") || p.acceptAll("WITH", "LOCAL", "TIME") {
		p.expect("ZONE")
	}
}

// castTo reads a type and applies it to arg. There is no DATE type: a date is the TIMESTAMP of its midnight.
func (p *parser) castTo(from int, arg Expr, try bool) Expr {
	if p.accept("DATE") {
		return p.call(from, "dateTrunc", p.stringLiteral(from, "DAY"), p.finish(&Cast{Arg: arg, Type: vector.Timestamp, Try: try}, from))
	}
	t, known := TypeNamed(p.token.text)
	switch {
	case p.token.kind != wordToken && p.token.kind != stringToken:
		p.expected("a type")
	case !known:
		hint := suggest.Hint(p.token.text, slices.Sorted(maps.Keys(typeWords)))
		p.failWithHint(p.token.span, hint, "there is no type %s", vector.Excerpt(p.token.text))
	}
	switch word := p.advance(); {
	case word.is("DOUBLE"):
		p.accept("PRECISION")
	case word.isAny([]string{"CHARACTER", "CHAR", "BINARY"}):
		p.accept("VARYING")
	}
	cast := &Cast{Arg: arg, Type: t, Try: try}
	if p.token.is("(") {
		p.typeSize(cast)
	}
	if t == vector.Timestamp {
		p.skipTimeZone()
	}
	if p.token.is("ARRAY") && cast.Precision > 0 {
		p.unsupported("an ARRAY of DECIMAL(p, s)")
	}
	if p.accept("ARRAY") {
		cast.Type = vector.ListOf(t)
	}
	return p.finish(cast, from)
}

// typeSize reads (p) or (p, s). Only a decimal heeds it: as in Pinot, VARCHAR(10) cuts nothing.
func (p *parser) typeSize(cast *Cast) {
	const mostDigits = 131072
	from := p.advance().span.From
	precision, scale := p.count(), int64(0)
	if p.accept(",") {
		scale = p.count()
	}
	p.expect(")")
	if cast.Type != vector.Decimal {
		return
	}
	if precision < 1 || precision > mostDigits || scale > precision {
		p.fail(p.since(from), "DECIMAL(p, s) needs p from 1 to %d, and s no greater than p", mostDigits)
	}
	cast.Precision, cast.Scale = int(precision), int(scale)
}
