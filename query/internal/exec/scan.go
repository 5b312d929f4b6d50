package exec

import (
	"context"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/plan"
	"github.com/gamay-db/gamay/query/internal/scan"
)

// Stats say how much of a table a run read.
type Stats struct {
	scan.Counts
	TableRows         int64
	Sealed, Consuming SegmentCounts
}

// SegmentCounts count the segments that a table has, that were not ruled out unread, and that had a row that passed.
type SegmentCounts struct{ Queried, Processed, Matched int64 }

// Add adds the statistics of another run.
func (s *Stats) Add(other Stats) {
	s.TableRows += other.TableRows
	s.addCounts(other.Counts)
	s.Sealed.add(other.Sealed)
	s.Consuming.add(other.Consuming)
}

func (s *Stats) addCounts(other scan.Counts) {
	s.Rows += other.Rows
	s.ValuesInFilter += other.ValuesInFilter
	s.ValuesPostFilter += other.ValuesPostFilter
}

func (c *SegmentCounts) add(other SegmentCounts) {
	c.Queried, c.Processed, c.Matched = c.Queried+other.Queried, c.Processed+other.Processed, c.Matched+other.Matched
}

func (r *Run) scan(ctx context.Context, n *plan.Scan, open opener) error {
	snapshot, cutoff := r.Snapshots[n.Table.Name], r.cutoffs[n]
	blocks := scan.Blocks(n, snapshot)
	segments := make([]struct{ processed, matched atomic.Int64 }, len(snapshot.Segments))
	var scanners []*scan.Scanner
	err := inParallel(ctx, len(blocks), func() worker {
		scanner, to, buffers := scan.NewScanner(n, cutoff), open(), r.newBuffers()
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
	r.Stats.TableRows += snapshot.Rows
	for _, scanner := range scanners {
		r.Stats.addCounts(scanner.Counts)
	}
	for i, segment := range snapshot.Segments {
		counts := &r.Stats.Consuming
		if segment.Sealed {
			counts = &r.Stats.Sealed
		}
		counts.add(SegmentCounts{1, segments[i].processed.Load(), segments[i].matched.Load()})
	}
	return err
}
