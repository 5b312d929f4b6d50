package join

import (
	"math"
	"math/bits"

	"github.com/gamay-db/gamay/internal/vector"
)

// A bitmap may always have smallSpan bits, and beyond that sparseness bits for each row.
// At that, it takes as much memory as the emptiest hash table.
const (
	smallSpan  = 1 << 20
	sparseness = 256
)

// A bitmap is a set of integers that lie close together.
type bitmap struct {
	least int64
	span  uint64   // how many integers it has room for
	words []uint64 // the last is empty, and stands for all that lies outside
}

// newBitmap returns nil if the keys lie too far apart. Of them, rows are not skipped.
func (t *Table) newBitmap(keys []int64, skip []bool, rows int) (*bitmap, error) {
	least, most := boundsOf(keys, skip)
	if uint64(most-least) >= uint64(max(smallSpan, sparseness*rows)) {
		return nil, nil
	}
	b := &bitmap{least: least, span: uint64(most-least) + 1}
	if err := t.hold(int(b.span / 8)); err != nil {
		return nil, err
	}
	b.words = make([]uint64, (b.span+63)/64+1)
	for row, key := range keys {
		if at := uint64(key - least); skip == nil || !skip[row] {
			b.words[at/64] |= 1 << (at % 64)
		}
	}
	return b, nil
}

func boundsOf(keys []int64, skip []bool) (least, most int64) {
	least, most = math.MaxInt64, math.MinInt64
	for row, key := range keys {
		if skip == nil || !skip[row] {
			least, most = min(least, key), max(most, key)
		}
	}
	return least, most
}

// A denseTable numbers the integers of a bitmap in rising order.
type denseTable struct {
	*bitmap
	before []uint32 // how many bits are set before each word; nil if the keys leave no gap
}

// newDenseTable also returns how many keys are distinct. The table is nil if they lie too far apart.
func (t *Table) newDenseTable(keys []int64, skip []bool, rows int) (keyTable, int, error) {
	b, err := t.newBitmap(keys, skip, rows)
	if b == nil {
		return nil, 0, err
	}
	d, count := &denseTable{bitmap: b, before: make([]uint32, len(b.words))}, 0
	for w, word := range b.words {
		d.before[w] = uint32(count)
		count += bits.OnesCount64(word)
	}
	if uint64(count) == b.span {
		d.before = nil
	}
	return d, count, t.hold(4 * len(d.before))
}

func (d *denseTable) find(keys []*vector.Vector, numbers []uint32, s *scratch) {
	key := keys[0].Flat(&s.flat)
	d.findInts(s.intsOf(key), numbers)
	dropNulls(numbers, key.Nulls)
}

// findInts has no branch that depends on a key.
func (d *denseTable) findInts(keys []int64, numbers []uint32) {
	least, span, numbers := d.least, d.span, numbers[:len(keys)]
	if d.before == nil {
		for i, key := range keys {
			at := uint64(key - least)
			numbers[i] = uint32(at) | -uint32(bit(at >= span))
		}
		return
	}
	words, before := d.words, d.before[:len(d.words)]
	for i, key := range keys {
		at := uint64(key - least)
		at ^= (at ^ span) & -bit(at >= span)
		upTo := words[at/64] << (63 - at%64) // the key's bit is the highest, and those before it follow
		numbers[i] = (before[at/64]+uint32(bits.OnesCount64(upTo)))&uint32(int64(upTo)>>63) - 1
	}
}
