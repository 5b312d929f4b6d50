package peer

import (
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/table"
)

// A Position is how far a replica has come. Replicas of a shard that stand at the same one hold the same rows.
// Its map is never changed.
type Position struct {
	Step uint64 `json:"step,omitempty"`
	// Epoch rises when the shard is moved over a gap, after which offsets say nothing about earlier ones.
	Epoch   uint32        `json:"epoch,omitempty"`
	Offsets state.Offsets `json:"offsets,omitzero"`
	Floor   state.Floor   `json:"floor,omitzero"` // only in a table with several shards
}

// PositionOf returns the position of a table with these cursors, without its floor.
func PositionOf(cursors []table.Cursor) Position {
	steps := table.Reserved(cursors, table.EpochStep(0).Partition)
	return Position{Step: table.StepOf(cursors), Epoch: steps.Last.Epoch, Offsets: state.Offsets(table.OffsetsOf(cursors))}
}

// Covers reports whether p has all that other has.
func (p Position) Covers(other Position) bool {
	return p.Step >= other.Step && (p.Epoch > other.Epoch || p.Offsets.Covers(other.Offsets)) && !other.Floor.IsAbove(p.Floor)
}

// Max returns the least position that covers both.
func (p Position) Max(other Position) Position {
	switch {
	case other.Epoch > p.Epoch:
		p.Epoch, p.Offsets = other.Epoch, other.Offsets
	case other.Epoch == p.Epoch && !p.Offsets.Covers(other.Offsets):
		p.Offsets = p.Offsets.Max(other.Offsets)
	}
	p.Step, p.Floor = max(p.Step, other.Step), p.Floor.Max(other.Floor)
	return p
}
