package server

import (
	"context"
	"time"

	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/query"
	"github.com/gamay-db/gamay/schema"
)

// statisticsLife bounds how often a table is measured, which takes time by the block.
const statisticsLife = 5 * time.Second

// A measurement is a table's statistics, and what they were taken of.
type measurement struct {
	statistics *query.Statistics
	definition *schema.Definition
	rows       int64
	taken      time.Time
}

// describes reports whether the table is still much as it was measured.
func (m *measurement) describes(snapshot *table.Snapshot) bool {
	return m != nil && m.definition == snapshot.Definition && time.Since(m.taken) < statisticsLife &&
		max(snapshot.Rows-m.rows, m.rows-snapshot.Rows) <= m.rows/16
}

// Statistics describes a table for the planner, or returns nil if the table cannot be read.
func (s *Server) Statistics(ctx context.Context, name string) (statistics *query.Statistics) {
	t := s.hosted()[name]
	if t == nil {
		return nil
	}
	// If this fails, so does the query's own reading, with the cause.
	_ = t.Read(ctx, func(_ context.Context, snapshot *table.Snapshot) error {
		last := t.measured.Load()
		if !last.describes(snapshot) {
			last = &measurement{query.Measure(snapshot), snapshot.Definition, snapshot.Rows, time.Now()}
			t.measured.Store(last)
		}
		statistics = last.statistics
		return nil
	})
	return statistics
}
