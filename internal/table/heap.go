package table

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/turn"
)

// A heap bounds the rows that some tables hold in memory together, whatever their own thresholds add up to.
//
// Once their consuming segments are over it, each that is at least of the average size is sealed early. Once it is over
// by half, with what waits to be logged and sealed, a table takes no more rows until its own part of that is written.
// Then it takes one batch on the overdraft, for which tables wait their turn: a batch each would grow with their number.
type heap struct {
	limit              int64
	consuming, writing atomic.Int64 // bytes
	holders            atomic.Int64 // tables that have a consuming segment
	overdraft          *machine.Budget

	tables sync.Map // of *Table
}

// processHeap is that of all tables but some in tests.
var processHeap = newHeap(machine.Consuming.Bytes())

func newHeap(limit int64) *heap {
	return &heap{limit: limit, overdraft: machine.NewBudget(limit/2, machine.LeaseTerm)}
}

// A holding is what a table has told its heap. It is under the table's lock.
type holding struct{ consuming, writing int64 }

// tellHeap reports what the table holds now.
func (t *Table) tellHeap() {
	// An open block has room to grow, which counts as much again.
	inBlock, inSegment := t.state.consumed()
	now := holding{consuming: int64(inSegment.bytes + inBlock.bytes), writing: int64(len(t.pending.data) - frameHeaderSize)}
	if t.state.model != nil && !t.limits.heap.keepsBuffers(t.limits.blockBytesFor(t.layout)) {
		t.state.model = nil
	}
	for _, p := range t.state.parts[t.state.sealed:t.state.closed] {
		now.writing += int64(p.bytes)
	}
	t.limits.heap.change(t, now)
}

// leaveHeap is for a table that can give nothing back any more.
func (t *Table) leaveHeap() { t.limits.heap.change(t, holding{}) }

func (h *heap) change(t *Table, now holding) {
	before := t.holding
	if t.holding = now; now.writing == 0 {
		t.overdrawn.End()
		t.overdrawn = nil
	}
	h.writing.Add(now.writing - before.writing)
	switch {
	case before.consuming == 0 && now.consuming > 0:
		h.holders.Add(1)
		h.tables.Store(t, nil)
	case before.consuming > 0 && now.consuming == 0:
		h.holders.Add(-1)
		h.tables.Delete(t)
	}
	growth := now.consuming - before.consuming
	if total := h.consuming.Add(growth); total > h.limit && total-growth <= h.limit {
		for other := range h.tables.Range { // the largest may be quiet
			turn.Nudge(other.(*Table).wake)
		}
	}
}

// mustYield reports whether the heap needs a table's consuming segment sealed.
func (h *heap) mustYield(own holding) bool {
	return h.consuming.Load() > h.limit && own.consuming*h.holders.Load() >= h.limit
}

// yieldToHeap closes the consuming segment if so.
func (c *committer) yieldToHeap() {
	if c.tellHeap(); c.limits.heap.mustYield(c.holding) {
		c.endSegmentEarly()
	}
}

// hasHeapRoom reports whether the table may take more rows now. If not, its committer is going to make progress.
func (t *Table) hasHeapRoom() bool {
	t.tellHeap()
	h := t.limits.heap
	if h.mustYield(t.holding) {
		turn.Nudge(t.wake)
		return false
	}
	return t.holding.writing == 0 || !h.isFull()
}

func (h *heap) isFull() bool { return h.consuming.Load()+h.writing.Load() > h.limit+h.limit/2 }

// awaitOverdraft waits, without the table's lock, for a full heap to spare the memory for rows of so many bytes.
// It gives up when the context ends or the table closes, which the caller finds out when it takes the lock.
func (t *Table) awaitOverdraft(ctx context.Context, bytes int) *machine.Lease {
	const copies = 4 // in the open block, in the log's frame, while they are encoded, and encoded
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	lease, _ := t.limits.heap.overdraft.Take(ctx, copies*bytes)
	return lease
}

// unlockAfterAdding tells the heap of the rows that were added, and keeps their overdraft until the committer has
// taken them and has sealed what it closed for them.
func (t *Table) unlockAfterAdding(overdraft *machine.Lease) {
	defer t.mu.Unlock()
	if t.Err() != nil { // the state may hold half a batch
		overdraft.End()
		t.leaveHeap()
		return
	}
	if overdraft != nil {
		t.overdrawn.End()
		t.overdrawn = overdraft
	}
	t.tellHeap()
}

// keepsBuffers reports whether the heap can spare a table so many bytes that only save it allocating them again.
func (h *heap) keepsBuffers(bytes int) bool {
	return int64(bytes)*max(h.holders.Load(), 1) <= h.limit/2
}
