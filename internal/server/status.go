package server

import (
	"context"

	"github.com/gamay-db/gamay/ingest"
	"github.com/gamay-db/gamay/internal/table"
)

// A Status is how a table is doing. Its Problem is empty when all is well.
type Status struct {
	ingest.Status
	Rows, Rejected    int64
	Bytes             int64
	Sealed, Consuming int

	Upsert     bool
	Keys       int
	IndexBytes int64
}

// Status asks the table's source and its storage how they are.
func (t *Table) Status(ctx context.Context) (status Status) {
	err := t.useSource(ctx, func(ctx context.Context, now *incarnation) error {
		// The source comes first, so that no lag means that the rows below include all that it had.
		status = Status{Status: now.feed.Status(ctx), Upsert: now.def.Upsert != nil}
		status.Keys, status.IndexBytes = now.store.IndexSize()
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
	s.Rows, s.Rejected = snapshot.Rows, snapshot.Rejected
	for _, segment := range snapshot.Segments {
		if s.Bytes += segment.Bytes; segment.Sealed {
			s.Sealed++
		} else {
			s.Consuming++
		}
	}
	return nil
}
