package window

import (
	"context"
	"math"

	"github.com/gamay-db/gamay/internal/vector"
)

var (
	_ = register(Function{
		Name: "lag", TakesValue: true, Constant: "offset", Shifts: true, newKernel: picking(shiftBy(-1)),
		Doc:     "`x` of the row `offset` (1) before this one, or `default` (NULL) if the partition has none.",
		Example: Example{"lag(x)", "null, 10, 20, null, 40"},
	})
	_ = register(Function{
		Name: "lead", TakesValue: true, Constant: "offset", Shifts: true, newKernel: picking(shiftBy(1)),
		Doc:     "The same for the row `offset` after this one.",
		Example: Example{"lead(x, 2, 0) IGNORE NULLS", "40, 50, 50, 0, 0"},
	})
	_ = register(Function{
		Name: "first_value", TakesValue: true, Framed: true, newKernel: picking(func(p *picker, s *step) { p.nth(s, 1) }),
		Doc:     "`x` of the frame's first row.",
		Example: Example{"first_value(x)", "10, 10, 10, 10, 10"},
	})
	_ = register(Function{
		Name: "last_value", TakesValue: true, Framed: true, newKernel: picking((*picker).last),
		Doc:     "`x` of the frame's last row. By default that is the row's last peer, not the end of the partition.",
		Example: Example{"last_value(x) IGNORE NULLS", "10, 20, 20, 40, 50"},
	})
	_ = register(Function{
		Name: "nth_value", TakesValue: true, Constant: "n", Framed: true,
		newKernel: picking(func(p *picker, s *step) { p.nth(s, p.call.N) }),
		Doc:       "`x` of the frame's row `n`, from 1, or NULL if it has fewer.",
		Example:   Example{"nth_value(x, 2)", "null, 20, 20, 20, 20"},
	})
)

// none is the pick of a row that has nothing to take its value from.
const none = math.MaxUint32

// A picker is the kernel of a function that gives each row the value of another.
type picker struct {
	*scope
	pick   func(*picker, *step)
	frames framer
	picks  []uint32 // among the counted rows, until they are turned into rows
}

func picking(pick func(*picker, *step)) func(*scope) kernel {
	return func(s *scope) kernel { return &picker{scope: s, pick: pick, frames: framer{scope: s}} }
}

func (p *picker) start(context.Context) error {
	var required []int
	if p.call.IgnoreNulls {
		required = p.call.Args[:1]
	}
	if err := p.count(required); err != nil {
		return err
	}
	return p.frames.start()
}

func (p *picker) next(_ context.Context, s *step) error {
	p.picks = vector.Resize(p.picks, s.len())
	p.pick(p, s)
	values := p.rows.Columns[p.call.Args[0]]
	if values.Type.Class() >= vector.TextClass {
		return p.copyTexts(s, values)
	}
	p.resizeOut(s.len())
	p.out.Nulls = vector.Resize(p.out.Nulls, s.len())
	var fallback vector.Value
	if fallback.Null = p.call.Default == nil; !fallback.Null {
		fallback = *p.call.Default
	}
	if values.Type.Class() == vector.IntClass {
		copyNumbers(p.out.Ints, values.Ints, p.picks, fallback.Int)
	} else {
		copyNumbers(p.out.Floats, values.Floats, p.picks, fallback.Float)
	}
	if len(values.Nulls) > 0 {
		copyNumbers(p.out.Nulls, values.Nulls, p.picks, fallback.Null)
	} else {
		for i, pick := range p.picks {
			p.out.Nulls[i] = pick == none && fallback.Null
		}
	}
	if len(p.call.Args) > 1 {
		p.copyDefaults(s, p.rows.Columns[p.call.Args[1]])
	}
	return nil
}

func copyNumbers[T int64 | float64 | bool](out, values []T, picks []uint32, fallback T) {
	for i, pick := range picks {
		if out[i] = fallback; pick != none {
			out[i] = values[pick]
		}
	}
}

func (p *picker) copyDefaults(s *step, defaults *vector.Vector) {
	for i, pick := range p.picks {
		if pick != none {
			continue
		}
		if p.out.Nulls[i] = defaults.IsNull(s.first + i); defaults.Type.Class() == vector.IntClass {
			p.out.Ints[i] = defaults.Ints[s.first+i]
		} else {
			p.out.Floats[i] = defaults.Floats[s.first+i]
		}
	}
}

// copyTexts charges as it goes, because every row can pick the same huge value.
func (p *picker) copyTexts(s *step, values *vector.Vector) error {
	p.out.Reset(p.call.Result)
	for i, pick := range p.picks {
		switch {
		case pick != none:
			p.out.AppendRow(values, int(pick))
		case len(p.call.Args) > 1:
			p.out.AppendRow(p.rows.Columns[p.call.Args[1]], s.first+i)
		case p.call.Default != nil:
			p.out.AppendValue(*p.call.Default)
		default:
			p.out.AppendNull()
		}
		if end := p.out.Offsets[i+1]; end>>16 != p.out.Offsets[i]>>16 {
			if err := p.hold(forResults, p.out.Size()); err != nil {
				return err
			}
		}
	}
	return nil
}

func shiftBy(direction int64) func(*picker, *step) {
	return func(p *picker, s *step) {
		shift := direction * min(max(p.call.N, -none), none)
		for i := range p.picks {
			row := uint32(s.first + i)
			pick := int64(p.counted.before(row)) + shift
			if shift > 0 {
				pick = int64(p.counted.before(row+1)) - 1 + shift
			}
			switch {
			case shift == 0:
				p.picks[i] = row
			case pick < int64(p.counted.before(s.partition.from[i])) || pick >= int64(p.counted.before(s.partition.to[i])):
				p.picks[i] = none
			default:
				p.picks[i] = p.counted.row(uint32(pick))
			}
		}
	}
}

func (p *picker) nth(s *step, n int64) {
	frames := p.frames.next(s)
	for i := range p.picks {
		p.picks[i] = none
		skip := n - 1
		for _, part := range frames {
			length := int64(part.to[i] - part.from[i])
			if skip < length {
				p.picks[i] = p.counted.row(part.from[i] + uint32(skip))
				break
			}
			skip -= length
		}
	}
}

func (p *picker) last(s *step) {
	frames := p.frames.next(s)
	for i := range p.picks {
		p.picks[i] = none
		for _, part := range frames {
			if part.from[i] < part.to[i] {
				p.picks[i] = p.counted.row(part.to[i] - 1)
			}
		}
	}
}
