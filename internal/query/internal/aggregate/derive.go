package aggregate

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// derive returns a call whose result is computed from those of others, which all read the same arguments.
func derive(result vector.Type, finish func(results []*vector.Vector) (*vector.Vector, error), parts ...Call) Call {
	call := Call{Result: result}
	for _, part := range parts {
		call.StateTypes = append(call.StateTypes, part.StateTypes...)
	}
	call.New = func() Accumulator {
		d := &derived{calls: parts, finish: finish}
		for _, part := range parts {
			d.parts = append(d.parts, part.New())
		}
		return d
	}
	return call
}

type derived struct {
	calls  []Call
	parts  []Accumulator
	finish func([]*vector.Vector) (*vector.Vector, error)
}

func (d *derived) Grow(groups int) {
	for _, part := range d.parts {
		part.Grow(groups)
	}
}

func (d *derived) Update(rows Rows, args []*vector.Vector) {
	for _, part := range d.parts {
		part.Update(rows, args)
	}
}

func (d *derived) Merge(rows Rows, state []*vector.Vector) {
	for i, part := range d.parts {
		width := len(d.calls[i].StateTypes)
		part.Merge(rows, state[:width])
		state = state[width:]
	}
}

func (d *derived) State() (_ []*vector.Vector, err error) {
	states := make([][]*vector.Vector, len(d.parts))
	for i, part := range d.parts {
		if states[i], err = part.State(); err != nil {
			return nil, err
		}
	}
	return slices.Concat(states...), nil
}

func (d *derived) Finish(ctx context.Context) (_ *vector.Vector, err error) {
	results := make([]*vector.Vector, len(d.parts))
	for i, part := range d.parts {
		if results[i], err = part.Finish(ctx); err != nil {
			return nil, err
		}
	}
	return d.finish(results)
}

func (d *derived) Size() (size int) {
	for _, part := range d.parts {
		size += part.Size()
	}
	return size
}
