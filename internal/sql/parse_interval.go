package sql

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

// There is no interval type. An INTERVAL is a placeholder in the tree until it is added to a time,
// which makes calls of timestampAdd, or until it bounds a RANGE frame. One that is left over is an error.

// An interval is the sum of its parts.
type interval []intervalPart

type intervalPart struct {
	count    Expr
	unit     string
	computed bool // the count may turn out to have a fraction
}

const mostIntervalParts = 10

var (
	fixedUnits = map[string]time.Duration{
		"MICROSECOND": time.Microsecond, "MILLISECOND": time.Millisecond, "SECOND": time.Second,
		"MINUTE": time.Minute, "HOUR": time.Hour, "DAY": 24 * time.Hour, "WEEK": 7 * 24 * time.Hour,
	}
	monthUnits = map[string]string{"MONTH": "1", "QUARTER": "3", "YEAR": "12"}
	// fieldUnits are the units that the standard's form, such as '1 02:30' DAY TO MINUTE, runs over.
	fieldUnits     = [][]string{{"YEAR", "MONTH"}, {"DAY", "HOUR", "MINUTE", "SECOND"}}
	fieldSeparator = regexp.MustCompile(`[-: ]`)
)

func singular(unit string) string { return strings.TrimSuffix(strings.ToUpper(unit), "S") }

func (p *parser) atInterval() bool {
	if !p.token.is("INTERVAL") {
		return false
	}
	next := p.peek()
	if next.is("-") { // INTERVAL -1 DAY, unless this subtracts from a column
		unit := scan(p.text, scan(p.text, next.span.To).span.To)
		return unit.kind == wordToken && slices.Contains(timeUnitWords, singular(unit.text))
	}
	return next.kind == stringToken || next.kind == numberToken || next.is("(")
}

// intervalLiteral reads INTERVAL '3' DAY, INTERVAL (n) DAY, INTERVAL '1 day 2 hours' or INTERVAL '1-6' YEAR TO MONTH.
func (p *parser) intervalLiteral() Expr {
	from := p.advance().span.From
	if p.token.is("(") {
		count := p.operand()
		return p.placeholder(from, interval{{count, p.timeUnit(), true}})
	}
	negative := p.accept("-")
	text := strings.TrimSpace(p.advance().text)
	var amounts, units []string
	if words := strings.Fields(text); len(words)%2 == 0 && strings.ContainsAny(strings.ToLower(text), "dhmswy") {
		for pair := range slices.Chunk(words, 2) {
			amounts, units = append(amounts, pair[0]), append(units, pair[1])
		}
	} else {
		unsigned, minus := strings.CutPrefix(text, "-")
		amounts, units, negative = fieldSeparator.Split(unsigned, mostIntervalParts), p.unitRange(), negative != minus
	}
	if len(amounts) != len(units) || len(units) > mostIntervalParts {
		p.fail(p.since(from), "cannot read %s as an INTERVAL in these units", vector.Excerpt(text))
		return nil
	}
	var span interval
	for i, amount := range amounts {
		span = append(span, p.intervalPart(from, amount, units[i]))
	}
	if negative {
		span = p.negated(from, span)
	}
	return p.placeholder(from, span)
}

// intervalPart turns a fraction of a unit of fixed length into microseconds.
func (p *parser) intervalPart(from int, amount, unit string) intervalPart {
	if length, fixed := fixedUnits[singular(unit)]; fixed && strings.Contains(amount, ".") {
		if x, err := strconv.ParseFloat(amount, 64); err == nil {
			amount, unit = strconv.FormatFloat(x*float64(length.Microseconds()), 'f', 0, 64), "MICROSECOND"
		}
	}
	return intervalPart{p.typedLiteral(from, vector.Long, amount), unit, false}
}

// unitRange reads a unit, or two around TO, and returns all from the first to the last.
func (p *parser) unitRange() []string {
	from := p.token.span.From
	first := p.timeUnit()
	if !p.accept("TO") {
		return []string{first}
	}
	last := p.timeUnit()
	for _, units := range fieldUnits {
		if i, j := slices.Index(units, singular(first)), slices.Index(units, singular(last)); 0 <= i && i < j {
			return units[i : j+1]
		}
	}
	p.fail(p.since(from), "an INTERVAL runs from YEAR to MONTH, or within DAY to SECOND")
	return nil
}

// timeUnit reads a unit, and passes over a precision as in DAY(3).
func (p *parser) timeUnit() string {
	unit := p.name("a unit of time")
	if p.accept("(") {
		p.count()
		p.expect(")")
	}
	return unit
}

func (p *parser) placeholder(from int, span interval) Expr {
	e := p.call(from, "interval")
	if p.intervals == nil {
		p.intervals = map[Expr]interval{}
	}
	p.intervals[e] = span
	return e
}

// takeInterval returns the interval that e stands for, if it does, and counts it as used.
func (p *parser) takeInterval(e Expr) (interval, bool) {
	span, ok := p.intervals[e]
	delete(p.intervals, e)
	return span, ok && p.err == nil
}

func (p *parser) refuseLoneIntervals() {
	if p.err != nil || len(p.intervals) == 0 {
		return
	}
	first := Span{From: math.MaxInt}
	for e := range p.intervals {
		if e.Span().From < first.From {
			first = e.Span()
		}
	}
	p.fail(first, "an INTERVAL can only be added to a time, subtracted from one, or bound a RANGE frame")
}

// arithmetic applies an operator to two operands, either of which may be an interval.
func (p *parser) arithmetic(from int, op string, left, right Expr) Expr {
	if (op == OpPlus || op == OpTimes) && p.intervals[left] != nil && p.intervals[right] == nil {
		left, right = right, left
	}
	if op != OpPlus && op != OpMinus && op != OpTimes {
		return p.call(from, op, left, right)
	}
	span, ok := p.takeInterval(right)
	switch {
	case !ok:
		return p.call(from, op, left, right)
	case op == OpTimes && len(span) > 1:
		p.fail(right.Span(), "only an INTERVAL of one unit can be multiplied")
	case op == OpTimes:
		return p.placeholder(from, interval{{p.call(from, OpTimes, left, span[0].count), span[0].unit, true}})
	case op == OpMinus:
		span = p.negated(from, span)
	}
	if first, ok := p.takeInterval(left); ok {
		p.reach(len(first) + len(span))
		return p.placeholder(from, append(first, span...))
	}
	for _, part := range p.monthsFirst(from, span) {
		add := "timestampAdd"
		if part.computed {
			add = "intervalAdd"
		}
		left = p.call(from, add, p.stringLiteral(from, part.unit), part.count, left)
	}
	return left
}

// monthsFirst puts all of an interval's months into one leading part. Each step in months may land on a day that
// its month lacks, and in two steps 29 February plus a year and six months would be 28 August.
func (p *parser) monthsFirst(from int, span interval) interval {
	var months, rest interval
	for _, part := range span {
		if monthUnits[singular(part.unit)] != "" {
			months = append(months, part)
		} else {
			rest = append(rest, part)
		}
	}
	if len(months) < 2 {
		return append(months, rest...)
	}
	sum := intervalPart{unit: "MONTH"}
	for _, part := range months {
		count := p.call(from, OpTimes, part.count, p.typedLiteral(from, vector.Long, monthUnits[singular(part.unit)]))
		if sum.count != nil {
			count = p.call(from, OpPlus, sum.count, count)
		}
		sum.count, sum.computed = count, sum.computed || part.computed
	}
	return append(interval{sum}, rest...)
}

func (p *parser) negate(from int, e Expr) Expr {
	if span, ok := p.takeInterval(e); ok {
		return p.placeholder(from, p.negated(from, span))
	}
	return p.call(from, OpNegate, e)
}

func (p *parser) negated(from int, span interval) interval {
	for i, part := range span {
		span[i].count = p.call(from, OpNegate, part.count)
	}
	return span
}

// milliseconds returns an interval's length as a literal, in the unit that numbers have wherever they meet a time.
func (p *parser) milliseconds(at Span, span interval) Expr {
	var micros float64
	for _, part := range span {
		length, fixed := fixedUnits[singular(part.unit)]
		count, constant := part.count.(*Literal)
		if !fixed || !constant || count.Value.Type != vector.Int && count.Value.Type != vector.Long {
			p.fail(at, "a frame's INTERVAL must be a plain count of weeks or shorter units, and not negative")
			return nil
		}
		micros += float64(count.Value.Int) * float64(length.Microseconds())
	}
	value, err := ParseNumber(strconv.FormatFloat(micros/1000, 'f', -1, 64))
	return p.checkedLiteral(at.From, value, err)
}
