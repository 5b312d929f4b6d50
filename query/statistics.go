package query

import (
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/query/internal/plan"
)

// Statistics describe a table's rows well enough to choose among plans.
type Statistics = plan.Statistics

// Measure describes a snapshot, which it borrows.
func Measure(snapshot *table.Snapshot) *Statistics { return &Statistics{Rows: snapshot.Rows} }
