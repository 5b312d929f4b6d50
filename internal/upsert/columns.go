package upsert

import (
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// The hidden columns that hold a row's Version. They are cut so that each is narrow, or constant, within a block.
const (
	sourceColumn = iota // the origin above four flags
	offsetColumn        // in its Kafka partition; 0 for a push
	epochColumn         // the epoch above 8 bits of phase
	highColumn
	lowColumn
)

const (
	flagDelete = 1 << iota
	flagEvent
	flagKnown
	flagBackfill
	flagBits = iota
)

var versionColumns = [...]schema.Column{
	sourceColumn: {Name: "$version.source", Type: vector.Long},
	offsetColumn: {Name: "$version.offset", Type: vector.Long},
	epochColumn:  {Name: "$version.epoch", Type: vector.Long},
	highColumn:   {Name: "$version.high", Type: vector.Long},
	lowColumn:    {Name: "$version.low", Type: vector.Long},
}

// Fields returns what a table stores: its columns and, if it is an upsert table, the hidden ones after them.
func Fields(def *schema.Definition) []segment.Field {
	var fields []segment.Field
	for _, c := range def.Columns {
		fields = append(fields, segment.Field{Name: c.Name, Type: c.Type})
	}
	if def.Upsert == nil && !def.Dedup {
		return fields
	}
	for _, place := range def.Key {
		fields[place].Keyed = true
	}
	if def.Upsert == nil {
		return fields
	}
	for _, place := range orderOf(def).columns {
		fields[place].Keyed = true
	}
	for _, c := range versionColumns {
		fields = append(fields, segment.Field{Name: c.Name, Type: c.Type, Keyed: true})
	}
	return fields
}

// Columns fills in the hidden columns for some versions. It reuses those that it returned before, if given them.
func Columns(dst []*vector.Vector, versions []Version) []*vector.Vector {
	for len(dst) < len(versionColumns) {
		dst = append(dst, vector.New(vector.Long))
	}
	for _, v := range dst {
		v.Ints = vector.Resize(v.Ints, len(versions))
	}
	source, offset, epoch := dst[sourceColumn].Ints, dst[offsetColumn].Ints, dst[epochColumn].Ints
	high, low := dst[highColumn].Ints, dst[lowColumn].Ints
	for i := range versions {
		v := &versions[i]
		source[i] = int64(v.Origin)<<flagBits | flag(v.Delete, flagDelete) | flag(v.Event, flagEvent) | flag(v.Backfill, flagBackfill)
		offset[i] = flag(v.Origin > 0, v.Offset)
		if p := &v.Position; p.Known && !v.Backfill {
			source[i] |= flagKnown
			epoch[i], high[i], low[i] = int64(p.Epoch)<<8|int64(p.Phase), int64(p.High), int64(p.Low)
		} else { // the least position, so that a block's statistics put the row below any truncate
			epoch[i], high[i], low[i] = 0, 0, 0
		}
	}
	return dst
}

func flag(set bool, bit int64) int64 {
	if set {
		return bit
	}
	return 0
}

// sourceOf returns the part of a version that the source column holds.
func sourceOf(source int64) Version {
	return Version{
		Origin: uint16(source >> flagBits), Event: source&flagEvent != 0, Delete: source&flagDelete != 0,
		Backfill: source&flagBackfill != 0, Position: Position{Known: source&flagKnown != 0},
	}
}

// positionOf returns the known position that three hidden columns hold.
func positionOf(epoch, high, low int64) Position {
	return Position{Epoch: uint32(epoch >> 8), Phase: uint8(epoch), High: uint64(high), Low: uint64(low), Known: true}
}
