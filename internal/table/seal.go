package table

import (
	"context"

	"github.com/gamay-db/gamay/internal/turn"
)

// Seal closes the consuming segment, if there is one, and returns once every closed segment is in its file. If the disk
// has no room for that it says so, and they are written once it has.
func (t *Table) Seal(ctx context.Context) error {
	var closed int
	err := t.whileWritable(ctx, func() error {
		t.endSegmentEarly()
		closed = t.state.closed + t.state.mergedAway
		return nil
	})
	if err != nil {
		return err
	}
	turn.Nudge(t.wake)
	return t.awaitUnlessStuck(ctx, func() bool {
		turn.Nudge(t.hurry)
		return t.shelf.latest().sealed >= closed
	})
}

// endSegmentEarly closes a segment that is not full. The table may be quiet, so it keeps no memory for the next.
func (t *Table) endSegmentEarly() {
	t.endSegment()
	t.state.model = nil
}
