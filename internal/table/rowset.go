package table

import "github.com/RoaringBitmap/roaring"

// A rowSet is rows of one block, as a bitmap that never changes and the changes since. Apply only appends to
// a list; the bitmap is copied once for all that a commit changed, and worked on while it is in the cache.
type rowSet struct {
	frozen         *roaring.Bitmap // nil when empty
	added, removed []uint32
}

func (s *rowSet) add(row uint16) { s.added = append(s.added, uint32(row)) }

// remove takes out a row, which is never added again.
func (s *rowSet) remove(row uint16) { s.removed = append(s.removed, uint32(row)) }

func (s *rowSet) addAll(rows *roaring.Bitmap) {
	if s.freeze() == nil {
		s.frozen = rows
	} else {
		s.frozen = roaring.Or(s.frozen, rows)
	}
}

func (s *rowSet) removeAll(rows *roaring.Bitmap) { s.frozen = difference(s.freeze(), rows) }

// difference returns the rows of a that b lacks. In all three, nil is the empty set.
func difference(a, b *roaring.Bitmap) *roaring.Bitmap {
	if a == nil || b == nil {
		return a
	}
	if rest := roaring.AndNot(a, b); !rest.IsEmpty() {
		return rest
	}
	return nil
}

func count(rows *roaring.Bitmap) int {
	if rows == nil {
		return 0
	}
	return int(rows.GetCardinality())
}

// freeze returns the set as a bitmap that any goroutine may keep and read, or nil if it is empty.
func (s *rowSet) freeze() *roaring.Bitmap {
	if len(s.added)+len(s.removed) == 0 {
		return s.frozen
	}
	next := roaring.New()
	if s.frozen != nil {
		next = s.frozen.Clone()
	}
	next.AddMany(s.added)
	for _, row := range s.removed {
		next.Remove(row)
	}
	if next.IsEmpty() {
		next = nil
	}
	*s = rowSet{frozen: next, added: emptied(s.added)}
	return next
}

// emptied keeps a short list's memory for the next commit, and lets a long one's go.
func emptied(rows []uint32) []uint32 {
	const worthKeeping = 256
	if cap(rows) > worthKeeping {
		return nil
	}
	return rows[:0]
}
