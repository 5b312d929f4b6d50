package table

import (
	"sync"

	"github.com/RoaringBitmap/roaring"
)

// A rowSet is rows of one block, as an edition that never changes and the changes since. Apply only appends to
// a list; the bitmap is copied once for all that a commit changed, and worked on while it is in the cache.
type rowSet struct {
	base           *edition // nil when empty
	added, removed []uint32
}

// An edition is a rowSet at one moment. Its bitmap is made on first use, which the committer leaves until it has
// given up the table's lock: random updates touch every block, so that work grows with the table.
type edition struct {
	once    sync.Once
	recipe  rowSet
	content *roaring.Bitmap
}

// setOf keeps a bitmap, or nil for the empty set.
func setOf(rows *roaring.Bitmap) rowSet {
	if rows == nil {
		return rowSet{}
	}
	return rowSet{base: &edition{content: rows}}
}

func (s *rowSet) add(row uint16) {
	const usual = 32
	if s.added == nil {
		s.added = make([]uint32, 0, usual)
	}
	s.added = append(s.added, uint32(row))
}

// remove takes out a row, which is never added again.
func (s *rowSet) remove(row uint16) { s.removed = append(s.removed, uint32(row)) }

func (s *rowSet) addAll(rows *roaring.Bitmap) {
	if old := s.freeze(); old != nil {
		rows = roaring.Or(old, rows)
	}
	*s = setOf(rows)
}

func (s *rowSet) removeAll(rows *roaring.Bitmap) { *s = setOf(difference(s.freeze(), rows)) }

// edition returns the set as it is now, for any goroutine to read later.
func (s *rowSet) edition() *edition {
	if len(s.added)+len(s.removed) > 0 {
		*s = rowSet{base: &edition{recipe: *s}}
	}
	return s.base
}

// freeze returns the set as a bitmap that any goroutine may keep and read, or nil if it is empty.
func (s *rowSet) freeze() *roaring.Bitmap { return s.edition().rows() }

// rows returns nil for the empty set, which a nil edition is too.
func (e *edition) rows() *roaring.Bitmap {
	if e == nil {
		return nil
	}
	e.once.Do(e.make)
	return e.content
}

func (e *edition) make() {
	if len(e.recipe.added)+len(e.recipe.removed) == 0 {
		return
	}
	next := roaring.New()
	if old := e.recipe.base.rows(); old != nil {
		next = old.Clone()
	}
	next.AddMany(e.recipe.added)
	for _, row := range e.recipe.removed {
		next.Remove(row)
	}
	if e.recipe = (rowSet{}); !next.IsEmpty() {
		e.content = next
	}
}

// firstRows returns the rows from 0 up to n.
func firstRows(n int) *roaring.Bitmap {
	rows := roaring.New()
	rows.AddRange(0, uint64(n))
	return rows
}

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
