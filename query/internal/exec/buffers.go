package exec

import (
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/query/internal/memory"
)

const (
	// freeBufferBytes spares ordinary queries the accounting: they hold less than this for a goroutine.
	freeBufferBytes = 1 << 20
	// workingBytesPerRow estimates what an evaluator holds besides its result.
	workingBytesPerRow = 32
)

// buffers accounts for the memory that one goroutine's evaluators reuse from batch to batch.
// Each holds little, but a query can have hundreds of thousands of them.
type buffers struct {
	charge      memory.Charge
	batch, most int // bytes
}

func (r *Run) newBuffers() *buffers {
	return &buffers{charge: r.Account.Charge("computing expressions"), most: freeBufferBytes}
}

// restart begins the count for another batch.
func (b *buffers) restart() { b.batch = 0 }

// add counts evaluators that work on some rows, and a result if there is one.
func (b *buffers) add(evaluators, rows int, result *vector.Vector) error {
	bytes := evaluators * rows * workingBytesPerRow
	if result != nil {
		bytes += result.Size()
	}
	return b.addBytes(bytes)
}

func (b *buffers) addBytes(bytes int) error {
	if b.batch += bytes; b.batch <= b.most {
		return nil
	}
	b.most = b.batch
	return b.charge.Set(b.most - freeBufferBytes)
}
