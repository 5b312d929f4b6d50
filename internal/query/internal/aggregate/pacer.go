package aggregate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// A pacer looks at the deadline now and then during a long Finish.
type pacer struct {
	ctx     context.Context //nolint:containedctx // it lives for one call
	steps   int
	stopped error
}

// spend counts steps of a few nanoseconds each, and reports whether to go on.
func (p *pacer) spend(steps int) bool {
	if p.steps += steps; p.steps >= 1<<16 {
		p.steps, p.stopped = 0, context.Cause(p.ctx)
	}
	return p.stopped == nil
}

// sort orders places, unless the deadline passes.
func (p *pacer) sort(places []uint32, compare func(a, b int) int) {
	slices.SortFunc(places, func(a, b uint32) int {
		if !p.spend(1) {
			return 0 // among equals, the sort ends in linear time
		}
		return compare(int(a), int(b))
	})
}

// nth returns the value that sorting would put at place n, and leaves no smaller one after it. Its pivots are random,
// so that no input is always slow.
func (p *pacer) nth(values []int64, n int) int64 {
	for len(values) > 16 && p.spend(len(values)) {
		pivot := values[rand.IntN(len(values))] //nolint:gosec // no secret depends on it
		below := moveToFront(values, pivot)
		switch {
		case n < below:
			values = values[:below]
		case below > 0:
			values, n = values[below:], n-below
		case pivot == math.MaxInt64:
			return pivot
		default:
			equal := moveToFront(values, pivot+1)
			if n < equal {
				return pivot
			}
			values, n = values[equal:], n-equal
		}
	}
	if p.stopped == nil {
		slices.Sort(values)
	}
	return values[n]
}

// moveToFront puts the values below limit first, without a branch to mispredict, and returns how many there are.
func moveToFront(values []int64, limit int64) (below int) {
	for i, x := range values {
		values[i], values[below] = values[below], x
		step := 0
		if x < limit {
			step = 1
		}
		below += step
	}
	return below
}
