package aggregate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	mostPiles    = 1024
	longestStack = 1 << 15
	// A pile of sampledPile values or more is narrowed by a sample before it is searched.
	sampledPile, sampleSize = 1 << 15, 1 << 12
)

// A pile is one group's integers, in stacks that are never copied to grow.
type pile struct {
	top  []int64
	full [][]int64
}

func (p *pile) stacks() [][]int64 { return append(slices.Clip(p.full), p.top) }

// A piledPercentile keeps the numbers of a few groups apart from the start, and so need not record each row's group
// nor sort by it. With more groups it becomes its plain twin, which took 28 ns a row in four groups against 14.
type piledPercentile struct {
	percentile
	piles   []pile // nil once there are too many groups
	bytes   int
	scratch vector.Vector
}

func (p *piledPercentile) Grow(groups int) {
	if p.percentile.Grow(groups); p.groups <= mostPiles {
		p.piles = grow(p.piles, groups)
	} else if p.piles != nil {
		p.bag.Merge(Rows{len(p.piles), sequence(len(p.piles))}, []*vector.Vector{p.listed()})
		p.piles, p.bytes = nil, 0
	}
}

func (p *piledPercentile) Update(rows Rows, args []*vector.Vector) {
	if p.piles == nil {
		p.percentile.Update(rows, args)
		return
	}
	var ints []int64
	if p.result.Class() == vector.FloatClass {
		ints = p.ranks.of(args[0])
	} else {
		ints = args[0].Flat(&p.scratch).Ints
	}
	if group, sole := rows.soleGroup(); sole {
		p.addAll(&p.piles[group], ints)
		return
	}
	piles := p.piles
	for i, group := range rows.Groups[:len(ints)] {
		pile := &piles[group]
		if len(pile.top) == cap(pile.top) {
			p.extend(pile, 1)
		}
		pile.top = pile.top[:len(pile.top)+1]
		pile.top[len(pile.top)-1] = ints[i]
	}
}

// extend starts a stack with room for at least so many values.
func (p *piledPercentile) extend(pile *pile, values int) {
	if len(pile.top) > 0 {
		pile.full = append(pile.full, pile.top)
	}
	pile.top = make([]int64, 0, max(values, 8, min(2*cap(pile.top), longestStack)))
	p.bytes += 24 + 8*cap(pile.top)
}

func (p *piledPercentile) addAll(pile *pile, ints []int64) {
	fit := min(len(ints), cap(pile.top)-len(pile.top))
	if pile.top = append(pile.top, ints[:fit]...); fit < len(ints) {
		p.extend(pile, len(ints)-fit)
		pile.top = append(pile.top, ints[fit:]...)
	}
}

func (p *piledPercentile) Merge(rows Rows, state []*vector.Vector) {
	if p.piles == nil {
		p.percentile.Merge(rows, state)
		return
	}
	for i := range rows.Count {
		p.addAll(&p.piles[rows.group(i)], state[0].Elems.Ints[state[0].Offsets[i]:state[0].Offsets[i+1]])
	}
}

func (p *piledPercentile) listed() *vector.Vector {
	lists := vector.New(vector.ListOf(p.columns[0].Type))
	lists.Elems.Ints = make([]int64, 0, p.bytes/8)
	for _, pile := range p.piles {
		for _, stack := range pile.stacks() {
			lists.Elems.Ints = append(lists.Elems.Ints, stack...)
		}
		lists.EndList()
	}
	return lists
}

func (p *piledPercentile) State() ([]*vector.Vector, error) {
	if p.piles == nil {
		return p.percentile.State()
	}
	return []*vector.Vector{p.listed()}, nil
}

func (p *piledPercentile) Finish(ctx context.Context) (*vector.Vector, error) {
	if p.piles == nil {
		return p.percentile.Finish(ctx)
	}
	pace, out := pacer{ctx: ctx}, vector.New(p.result)
	var near []int64
	for _, pile := range p.piles {
		stacks, n := pile.stacks(), 0
		for _, stack := range stacks {
			n += len(stack)
		}
		if !pace.spend(1 + n) {
			break
		} else if n == 0 {
			out.AppendNull()
			continue
		}
		whole, part := math.Modf(p.place(n))
		var below int
		near, below = around(near[:0], stacks, n, int(whole))
		p.appendNumber(out, &pace, near, int(whole)-below, part)
	}
	return out, pace.stopped
}

func (p *piledPercentile) Size() int { return p.percentile.Size() + 48*cap(p.piles) + p.bytes }

// around appends values among which are those that sort to a place and to the next, if there is a next. It also
// returns how many of the n values that it leaves out sort before them.
func around(near []int64, stacks [][]int64, n, place int) (_ []int64, below int) {
	if n >= sampledPile {
		least, most := bracket(stacks, n, place)
		for _, stack := range stacks {
			for some := range slices.Chunk(stack, vector.BatchRows) {
				near = slices.Grow(near, len(some))
				kept, less := keepBetween(near[len(near):cap(near)], some, least, most)
				near, below = near[:len(near)+kept], below+less
			}
		}
		if below <= place && min(place+1, n-1) < below+len(near) {
			return near, below
		}
	}
	near = near[:0]
	for _, stack := range stacks {
		near = append(near, stack...)
	}
	return near, 0
}

// bracket returns two values of a sample between which the one at a place lies, but for a chance of one in 10,000.
func bracket(stacks [][]int64, n, place int) (least, most int64) {
	const slack = 128 // four standard deviations, at the median
	sample, stride, skip := make([]int64, 0, 2*sampleSize), n/sampleSize, 0
	for _, stack := range stacks {
		for ; skip < len(stack); skip += 1 + rand.IntN(2*stride-1) { //nolint:gosec // no secret depends on it
			sample = append(sample, stack[skip])
		}
		skip -= len(stack)
	}
	slices.Sort(sample)
	at, least, most := place*len(sample)/n, int64(math.MinInt64), int64(math.MaxInt64)
	if at >= slack {
		least = sample[at-slack]
	}
	if at+slack < len(sample) {
		most = sample[at+slack]
	}
	return least, most
}

func keepBetween(dst, values []int64, least, most int64) (kept, below int) {
	for _, x := range values {
		dst[kept] = x
		kept += int(function.Bit(uint64(x-least) <= uint64(most-least)))
		below += int(function.Bit(x < least))
	}
	return kept, below
}
