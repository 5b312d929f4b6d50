package query

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/query/internal/bind"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/sql/wire"
)

// MarshalBinary returns the fragment for another process to decode. It holds operators and no SQL: names, casts and the
// time of now() were settled once, by the broker.
func (f *Fragment) MarshalBinary() ([]byte, error) { return wire.Write(f.code) }

// DecodeFragment returns a fragment that runs within the engine's memory. It borrows the bytes, and fails with
// [ErrUnfit] if they are damaged or of a later release.
func (e *Engine) DecodeFragment(encoded []byte) (*Fragment, error) {
	f := &Fragment{engine: e, isGuest: true}
	if err := wire.Read(encoded, f.code); err != nil {
		return nil, unfit{fmt.Errorf("cannot read the plan: %w", err)}
	}
	return f, nil
}

func (f *Fragment) code(c *wire.Coder) {
	plans := &plan.Coder{Coder: c}
	c.Bool(&f.profiled)
	if wire.List(c, &f.roots, plans.Node); f.roots != nil {
		c.Check(len(f.roots) > 0, "it has no operators")
		wire.List(c, &f.wanted, plans.Wanted)
		return
	}
	c.Bool(&f.lookup.nullsAsDefault)
	wire.Pointer(c, &f.lookup.Lookup, func(l *bind.Lookup) {
		plans.Table(&l.Table)
		plans.Keys(&l.Key, l.Table)
		wire.List(c, &l.Columns, plans.Column)
	})
}
