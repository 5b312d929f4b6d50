package server

import (
	"context"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/table"
)

// A Status is how a table is doing. Its Problem is empty when all is well.
type Status struct {
	ingest.Status
	Paused            bool
	Rows, Rejected    int64
	Unresolved        int64 // unchanged large values that were stored as null
	Stored            int64 // the rows and deletes that it has taken since it was opened
	Bytes             int64
	Sealed, Consuming int
	Dead, Markers     int64 // the stored rows that no query sees: those that a merge would drop, and deletes
	Merger            table.Activity

	Keyed      bool
	Keys       int
	IndexBytes int64
}

// Status asks the table's source and its storage how they are.
func (t *Table) Status(ctx context.Context) (status Status) {
	err := t.useSource(ctx, func(ctx context.Context, now *incarnation) error {
		// The source comes first, so that no lag means that the rows below include all that it had.
		status = Status{Status: now.feed.Status(ctx), Paused: now.paused, Keyed: now.definition().Key != nil}
		status.Keys, status.IndexBytes = now.store.IndexSize()
		status.Merger, status.Stored = now.store.Activity(), now.store.RowsStored()
		if err := now.read(status.count); err != nil {
			return err
		}
		return now.store.Err()
	})
	if err != nil {
		status.Problem = err.Error()
	}
	return status
}

func (s *Status) count(snapshot *table.Snapshot) error {
	s.Rows, s.Rejected, s.Unresolved = snapshot.Rows, snapshot.Rejected, snapshot.Unresolved
	for _, segment := range snapshot.Segments {
		dead, markers := segment.Dead()
		s.Dead, s.Markers = s.Dead+int64(dead), s.Markers+int64(markers)
		if s.Bytes += segment.Bytes; segment.Sealed {
			s.Sealed++
		} else {
			s.Consuming++
		}
	}
	return nil
}
