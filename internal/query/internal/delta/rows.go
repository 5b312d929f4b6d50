package delta

import (
	"bytes"

	"github.com/gamay-db/gamay/internal/vector"
)

// A rowKeeper ends a circuit that has no aggregate. It gives each copy of a row a handle in the output, and finds one
// again by the row's hash, confirmed against the output's columns. So the rows are not held twice.
type rowKeeper struct {
	circuit *Circuit
	first   map[uint32]uint32 // the latest handle of each hash
	next    []uint32          // by handle: the one before it of the same hash, or 0
	free    []uint32

	copies        vector.Picker
	rows, handles []uint32
	wanted, other []byte
	stored        *vector.Batch
}

func newRowKeeper(c *Circuit) *rowKeeper {
	return &rowKeeper{circuit: c, first: map[uint32]uint32{}, next: make([]uint32, 1), stored: c.output.newBatch()}
}

func (k *rowKeeper) change(in changes) error {
	for row, weight := range in.weights {
		if weight < 0 {
			continue
		}
		for hash := k.encode(in, row); weight > 0; weight-- {
			if k.rows, k.handles = append(k.rows, uint32(row)), append(k.handles, k.newHandle(hash)); len(k.rows) == vector.BatchRows {
				if err := k.put(in); err != nil {
					return err
				}
			}
		}
	}
	if err := k.put(in); err != nil {
		return err
	}
	for row, weight := range in.weights {
		if weight > 0 {
			continue
		}
		for hash := k.encode(in, row); weight < 0; weight++ {
			if err := k.drop(hash); err != nil {
				return err
			}
		}
	}
	return nil
}

// encode makes a row the wanted one, and returns its hash.
func (k *rowKeeper) encode(in changes, row int) uint32 {
	k.wanted = identical.appendRow(k.wanted[:0], in.Columns, row)
	return hashOf(k.wanted)
}

func (k *rowKeeper) newHandle(hash uint32) (handle uint32) {
	if last := len(k.free) - 1; last >= 0 {
		handle, k.free = k.free[last], k.free[:last]
	} else {
		handle, k.next = uint32(len(k.next)), append(k.next, 0)
	}
	k.next[handle], k.first[hash] = k.first[hash], handle
	return handle
}

func (k *rowKeeper) put(in changes) error {
	if len(k.rows) == 0 {
		return nil
	}
	k.circuit.output.put(k.handles, k.copies.Take(in.Batch, k.rows))
	k.rows, k.handles = k.rows[:0], k.handles[:0]
	return k.circuit.pace()
}

// drop takes out one copy of the wanted row.
func (k *rowKeeper) drop(hash uint32) error {
	for before, handle := uint32(0), k.first[hash]; handle != 0; before, handle = handle, k.next[handle] {
		k.stored.Reset()
		if err := k.circuit.output.read(k.stored, handle); err != nil {
			return err
		}
		if k.other = identical.appendRow(k.other[:0], k.stored.Columns, 0); !bytes.Equal(k.other, k.wanted) {
			continue
		}
		switch next := k.next[handle]; {
		case before != 0:
			k.next[before] = next
		case next != 0:
			k.first[hash] = next
		default:
			delete(k.first, hash)
		}
		k.circuit.output.drop(handle)
		k.free = append(k.free, handle)
		return nil
	}
	panic("delta: a row went that had not come")
}

func (k *rowKeeper) Size() int { return 16*len(k.first) + 4*(cap(k.next)+cap(k.free)) }
