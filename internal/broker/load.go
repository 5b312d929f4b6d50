package broker

import (
	"context"
	"fmt"

	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/query"
)

// Memory returns the bytes that queries hold now, and the most that they may.
func (b *Broker) Memory() (used, limit int64) { return b.engine.Memory() }

// Load returns how many queries wait.
func (b *Broker) Load() query.Load { return b.engine.Load() }

var errLongStatements = fmt.Errorf("%w: other long statements hold the memory for their text; send it again later", query.ErrBusy)

// bytesPerLetter is about what the tree and the plan of a statement take for each byte of its text.
const bytesPerLetter = 64

// awaitRoomFor keeps long statements from being held as trees all at once. Those of a few lines never wait.
func (b *Broker) awaitRoomFor(ctx context.Context, text string) (*machine.Lease, error) {
	const fewLines = 4 << 10
	if len(text) <= fewLines {
		return nil, nil
	}
	// The statement's own timeout is in its tree.
	ctx, cancel := context.WithTimeoutCause(ctx, b.settings.Timeout, errLongStatements)
	defer cancel()
	return b.statements.Take(ctx, bytesPerLetter*len(text))
}
