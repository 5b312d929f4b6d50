package exec

import (
	"github.com/gamay-db/gamay/internal/query/internal/memory"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	// freeBufferBytes spares ordinary queries the accounting: they hold less than this for a goroutine.
	freeBufferBytes = 1 << 20
	// workingBytesPerRow estimates what an evaluator holds besides its result.
	workingBytesPerRow = 32
	// meteredBytes is the size from which an evaluator reports a result itself.
	meteredBytes = 128 << 10
)

// buffers accounts for the memory that one goroutine's evaluators reuse from batch to batch.
// Each holds little, but a query can have hundreds of thousands of them.
type buffers struct {
	charge, meter memory.Charge
	batch, most   int // bytes
}

func (r *Run) newBuffers() *buffers {
	charge := r.Account.Charge("computing expressions")
	return &buffers{charge: charge, meter: charge, most: freeBufferBytes}
}

// newEvaluator returns one whose large values count too, before they are made.
func (b *buffers) newEvaluator(e expr.Expr) *expr.Evaluator {
	return expr.NewEvaluator(e).Within(&b.meter)
}

// restart begins the count for another batch.
func (b *buffers) restart() { b.batch = 0 }

// add counts evaluators that work on some rows, and a result if there is one. A large one has been counted already.
func (b *buffers) add(evaluators, rows int, result *vector.Vector) error {
	bytes := evaluators * rows * workingBytesPerRow
	if result != nil {
		bytes += min(result.Size(), meteredBytes)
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
