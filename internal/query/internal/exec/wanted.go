package exec

import (
	"cmp"
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/join"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/scan"
)

// A join's keys are sent to another server's scan if they are within both of these.
const (
	mostSentKeys     = 1 << 16
	mostSentKeyBytes = 2 << 20
)

// want notes a sieve for a scan on another server, as plain data.
func (r *Run) want(o origin, sieve *scan.Sieve, joinNumber int) {
	w := plan.Wanted{Scan: o.scan, Column: o.column, Join: joinNumber}
	switch values := sieve.Values; {
	case values != nil && values.Len() <= mostSentKeys && values.FlatSize() <= mostSentKeyBytes:
		w.Values = values.Clone() // a call to a slow replica can outlive the join
	case sieve.Range != nil && sieve.Select == nil:
		w.Range = sieve.Range
	default:
		return
	}
	r.toSend = append(r.toSend, w)
}

// applyWanted turns what a broker wants back into sieves.
func (r *Run) applyWanted(ctx context.Context) (err error) {
	joins := map[int]*plan.Join{} // a scan only asks which of its sieves have the same
	for _, w := range r.Wanted {
		sieve := &scan.Sieve{Range: w.Range}
		if w.Values != nil {
			joins[w.Join] = cmp.Or(joins[w.Join], &plan.Join{})
			if sieve, err = join.SieveOf(ctx, joins[w.Join], w.Values); err != nil {
				return err
			}
		}
		r.filters[w.Scan] = append(r.filters[w.Scan], scan.JoinFilter{Sieve: sieve, Column: w.Column})
	}
	return nil
}
