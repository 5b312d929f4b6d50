package aggregate

import "github.com/gamay-db/gamay/internal/vector"

// A ranker turns floats into integers that order as they do.
type ranker struct {
	flat  vector.Vector
	ranks []int64
}

// of returns the ranks, lent until the next call.
func (r *ranker) of(v *vector.Vector) []int64 {
	floats := v.Flat(&r.flat).Floats
	r.ranks = vector.Resize(r.ranks, len(floats))
	for i, x := range floats {
		r.ranks[i] = vector.FloatRank(x)
	}
	return r.ranks
}
