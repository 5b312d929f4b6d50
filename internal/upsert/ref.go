package upsert

// MaxBlocks bounds the block numbers. A ref has room for more, but lists by block number are as long as the highest,
// and a file must not be able to ask for gigabytes of them.
const MaxBlocks = 1 << 22

// A Place is a row of a table. A block's number says nothing of its age, and is used again after a merge.
type Place struct {
	Block uint32
	Row   uint16
}

// A ref is all that the index knows of a key's latest version. From the lowest bit up: 16 of row, 29 of block,
// 16 of origin, and three flags. Zero is a free slot.
type ref uint64

const (
	blockShift  = 16
	originShift = 45
	usedShift   = 63

	refStreamDelete ref = 1 << 61 // a Debezium delete or tombstone
	refMarker       ref = 1 << 62 // any delete: the key has no live row
	refUsed         ref = 1 << usedShift
)

func newRef(at Place, v *Version, marker bool) ref {
	r := refUsed | ref(v.Origin)<<originShift | ref(at.Block)<<blockShift | ref(at.Row)
	if marker {
		r |= refMarker
	}
	if v.Event && v.Delete {
		r |= refStreamDelete
	}
	return r
}

func (r ref) movedTo(at Place) ref {
	return r>>originShift<<originShift | ref(at.Block)<<blockShift | ref(at.Row)
}

func (r ref) place() Place         { return Place{Block: uint32(r>>blockShift) % MaxBlocks, Row: uint16(r)} }
func (r ref) origin() uint16       { return uint16(r >> originShift) }
func (r ref) isMarker() bool       { return r&refMarker != 0 }
func (r ref) isStreamDelete() bool { return r&refStreamDelete != 0 }
