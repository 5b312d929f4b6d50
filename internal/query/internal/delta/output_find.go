package delta

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// A keyIndex has the hash of the key of each row of a block. Each block has its own, which never changes, so a lookup
// needs no lock and suits any snapshot. A closed block's becomes a hash table when it is first asked.
type keyIndex struct {
	hashes []uint32
	closed bool

	once  sync.Once
	slots []uint32 // a row plus one, or 0
}

// rows lists those that have a hash.
func (x *keyIndex) rows(hash uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		if !x.closed {
			for row := 0; ; row++ {
				skipped := slices.Index(x.hashes[row:], hash)
				if row += skipped; skipped < 0 || !yield(row) {
					return
				}
			}
		}
		x.once.Do(x.build)
		wrap := uint32(len(x.slots) - 1)
		for at := hash & wrap; x.slots[at] != 0; at = (at + 1) & wrap {
			if row := int(x.slots[at] - 1); x.hashes[row] == hash && !yield(row) {
				return
			}
		}
	}
}

func (x *keyIndex) build() {
	x.slots = make([]uint32, 2<<bits.Len(uint(len(x.hashes)-1)))
	wrap := uint32(len(x.slots) - 1)
	for row, hash := range x.hashes {
		at := hash & wrap
		for x.slots[at] != 0 {
			at = (at + 1) & wrap
		}
		x.slots[at] = uint32(row + 1)
	}
}

// A finder looks keys up in one snapshot of the answer, for any number of goroutines.
type finder struct {
	columns []*schema.Column // of the key
	blocks  []table.BlockView
	indexes []*keyIndex
}

func (f *finder) find(keys []*vector.Vector, i int) (at table.Place, found, sure bool) {
	wanted := equal.appendRow(nil, keys, i)
	hash := hashOf(wanted)
	for n, index := range f.indexes {
		b := &f.blocks[n]
		for row := range index.rows(hash) {
			if b.Hidden != nil && b.Hidden.ContainsInt(row) {
				continue
			}
			if stored, err := f.keyAt(b, row); err != nil {
				return at, false, false // the scan will say why
			} else if bytes.Equal(stored, wanted) {
				return table.Place{Block: n, Row: row}, true, true
			}
		}
	}
	return at, false, true
}

func (f *finder) keyAt(b *table.BlockView, row int) (key []byte, err error) {
	var reader column.Reader
	for _, c := range f.columns {
		chunk, err := b.Column(c)
		if err != nil {
			return nil, err
		}
		value, err := reader.Read(chunk, column.Run(row, row+1))
		if err != nil {
			return nil, err
		}
		key = equal.appendValue(key, value, 0)
	}
	return key, nil
}
