package pipeline

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A partition is where one sequence of messages stands: a Kafka partition, or a push.
type partition struct {
	table.Cursor
	memory
	moved bool // in the batch that is being built

	hold     *hold
	dropping bool  // what is in flight was read before a hold, and will be read again
	excused  int64 // the offset that a hold has given up at, or -1
	atEnd    int64 // when it last had no more to read
}

// A memory is what a partition's next messages owe to earlier ones. It is stored as the cursor's State.
type memory struct {
	deleted    uint64 // a hash of the latest delete's record key, while its tombstone may still come
	top        peak
	sender     uint64 // of the change at the top
	resnapshot uint64 // the LSN of the latest repeated snapshot, if that had no commit position
	keysChange bool   // the partition has had a key change

	// doubted is the first key change that had to go without its other half, which a replay may yet bring.
	doubted upsert.Position
	// leaving has the keys that were changed to others whose create has not been seen, by a hash of their columns.
	leaving map[uint64]upsert.Position

	keys keyMemory // only in a table of several shards
}

// A peak is the greatest position among some changes, and the latest time at which any of them was made.
type peak struct {
	upsert.Position
	changedAt int64
}

func (p *peak) raise(to upsert.Position, changedAt int64) {
	if p.changedAt = max(p.changedAt, changedAt); to.Known && !isBelow(to, p.Position) {
		p.Position = to
	}
}

func isBelow(p, q upsert.Position) bool { return p.Known && q.Known && p.Compare(q) < 0 }

func newPartition(c table.Cursor) *partition {
	p := &partition{Cursor: c, excused: -1}
	state := c.State
	number := func() uint64 {
		n, size := binary.Uvarint(state)
		state = state[max(size, 0):]
		return n
	}
	position := func() upsert.Position {
		if at := (upsert.Position{Epoch: c.Last.Epoch, Phase: 1, High: number(), Low: number(), Known: true}); at.High|at.Low != 0 {
			return at
		}
		return upsert.Position{}
	}
	p.memory = memory{
		deleted: number(), top: peak{position(), int64(number())}, resnapshot: number(), keysChange: number() != 0,
		doubted: position(), leaving: map[uint64]upsert.Position{},
	}
	for n := number(); n > 0 && len(state) > 0; n-- {
		key := number()
		p.leaving[key] = position()
	}
	p.sender = number()
	p.keys, p.State = keyMemory{shape: number(), hashed: number(), foreign: number() != 0}, nil
	return p
}

// cursor lends its State until the next call.
func (p *partition) cursor() table.Cursor {
	p.State = p.State[:0]
	write := func(numbers ...uint64) {
		for _, n := range numbers {
			p.State = binary.AppendUvarint(p.State, n)
		}
	}
	write(p.deleted, p.top.High, p.top.Low, uint64(p.top.changedAt), p.resnapshot, bit(p.keysChange), p.doubted.High, p.doubted.Low, uint64(len(p.leaving)))
	for _, key := range slices.Sorted(maps.Keys(p.leaving)) {
		write(key, p.leaving[key].High, p.leaving[key].Low)
	}
	if write(p.sender); p.keys.shape != 0 {
		write(p.keys.shape, p.keys.hashed, bit(p.keys.foreign))
	}
	return p.Cursor
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// isSpent reports whether a message is the tombstone of the delete before it. That delete has done all that there
// was to do, or was dropped and takes its tombstone with it.
func (p *partition) isSpent(m *decode.Message, o *decode.Outcome) bool {
	return o.Kind == debezium.Tombstone && p.deleted != 0 && p.deleted == xxh3.Hash(m.Key)
}

func (p *partition) rememberDelete(m *decode.Message, o *decode.Outcome) {
	switch {
	case o.Kind == debezium.Delete && o.Deletes() && o.Err == nil:
		p.deleted = xxh3.Hash(m.Key)
	case p.deleted != 0 && p.deleted == xxh3.Hash(m.Key):
		p.deleted = 0
	}
}
