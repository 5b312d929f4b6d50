package upsert

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// mergeFirst replaces the first block by a new one with some of its current rows, in any order.
func (s *store) mergeFirst(r *rand.Rand, keys *vector.Vector) (kept map[string]Place) {
	number, to, merged := uint32(len(s.blocks)), make([]Destination, keys.Len()), vector.New(keys.Type)
	kept = map[string]Place{}
	for _, row := range r.Perm(keys.Len())[:keys.Len()/3] {
		to[row], kept[keys.Value(row).String()] = DestinationOf(0, merged.Len()), Place{number, uint16(merged.Len())}
		merged.AppendRow(keys, row)
	}
	s.index.Replace(map[uint32][]Destination{0: to}, []uint32{number})
	s.add(&vector.Batch{Rows: merged.Len(), Columns: append([]*vector.Vector{merged}, Columns(nil, make([]Version, merged.Len()))...)})
	return kept
}

func TestKeysAreFoundAndWrittenAtEveryStageOfAMerge(t *testing.T) {
	for _, c := range []struct {
		key  vector.Type
		keep uint64
		keys int
	}{{vector.Long, math.MaxUint64, 40_000}, {vector.String, 0x01F0_0000_0000_0003, 900}, {vector.String, 0xFF80_0000_0000_0000, 9000}} {
		t.Run(fmt.Sprintf("%v %x", c.key, c.keep), func(t *testing.T) {
			r, s, keys := rand.New(rand.NewPCG(2, c.keep)), newStore(keyedBy(c.key)), vector.New(c.key)
			s.index.hasher.keep = c.keep
			for n := range c.keys {
				keys.AppendValue(vector.Value{Int: int64(n), Text: fmt.Sprint(n)})
			}
			s.write(t, []*vector.Vector{keys}, make([]Version, c.keys))
			model := s.mergeFirst(r, keys)
			for done := false; ; done = s.index.Repoint() {
				from := r.IntN(c.keys - 50)
				for i := range 50 {
					model[keys.Value(from+i).String()] = Place{uint32(len(s.blocks)), uint16(i)}
				}
				s.write(t, []*vector.Vector{keys.Slice(from, from+50).Clone()}, make([]Version, 50))
				for i := range c.keys {
					want, exists := model[keys.Value(i).String()]
					at, found, sure := s.index.Find(s.def, []*vector.Vector{keys}, i, 1, func(at Place) *segment.Block { return s.blocks[at.Block].Block })
					if !sure || found != exists || at != want {
						t.Fatalf("key %d: got %v, found %v, sure %v; want %v, %v", i, at, found, sure, want, exists)
					}
					at, found, sure = s.index.Find(s.def, []*vector.Vector{keys}, i, 0, func(at Place) *segment.Block {
						return map[uint32]*segment.Block{0: s.blocks[0].Block}[at.Block]
					})
					if sure && (!found || at != Place{0, uint16(i)}) {
						t.Fatalf("key %d, for a reader from before: got %v, found %v", i, at, found)
					}
				}
				if done {
					break
				}
			}
			if keys, _ := s.index.Size(); keys != len(model) {
				t.Fatalf("%d keys, want %d", keys, len(model))
			}
		})
	}
}

func TestAKeyStillCostsAtMost24BytesAfterOthersHaveGone(t *testing.T) {
	l := newLongKeys()
	for l.written < 6*column.MaxRows {
		l.write(t, func(n int) int { return n })
	}
	l.index.Attach(5, nil)
	for gone := range uint32(4) {
		l.index.Replace(map[uint32][]Destination{gone: nil}, nil)
		for done := false; !done; {
			done = l.index.Repoint()
		}
		if keys, bytes := l.index.Size(); keys != int(5-gone)*column.MaxRows || bytes > 24*int64(keys) {
			t.Fatalf("%d keys take %d bytes", keys, bytes)
		}
	}
}

func TestAUUIDKeyCostsAtMost24Bytes(t *testing.T) {
	s := newStore(keyedBy(vector.UUID))
	for n := 0; n < 250_000; {
		keys := vector.New(vector.UUID)
		for range 8192 {
			keys.AppendText(fmt.Sprintf("%016d", n))
			n++
		}
		s.write(t, []*vector.Vector{keys}, make([]Version, keys.Len()))
		if keys, bytes := s.index.Size(); keys != n || keys > 100_000 && bytes > 24*int64(keys) {
			t.Fatalf("%d keys of %d take %d bytes", keys, n, bytes)
		}
	}
}
