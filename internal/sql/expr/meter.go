package expr

import (
	"errors"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Meter is told of the memory that an evaluator is about to take for large values, and may refuse it.
type Meter = function.Meter

// Within makes the evaluator report to a meter, which may be nil. After a refusal, every row has that as its fault.
func (ev *Evaluator) Within(meter Meter) *Evaluator {
	ev.gauge.meter = meter
	return ev
}

// Refusal returns the meter's error, if it has given one. It says nothing about any row, so it must not be cached.
func (ev *Evaluator) Refusal() error { return ev.gauge.refusal }

// A gauge stands between an evaluator's buffers and its meter. Nodes may drop faults, so it remembers a refusal.
type gauge struct {
	meter   Meter
	refusal error

	registers, constants int // how many there are; their bytes
	room                 function.Room
}

func (g *gauge) Add(bytes int) error {
	if g.refusal == nil && g.meter != nil {
		g.refusal = g.meter.Add(bytes)
	}
	return g.refusal
}

// run is root.eval within the meter.
func (g *gauge) run(root node, t vector.Type, in *vector.Batch) (*vector.Vector, []Fault) {
	const bytesPerValue = 8
	if g.room.Meter = g; in.Rows > 1 {
		_ = g.room.Fit(g.constants + g.registers*in.Rows*bytesPerValue) // a refusal is remembered
	}
	if g.refusal == nil {
		if result, faults := root.eval(in, nil); g.refusal == nil {
			return result, faults
		}
	}
	return new(register).failAll(t, in.Rows, nil, g.refusal)
}

// A decoded is a buffer for dictionary-coded values, which can be far larger without their dictionary.
type decoded struct {
	values vector.Vector
	room   function.Room
}

// of returns v flat, or nulls if the meter refuses that.
func (d *decoded) of(v *vector.Vector) *vector.Vector {
	if v.Dict == nil || v.Type.Class() < vector.TextClass || d.room.Fit(v.FlatSize()) == nil {
		return v.Flat(&d.values)
	}
	d.values.Reset(v.Type)
	for range v.Codes {
		d.values.AppendNull()
	}
	return &d.values
}

var errBulky = errors.New("the value is too large to compute in passing")

// InPassing refuses all large values. It is for work that is only worth doing if it is cheap, such as a planner's.
var InPassing Meter = inPassing{}

type inPassing struct{}

func (inPassing) Add(int) error { return errBulky }

// foldBulky computes, within the binder's meter, a call that was too large to fold in passing.
func (b *Binder) foldBulky(e Expr) (Expr, error) {
	if call, ok := e.(*Call); ok && !call.form.Volatile {
		return foldWithin(e, b.Meter)
	}
	return e, nil
}
