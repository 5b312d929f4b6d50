package ingest

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pglogrepl"

	"github.com/gamay-db/gamay/internal/ingest/internal/postgres"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/schema"
)

// Mirrors runs the PostgreSQL sources of one data folder, each of which fills several feeds' tables.
type Mirrors = postgres.Mirrors

// NewMirrors returns a set that holds nothing open once its feeds are closed.
func NewMirrors(log *slog.Logger) *Mirrors { return postgres.NewMirrors(log) }

// SameSource reports whether two tables can be of one mirror.
func SameSource(a, b *schema.Postgres) bool { return postgres.SameSource(a, b) }

// PostgresStatus is how far a table has read PostgreSQL.
type PostgresStatus struct {
	Mirror      string            `json:"mirror"`
	Table       string            `json:"table"`
	Slot        string            `json:"slot"`
	Position    string            `json:"position,omitempty"` // queries see every commit before this LSN
	RetainedWAL int64             `json:"retainedWalBytes"`   // that the slot keeps PostgreSQL from removing
	Snapshot    *SnapshotProgress `json:"snapshot,omitempty"` // nil once the table has its snapshot
}

// SnapshotProgress is how much of a table has been copied.
type SnapshotProgress struct {
	Rows     int64   `json:"rows"`
	Fraction float64 `json:"fraction"`
}

func checkPostgres(config *schema.Postgres) error {
	if _, err := pg.ParseAddress(config.URL); err != nil {
		return fmt.Errorf("ingestionConfig.postgresConfig.url: %w", err)
	}
	return nil
}

// postgresStatus describes the log as one partition, whose offsets are bytes.
func (f *Feed) postgresStatus(ctx context.Context) Status {
	s, config := f.member.Status(ctx), f.table.Definition().Postgres
	status := Status{Stopped: s.Stopped, Warning: s.Warning, Postgres: &PostgresStatus{
		Mirror: config.Mirror, Table: config.Schema + "." + config.Table, Slot: s.Slot, RetainedWAL: s.RetainedWAL,
	}}
	if s.Problem != nil {
		status.Problem = s.Problem.Error()
	}
	if s.Snapshot {
		status.Postgres.Snapshot = &SnapshotProgress{Rows: s.CopiedRows, Fraction: s.Copied}
	} else if s.Shown > 0 {
		status.Postgres.Position, status.Lag = pglogrepl.LSN(s.Shown).String(), int64(s.End-s.Shown)
		status.Partitions = []PartitionStatus{{
			First: int64(s.End) - s.RetainedWAL, Next: int64(s.Shown), End: int64(s.End), Lag: status.Lag, LastRecord: s.LastCommitAt,
		}}
	}
	return status
}

// WhyBehind says what keeps a table that reads PostgreSQL from its mirror's latest commit. It is "" for any other.
func (f *Feed) WhyBehind() string {
	if f.member == nil {
		return ""
	}
	return f.member.Explain()
}

// IsTorn reports a table that has stored a part of a PostgreSQL transaction, which only its slot can complete.
func (f *Feed) IsTorn() bool { return f.member != nil && f.member.IsTorn() }
