package order

import "github.com/gamay-db/gamay/internal/vector"

// mostSelected is the greatest Top for which rows are weeded out before they are sorted.
const mostSelected = 32

// dropHopeless looks at the ranks of a partition's first ordering key, v. It moves to the front the rows that can be
// within Top, and returns where they end.
func (s *Sorter) dropHopeless(lo, hi int, v *vector.Vector) int {
	if s.Top > mostSelected || int64(hi-lo) < 2*s.Top {
		return hi
	}
	key, rows, ranks := s.Keys[s.Partitioning], s.rows[lo:hi], s.entries[lo:hi]
	key.rank(ranks, v, rows, 0)
	key.rankNulls(ranks, v, rows)
	worst, kept := nthLeast(ranks, int(s.Top)), 0
	for i, rank := range ranks {
		if rows[kept] = rows[i]; rank <= worst {
			kept++
		}
	}
	if lo+kept < hi {
		s.breaks[lo+kept] = dropped
	}
	return lo + kept
}

// nthLeast counts from 1, up to mostSelected.
func nthLeast(ranks []uint64, n int) uint64 {
	if n == 1 {
		least, _ := bounds(ranks)
		return least
	}
	var least [mostSelected]uint64
	for seen, rank := range ranks {
		if seen >= n && rank >= least[n-1] {
			continue
		}
		i := min(seen, n-1)
		for ; i > 0 && least[i-1] > rank; i-- {
			least[i] = least[i-1]
		}
		least[i] = rank
	}
	return least[n-1]
}

// keepTop takes out each partition's rows from the first that was dropped, or that begins peers too late.
func (s *Sorter) keepTop() {
	kept, start := 0, 0
	for i := 0; i < len(s.breaks); i++ {
		switch at := s.breaks[i]; {
		case at == NewPartition:
			start = i
		case at == dropped || at == NewPeers && int64(i-start) >= s.Top:
			for i+1 < len(s.breaks) && s.breaks[i+1] != NewPartition {
				i++
			}
			continue
		}
		s.rows[kept], s.breaks[kept] = s.rows[i], s.breaks[i]
		kept++
	}
	s.rows, s.breaks = s.rows[:kept], s.breaks[:kept]
}
