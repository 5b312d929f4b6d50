package aggregate

import (
	"slices"

	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/vector"
)

// Code writes or reads a call. The reader resolves the Spec again, and refuses it unless the states will merge.
func (call *Call) Code(c *wire.Coder) {
	call.Spec.code(c)
	result, state := call.Result, call.StateTypes
	c.Type(&result)
	if wire.List(c, &state, c.Type); !c.Reading() || c.Failed() {
		return
	}
	var err error
	if *call, err = call.Spec.Resolve(); err != nil {
		c.Fail("%v", err)
	} else if call.Result != result || !slices.Equal(call.StateTypes, state) {
		c.Fail("the aggregate %s has other types in this release", vector.Excerpt(call.Spec.Name))
	}
}

func (s *Spec) code(c *wire.Coder) {
	c.Text(&s.Name)
	wire.List(c, &s.Args, c.Type)
	wire.List(c, &s.Constants, c.Value)
	c.Bool(&s.Distinct)
	wire.List(c, &s.Order, func(key *OrderKey) {
		c.Type(&key.Type)
		c.Bool(&key.Desc)
		c.Bool(&key.NullsFirst)
	})
	c.Bool(&s.Row)
	c.Bool(&s.Descending)
	c.Nested(func() { wire.Optional(c, &s.Of, func(of *Spec) { of.code(c) }) })
	if s.Of == nil && c.Reading() && !s.isComplete() {
		c.Fail("this release has no aggregate %s with such arguments", vector.Excerpt(s.Name))
	}
}

// isComplete reports whether the spec has what Resolve counts on the binder to have checked.
func (s *Spec) isComplete() bool {
	f := Lookup(s.Name)
	if f == Count {
		return len(s.Args) > 0 || !s.Distinct
	}
	return f != nil && len(s.Args) == len(f.Params) && f.Takes(len(s.Args)+len(s.Constants))
}
