package state

import "github.com/gamay-db/gamay/internal/upsert"

// A Floor is the position of the highest truncate. It converts to and from upsert.Position.
type Floor struct {
	Epoch uint32 `json:"epoch"`
	Phase uint8  `json:"phase"`
	High  uint64 `json:"high"`
	Low   uint64 `json:"low"`
	Known bool   `json:"known"`
}

// IsAbove reports whether f is that of a later truncate than other. One that is not Known is of no truncate.
func (f Floor) IsAbove(other Floor) bool {
	return f.Known && (!other.Known || upsert.Position(f).Compare(upsert.Position(other)) > 0)
}

// Max returns the floor of the later truncate.
func (f Floor) Max(other Floor) Floor {
	if other.IsAbove(f) {
		return other
	}
	return f
}
