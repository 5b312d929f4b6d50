package upsert

import "cmp"

// A Version says where a row came from, which is what orders the rows of one key.
type Version struct {
	Origin   uint16 // 0 for a push, else 1 + the Kafka partition
	Offset   int64
	Position Position
	Event    bool // a Debezium event or tombstone
	Delete   bool
	// Tombstone marks a delete that is a message without a value. After its key's delete it changes nothing.
	Tombstone bool
	// Backfill marks a row of a bulk load. It loses to every other version of its key, and to any truncate,
	// whichever arrives first.
	Backfill bool
	// Recent marks a backfilled row that was current more lately than any delete that the table has forgotten.
	Recent bool
	// Unfloored marks a row of a repeated snapshot, which no earlier truncate drops.
	Unfloored bool
}

// A Position is a place in the source database's log.
type Position struct {
	Epoch     uint32 // rises when places stop being comparable with earlier ones
	Phase     uint8  // 0 in the initial snapshot, 1 for all else
	High, Low uint64
	Known     bool
}

// Compare orders two known positions.
func (p Position) Compare(q Position) int {
	switch { // not cmp.Or, which would make all four comparisons for every message
	case p.Epoch != q.Epoch:
		return cmp.Compare(p.Epoch, q.Epoch)
	case p.Phase != q.Phase:
		return cmp.Compare(p.Phase, q.Phase)
	case p.High != q.High:
		return cmp.Compare(p.High, q.High)
	}
	return cmp.Compare(p.Low, q.Low)
}
