package exec

import (
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/query/internal/scan"
	"github.com/gamay-db/gamay/internal/table"
)

// Stats say how much of its tables a run read. Rows and values count each time that they are read.
// A table and its segments count once, whether it is scanned twice or a join spares its scan.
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

// reading is what the scans of a run have read so far.
type reading struct {
	scanned   Stats // only the counts
	snapshots map[string]*table.Snapshot
	segments  map[string][]segmentUse
}

type segmentUse struct{ processed, matched atomic.Int64 } // 0 or 1

func newReading(snapshots map[string]*table.Snapshot) reading {
	r := reading{snapshots: snapshots, segments: map[string][]segmentUse{}}
	for name, snapshot := range snapshots {
		r.segments[name] = make([]segmentUse, len(snapshot.Segments))
	}
	return r
}

func (r *reading) stats() Stats {
	stats := r.scanned
	for name, snapshot := range r.snapshots {
		stats.TableRows += snapshot.Rows
		for i, segment := range snapshot.Segments {
			counts, use := &stats.Consuming, &r.segments[name][i]
			if segment.Sealed {
				counts = &stats.Sealed
			}
			counts.add(SegmentCounts{1, use.processed.Load(), use.matched.Load()})
		}
	}
	return stats
}
