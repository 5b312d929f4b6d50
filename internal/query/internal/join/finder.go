package join

import "github.com/gamay-db/gamay/internal/vector"

// A finder looks keys up in one index, for one goroutine.
type finder struct {
	*index
	scratch scratch
	numbers []uint32

	dict    *vector.Vector // that of the last batch
	seen    int            // rows that have come with it
	entries []uint32       // the number of each entry; empty until they are worth looking up
}

// find returns the number of each row's key, or none. The caller may change them until the next call.
func (f *finder) find(keys []*vector.Vector, rows int) []uint32 {
	f.numbers = vector.Resize(f.numbers, rows)
	switch {
	case f.keys == 0:
		fill(f.numbers, none)
	case f.table == nil:
		clear(f.numbers)
	case len(keys) == 1 && keys[0].Dict != nil && f.knowsEntries(keys[0]):
		f.numbers = vector.Gather(f.numbers[:0], f.entries, keys[0].Codes)
	default:
		f.table.find(keys, f.numbers, &f.scratch)
	}
	return f.numbers
}

// knowsEntries looks up a whole dictionary, once enough rows have come with it to make that likely to pay.
func (f *finder) knowsEntries(key *vector.Vector) bool {
	const entriesPerRow = 4
	if key.Dict != f.dict {
		f.dict, f.seen, f.entries = key.Dict, 0, f.entries[:0]
	}
	if f.seen += key.Len(); len(f.entries) == 0 && f.dict.Len() <= min(mostEntries, entriesPerRow*f.seen) {
		f.entries = vector.Resize(f.entries, f.dict.Len())
		f.table.find([]*vector.Vector{f.dict}, f.entries, &f.scratch)
	}
	return len(f.entries) > 0
}

func fill(rows []uint32, row uint32) {
	for i := range rows {
		rows[i] = row
	}
}
