package exec

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
)

// stages lets sources that run one after another feed the same sinks, as if they were one source. An aggregation
// above a union of a hundred operands thus keeps a table for each core, not for each operand.
type stages struct {
	open   opener
	sinks  []sink
	enough atomic.Bool
	ends   []*int // for each sink, the order after the last one that it took
}

// next returns the opener for one more source, whose pieces come after those of the sources before it.
// It is nil once a sink has had enough: all later rows would come after that sink's.
func (s *stages) next() opener {
	if s.enough.Load() {
		return nil
	}
	first, opened := 0, 0
	for _, end := range s.ends {
		first = max(first, *end)
	}
	return func() sink {
		if opened == len(s.sinks) {
			s.sinks, s.ends = append(s.sinks, s.open()), append(s.ends, new(int))
		}
		to, end := s.sinks[opened], s.ends[opened]
		opened++
		return func(in Piece) error {
			in.Order += first
			*end = in.Order + 1
			err := to(in)
			if errors.Is(err, errEnough) {
				s.enough.Store(true)
			}
			return err
		}
	}
}

func (r *Run) union(ctx context.Context, n *plan.Union, open opener) error {
	operands := stages{open: open}
	for _, operand := range n.Operands {
		open := operands.next()
		if open == nil {
			break
		}
		if err := r.produce(ctx, operand, open); err != nil {
			return err
		}
	}
	return nil
}
