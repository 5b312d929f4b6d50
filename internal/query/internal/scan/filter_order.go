package scan

import (
	"cmp"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/vector"
)

// A yield is what a predicate has lately cost and achieved in one goroutine.
type yield struct {
	spent   time.Duration
	dropped int
}

// price returns the time that it takes the predicate to drop a row. Running the lowest first costs least in all.
// One that has not run yet is free, so that it gets measured.
func (y yield) price() float64 { return float64(y.spent) / float64(y.dropped+1) }

// measure narrows the mask by a step of a predicate, and records its yield. Too few rows would measure only noise.
func (s *Scanner) measure(p *predicate, rows int, step func() error) error {
	if rows < vector.BatchRows || len(s.predicates) == 1 {
		return step()
	}
	start := time.Now()
	err := step()
	p.spent, p.dropped = p.spent+time.Since(start), p.dropped+rows-s.mask.Count()
	return err
}

// orderPredicates sorts them by price. Those on extracted columns stay last, since one may have to parse what is left.
func (s *Scanner) orderPredicates() {
	slices.SortStableFunc(s.predicates, func(a, b *predicate) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.price(), b.price()))
	})
	for _, p := range s.predicates { // the past fades, so one descheduled moment does not decide for good
		p.spent, p.dropped = p.spent*3/4, p.dropped*3/4
	}
}
