package table

import (
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/segment"
)

const largestBlock = 64 << 20

// limits bound a table's memory and its work at start. Only tests use others than the defaults.
type limits struct {
	blockRows      int
	blockBytes     int // before encoding
	pendingBytes   int // of the frame that waits for the committer; Apply blocks above it
	unsealedBytes  int // of closed segments behind the one being written; Apply blocks above it
	unsealedCount  int // of closed segments; likewise
	logBytes       int // a log may grow to this before its size alone causes a checkpoint
	logBytesAtExit int // Close checkpoints a longer log, to spare the next start its replay
	loadAtOnce     int // Open itself loads the key index of up to so many rows
	encodeAtOnce   int // a block of more rows is encoded beside ingest
	merge          mergeLimits
	heap           *heap
}

var defaultLimits = limits{
	blockRows: column.MaxRows, blockBytes: machine.Block.UpTo(largestBlock),
	pendingBytes: machine.Block.UpTo(32 << 20), unsealedBytes: 256 << 20, unsealedCount: 256,
	logBytes: 256 << 20, logBytesAtExit: 16 << 20,
	loadAtOnce: column.MaxRows, encodeAtOnce: 4096, merge: defaultMergeLimits, heap: processHeap,
}

// blockBytesFor returns the size at which a block ends. Each column of each block takes about a kilobyte of the heap for
// good, so where blocks are small for lack of memory, those of wide tables get more.
func (l *limits) blockBytesFor(layout *segment.Layout) int {
	const fewColumns = 128
	return max(l.blockBytes, machine.Merge.UpTo(min(len(layout.Fields())/fewColumns*l.blockBytes, largestBlock)))
}
