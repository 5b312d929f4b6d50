package window

import (
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/vector"
)

// spans has a span of rows, from:to, for each row of a step.
type spans struct{ from, to []uint32 }

func (s *spans) resize(rows int) {
	s.from, s.to = vector.Resize(s.from, rows), vector.Resize(s.to, rows)
}

// A step is the rows that are evaluated together, and where each lies.
type step struct {
	first     int
	partition stretches

	breaks     []order.Break
	groups     stretches
	knowsPeers bool
}

func (s *step) start(breaks []order.Break) {
	s.breaks = breaks
	s.partition.lastTo, s.groups.lastTo = 0, 0
}

func (s *step) moveTo(from, to int) {
	s.first, s.knowsPeers = from, false
	s.partition.find(s.breaks, order.NewPartition, from, to)
}

func (s *step) len() int { return len(s.partition.from) }

// peers returns the span of each row's peers. A kernel that asks at one step must ask at all of them.
func (s *step) peers() spans {
	if !s.knowsPeers {
		s.groups.find(s.breaks, order.NewPeers, s.first, s.first+s.len())
		s.knowsPeers = true
	}
	return s.groups.spans
}

// stretches are the spans between breaks.
type stretches struct {
	spans
	lastFrom, lastTo uint32 // the span of the last row so far
}

// find goes on to rows from:to. Each break is looked at three times at most, however long its stretch.
func (s *stretches) find(breaks []order.Break, least order.Break, from, to int) {
	s.resize(to - from)
	own := breaks[from:to]
	starts, ends, start := s.from[:len(own)], s.to[:len(own)], s.lastFrom
	for i, at := range own {
		if here := uint32(from + i); at >= least {
			start = here
		}
		starts[i] = start
	}
	end := max(s.lastTo, uint32(to))
	for int(end) < len(breaks) && breaks[end] < least {
		end++
	}
	s.lastFrom, s.lastTo = start, end
	for i := len(own) - 1; i >= 0; i-- {
		ends[i] = end
		if here := uint32(from + i); own[i] >= least {
			end = here
		}
	}
}
