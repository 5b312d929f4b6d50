package exec

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/scan"
	"github.com/gamay-db/gamay/internal/vector"
)

func (r *Run) scan(ctx context.Context, n *plan.Scan, open opener) error {
	snapshot, cutoff := r.Snapshots[n.Table.Name], r.cutoffs[n]
	filters := r.filters[n]
	delete(r.filters, n)
	blocks := scan.Blocks(n, snapshot, filters...)
	segments := r.read.segments[n.Table.Name]
	var scanners []*scan.Scanner
	err := inParallel(ctx, len(blocks), func() worker {
		scanner, to, buffers := scan.NewScanner(n, cutoff, filters...), open(), r.newBuffers()
		scanner.Meter = &buffers.meter
		scanners = append(scanners, scanner)
		return func(ctx context.Context, task int) error {
			buffers.restart()
			if err := buffers.add(len(n.Predicates), min(blocks[task].Rows(), vector.BatchRows), nil); err != nil {
				return err
			}
			before := scanner.Rows
			err := scanner.Scan(ctx, blocks[task], func(batch *vector.Batch) error { return to(Piece{batch, task}) })
			segment := &segments[blocks[task].Segment]
			if segment.processed.Store(1); scanner.Rows > before {
				segment.matched.Store(1)
			}
			return err
		}
	})
	for _, scanner := range scanners {
		r.read.scanned.addCounts(scanner.Counts)
		scanner.Close()
	}
	return err
}
