package expr

import (
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// NoClock is the message of a Binder without Now that meets a use of the current time.
const NoClock = "the current time is not known here"

func (b *Binder) bindNow(at sql.Span, _ []term) (Expr, error) {
	if b.Now == nil {
		return nil, sql.Errorf(sql.Invalid, at, NoClock)
	}
	return b.Now, nil
}

func (b *Binder) bindAgo(at sql.Span, args []term) (Expr, error) {
	now, err := b.bindNow(at, nil)
	if err != nil {
		return nil, err
	}
	if now, err = widen(term{now, at}, vector.Long); err != nil {
		return nil, err
	}
	return apply(function.Ago, at, term{now, at}, args[0])
}

func (b *Binder) bindCurrentTimestamp(at sql.Span, _ []term) (Expr, error) {
	now, err := b.bindNow(at, nil)
	if err != nil {
		return nil, err
	}
	return castTo(term{now, at}, vector.Timestamp)
}

func (b *Binder) bindCurrentDate(at sql.Span, _ []term) (Expr, error) {
	now, err := b.bindNow(at, nil)
	if err != nil {
		return nil, err
	}
	return apply(function.Lookup("date"), at, term{now, at})
}
