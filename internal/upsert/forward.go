package upsert

// MaxMergedBlocks is the most blocks that one merge may write.
const MaxMergedBlocks = 1<<16 - 1

// A Destination is where a merge put a row. The zero value is nowhere.
type Destination uint32

// DestinationOf names a row of the n'th block that a merge wrote.
func DestinationOf(n, row int) Destination { return Destination(n<<16|row) + 1 }

// Split undoes DestinationOf.
func (d Destination) Split() (n int, row uint16) { return int((d - 1) >> 16), uint16(d - 1) }

// A forwarding leads from the blocks that the latest merge replaced to those that it wrote, until no entry needs it.
type forwarding struct {
	replaced []bool          // by block number
	rows     [][]Destination // by block number, then by row; nil if none was kept
	written  []uint32        // the numbers of the new blocks
	next     int             // the first shard that Repoint has not been through
}

func (f *forwarding) replaces(block uint32) bool {
	return int(block) < len(f.replaced) && f.replaced[block]
}

// apply returns where an entry's row is now, or zero if the merge left it out. f may be nil.
func (f *forwarding) apply(r ref) ref {
	if f == nil {
		return r
	}
	return f.follow(r)
}

func (f *forwarding) follow(r ref) ref {
	at := r.place()
	if !f.replaces(at.Block) {
		return r
	}
	rows := f.rows[at.Block]
	if rows == nil || rows[at.Row] == 0 {
		return 0
	}
	n, row := rows[at.Row].Split()
	return r.movedTo(Place{Block: f.written[n], Row: row})
}

// Replace tells the index of a merge, in a time that does not depend on its rows. replaced says where the rows of
// each old block went, and written has the numbers of the new blocks, which the caller attaches.
// Repoint must finish before the next Replace. An old number may be used again once it has, and no reader is left
// from before the merge.
func (x *Index) Replace(replaced map[uint32][]Destination, written []uint32) {
	f := &forwarding{replaced: make([]bool, len(x.blocks)), rows: make([][]Destination, len(x.blocks)), written: written}
	for number, rows := range replaced {
		f.replaced[number], f.rows[number], x.blocks[number] = true, rows, attached{}
		if int(number) < len(x.removed) {
			x.removed[number] = nil
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.forward = f
	x.merges++
}

// Repoint does a slice of the work that Replace left, and reports whether it was the last: it points entries at
// their rows' new places, drops those whose rows are gone, and gives back the memory that this frees.
func (x *Index) Repoint() (done bool) {
	const sliceSlots = 1 << 14
	x.mu.Lock()
	defer x.mu.Unlock()
	f := x.forward
	x.repointed = x.merges
	for slots := 0; f.next < shardCount && slots < sliceSlots; f.next++ {
		s := &x.shards[f.next]
		slots += len(s.entries)
		s.repoint(f)
		x.shards.shrink(f.next)
	}
	if f.next < shardCount {
		return false
	}
	x.moves.forget(f.replaces)
	x.forward = nil
	return true
}

func (s *shard) repoint(f *forwarding) {
	entries, before := s.entries, s.used
	for slot := range entries {
		if e := &entries[slot]; f.replaces(e.ref.place().Block) && e.ref != 0 {
			if e.ref = f.follow(e.ref); e.ref == 0 {
				*e = entry{}
				s.used--
			}
		}
	}
	if s.used == before {
		return
	}
	free := 0 // a search ends at a free slot, so entries move back into those that have opened
	for slot, e := range entries {
		if e.ref != 0 {
			to := max(s.home(e.hash), free)
			entries[slot], entries[to], free = entry{}, e, to+1
		}
	}
}
