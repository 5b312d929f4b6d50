package service

import (
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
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

// A Measurer keeps the statistics of one store while they are near enough. Its zero value is ready, for concurrent use.
type Measurer struct{ latest atomic.Pointer[measurement] }

// Statistics describes a snapshot for the planner.
func (m *Measurer) Statistics(snapshot *table.Snapshot) *query.Statistics {
	last := m.latest.Load()
	if !last.describes(snapshot) {
		last = &measurement{query.Measure(snapshot), snapshot.Definition, snapshot.Rows, time.Now()}
		m.latest.Store(last)
	}
	return last.statistics
}
