package aggregate

import (
	"cmp"
	"context"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "anyValue", Aliases: []string{"arbitrary"}, Family: Picks, Params: []Param{anything}, Ordered: true,
	Doc:     "One of the values that are not null: the first under an ORDER BY, and otherwise any.",
	Example: Example{"any_value(coupon ORDER BY id DESC)", `"Y"`},
	resolve: func(s Spec) (Call, error) {
		t := s.Args[0]
		if len(s.Order) == 0 {
			return Call{Result: t, StateTypes: []vector.Type{t}, New: func() Accumulator { return &firstSeen{newSlots(t)} }}, nil
		}
		return Call{Result: t, Copies: true, StateTypes: []vector.Type{t, vector.Bytes}, New: func() Accumulator {
			return &orderedPick{pick{newSlots(t), newSlots(vector.Bytes), -1}, keyWriter{order: s.Order}}
		}}, nil
	},
})

var _ = register(Function{
	Name: "argMin", Aliases: []string{"minBy", "exprMin"}, Family: Picks, Params: []Param{anything, single.named("by")}, resolve: resolvePick(-1),
	Doc:     "x from the row in which by is least. Among ties, the least x.",
	Example: Example{"arg_min(id, amount)", "3"},
})

var _ = register(Function{
	Name: "argMax", Aliases: []string{"maxBy", "exprMax"}, Family: Picks, Params: []Param{anything, single.named("by")}, resolve: resolvePick(1),
	Doc:     "x from the row in which by is greatest. Among ties, the greatest x.",
	Example: Example{"max_by(customer, amount)", `"Bob"`},
})

var _ = register(Function{
	Name: "firstWithTime", Family: Picks, Params: []Param{single, single.named("time")}, Constants: []Constant{{"type", vector.String, true}},
	refine: castToNamed, resolve: resolvePick(-1),
	Doc:     "`argMin`, with x cast to the type that is named.",
	Example: Example{"firstWithTime(amount, id, 'DOUBLE')", "10.5"},
})

var _ = register(Function{
	Name: "lastWithTime", Family: Picks, Params: []Param{single, single.named("time")}, Constants: []Constant{{"type", vector.String, true}},
	refine: castToNamed, resolve: resolvePick(1),
	Doc:     "`argMax`, with x cast to the type that is named.",
	Example: Example{"lastWithTime(qty, id, 'STRING')", `"7"`},
})

type firstSeen struct{ values slots }

func (f *firstSeen) Grow(groups int) { f.values.grow(groups) }

func (f *firstSeen) Update(rows Rows, args []*vector.Vector) {
	for i := range rows.Count {
		if g := rows.group(i); !f.values.has(g) && !args[0].IsNull(i) {
			f.values.set(g, args[0], i)
		}
	}
}

func (f *firstSeen) Merge(rows Rows, state []*vector.Vector) { f.Update(rows, state) }

func (f *firstSeen) State() ([]*vector.Vector, error) { return resultAsState(f) }

func (f *firstSeen) Finish(context.Context) (*vector.Vector, error) { return f.values.column(), nil }

func (f *firstSeen) Size() int { return f.values.size() }

func resolvePick(wins int) func(Spec) (Call, error) {
	return func(s Spec) (Call, error) {
		return Call{Result: s.Args[0], StateTypes: s.Args, New: func() Accumulator {
			return &pick{newSlots(s.Args[0]), newSlots(s.Args[1]), wins}
		}}, nil
	}
}

// A pick keeps the value and the key of each group's best row. Its state is such a row again.
type pick struct {
	values, keys slots
	wins         int // the outcome of a comparison in which the new row is better
}

func (p *pick) Grow(groups int) {
	p.values.grow(groups)
	p.keys.grow(groups)
}

func (p *pick) Update(rows Rows, args []*vector.Vector) {
	values, keys := args[0], args[1]
	for i := range rows.Count {
		if p.losesByNumber(keys, i, rows.group(i)) || keys.IsNull(i) { // a key is null only in a state
			continue
		}
		g, order := rows.group(i), p.wins
		if p.keys.has(g) {
			if order = p.keys.compare(keys, i, g); order == 0 {
				order = p.values.compare(values, i, g)
			}
		}
		if order == p.wins {
			p.values.set(g, values, i)
			p.keys.set(g, keys, i)
		}
	}
}

// losesByNumber is the quick way to turn most rows down.
func (p *pick) losesByNumber(keys *vector.Vector, i int, group uint32) bool {
	place, best := p.keys.places[group], p.keys.values
	switch {
	case place == 0 || keys.Dict != nil:
		return false
	case len(best.Ints) > 0:
		return cmp.Compare(best.Ints[place-1], keys.Ints[i]) == p.wins
	}
	return len(best.Floats) > 0 && vector.CompareFloats(best.Floats[place-1], keys.Floats[i]) == p.wins
}

func (p *pick) Merge(rows Rows, state []*vector.Vector) { p.Update(rows, state) }

func (p *pick) State() ([]*vector.Vector, error) {
	return []*vector.Vector{p.values.column(), p.keys.column()}, nil
}

func (p *pick) Finish(context.Context) (*vector.Vector, error) { return p.values.column(), nil }

func (p *pick) Size() int { return p.values.size() + p.keys.size() }

type orderedPick struct {
	pick
	order keyWriter
}

func (p *orderedPick) Update(rows Rows, args []*vector.Vector) {
	p.pick.Update(rows, []*vector.Vector{args[0], p.order.write(rows.Count, args[1:])})
}
