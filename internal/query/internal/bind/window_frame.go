package bind

import (
	"errors"
	"math"

	"github.com/shopspring/decimal"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

func (w *windows) bindFrame(over *sql.Window, orderBy []plan.SortKey, rows *expr.Binder) (window.Frame, error) {
	source := over.Frame
	if source == nil && len(orderBy) == 0 {
		return window.WholeFrame, nil
	} else if source == nil {
		return window.DefaultFrame, nil
	}
	frame := window.Frame{Unit: source.Unit, From: window.Bound{Kind: source.From.Kind}, To: window.Bound{Kind: source.To.Kind}, Exclude: source.Exclude}
	measured := vector.Long
	if frame.Unit == sql.Range && (frame.From.HasOffset() || frame.To.HasOffset()) {
		if len(over.OrderBy) != 1 {
			return frame, sql.Errorf(sql.Invalid, source.Span, "RANGE with an offset needs exactly one ORDER BY key")
		}
		if measured = w.inputs[orderBy[0].Column].Type(); !measured.IsNumeric() && measured != vector.Timestamp && measured != vector.Null {
			return frame, sql.Errorf(sql.Invalid, over.OrderBy[0].Expr.Span(), "RANGE with an offset needs a number or a TIMESTAMP to order by, not %s", measured)
		}
	}
	for end, bound := range []*window.Bound{&frame.From, &frame.To} {
		if !bound.HasOffset() {
			continue
		}
		syntax := [...]sql.Expr{source.From.Offset, source.To.Offset}[end]
		offset, err := bindOffset(syntax, frame.Unit, rows)
		if err != nil {
			return frame, err
		}
		// A frame holds no key that is farther than the offset, and none that is nearer if it lies to one side.
		if bound.Offset, err = offsetIn(measured, offset, (bound.Kind == sql.Following) == (end == 0)); err != nil {
			return frame, sql.Errorf(sql.Invalid, syntax.Span(), "%v", err)
		}
	}
	return frame, nil
}

func bindOffset(source sql.Expr, unit sql.FrameUnit, rows *expr.Binder) (offset decimal.Decimal, err error) {
	bound, err := bindValue(rows, source)
	if err != nil {
		return offset, err
	}
	constant, ok := bound.(*expr.Const)
	if ok = ok && !constant.Value.Null && bound.Type().IsNumeric(); ok {
		offset, err = decimal.NewFromString(constant.Value.String())
	}
	switch {
	case !ok || err != nil || offset.IsNegative():
		return offset, sql.Errorf(sql.Invalid, source.Span(), "a frame's offset must be a constant number that is not negative")
	case unit != sql.Range && !offset.IsInteger():
		return offset, sql.Errorf(sql.Invalid, source.Span(), "ROWS and GROUPS take whole offsets")
	}
	return offset, nil
}

// offsetIn converts an offset for keys of type t. Over timestamps it is given in milliseconds, like any number.
func offsetIn(t vector.Type, offset decimal.Decimal, roundUp bool) (vector.Value, error) {
	switch t {
	case vector.Float, vector.Double:
		return vector.Value{Type: vector.Double, Float: min(offset.InexactFloat64(), math.MaxFloat64)}, nil
	case vector.Decimal:
		stored, err := vector.EncodeDecimal(nil, offset)
		return vector.Value{Type: t, Text: string(stored)}, err
	case vector.Timestamp:
		offset = offset.Shift(3)
	default:
	}
	if roundUp {
		offset = offset.Ceil()
	}
	if offset.GreaterThan(decimal.NewFromInt(math.MaxInt64)) {
		return vector.Value{}, errOffsetRange
	}
	return vector.Value{Type: vector.Long, Int: offset.IntPart()}, nil
}

var errOffsetRange = errors.New("the offset does not fit a LONG")
