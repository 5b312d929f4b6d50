package upsert

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// keyedBy defines a table whose columns are all its key.
func keyedBy(types ...vector.Type) *schema.Definition {
	def := &schema.Definition{TimeColumn: -1, Upsert: &schema.Upsert{DeleteColumn: -1, OutOfOrderColumn: -1}}
	for i, t := range types {
		def.Columns, def.Key = append(def.Columns, schema.Column{Name: fmt.Sprint("k", i), Type: t}), append(def.Key, i)
	}
	return def
}

// A store is the least table that an index can work with: each write is one block.
type store struct {
	def    *schema.Definition
	index  *Index
	blocks []Stored
}

func newStore(def *schema.Definition) *store { return &store{def: def, index: NewIndex(def)} }

func (s *store) write(t testing.TB, columns []*vector.Vector, versions []Version) {
	rows := &vector.Batch{Rows: len(versions), Columns: append(columns[:len(columns):len(columns)], Columns(nil, versions)...)}
	number := uint32(len(s.blocks))
	outcome, err := s.index.Resolve(s.def, rows, versions, Place{Block: number}, Horizon{})
	if err != nil || len(outcome.Keep) != rows.Rows {
		t.Fatal(outcome, err)
	}
	s.add(rows)
	for _, c := range outcome.Changes {
		b, row := s.blocks[c.Block], uint32(c.Row)
		if c.Kind == Unmark && !b.Markers.CheckedRemove(row) || c.Kind != Unmark && !b.Hidden.CheckedAdd(row) {
			t.Fatalf("the change %v changes nothing", c)
		}
		if c.Kind == Mark {
			b.Markers.Add(row)
		}
	}
}

func (s *store) add(rows *vector.Batch) {
	builder := segment.NewBuilder(segment.NewLayout(Fields(s.def)), nil)
	builder.Append(rows)
	block := builder.View().Encode()
	s.index.Attach(uint32(len(s.blocks)), block)
	s.blocks = append(s.blocks, Stored{block, roaring.New(), roaring.New()})
}

func (s *store) find(x *Index, keys []*vector.Vector, i int) (Place, bool, bool) {
	return x.Find(s.def, keys, i, 0, func(at Place) *segment.Block { return s.blocks[at.Block].Block })
}

func TestTheIndexMatchesAMap(t *testing.T) {
	const everyBit, fewBits = math.MaxUint64, 0x01F0_0000_0000_0003 // the bits that choose two shards, and a few homes
	for _, c := range []struct {
		key  []vector.Type
		keep uint64
	}{
		{[]vector.Type{vector.Long}, everyBit},
		{[]vector.Type{vector.String}, everyBit},
		{[]vector.Type{vector.String}, fewBits},
		{[]vector.Type{vector.String}, 0xFF80_0000_0000_0000}, // two homes a shard, so that tails grow
		{[]vector.Type{vector.String, vector.String}, fewBits},
		{[]vector.Type{vector.Int, vector.Double}, fewBits},
	} {
		t.Run(fmt.Sprintf("%v %x", c.key, c.keep), func(t *testing.T) {
			r, s := rand.New(rand.NewPCG(1, c.keep)), newStore(keyedBy(c.key...))
			s.index.hasher.keep = c.keep
			type latest struct {
				keys    []*vector.Vector
				at      Place
				deleted bool
			}
			model := map[string]latest{}
			for block := range uint32(30) {
				keys, versions := vector.NewBatch(c.key).Columns, make([]Version, 1+r.IntN(600))
				for i := range versions {
					name := ""
					for _, v := range keys {
						n := r.IntN([]int{6000, 70}[len(keys)-1]) - 30
						v.AppendValue(vector.Value{Int: int64(n), Float: float64(n), Text: fmt.Sprint(n + 30)})
						name += fmt.Sprint(n, "|")
					}
					versions[i].Delete = r.IntN(5) == 0
					model[name] = latest{keys, Place{block, uint16(i)}, versions[i].Delete}
				}
				s.write(t, keys, versions)
			}
			loaded := NewIndex(s.def)
			loaded.hasher.keep = c.keep
			if err := loaded.Load(t.Context(), s.def, s.blocks); err != nil {
				t.Fatal(err)
			}
			unknown := vector.NewBatch(c.key).Columns
			for _, v := range unknown {
				v.AppendValue(vector.Value{Int: 1 << 30, Text: "unknown"})
			}
			for _, x := range []*Index{s.index, loaded} {
				if keys, _ := x.Size(); keys != len(model) {
					t.Fatalf("%d keys, want %d", keys, len(model))
				}
				for name, want := range model {
					if at, found, sure := s.find(x, want.keys, int(want.at.Row)); !sure || found == want.deleted || at != want.at {
						t.Fatalf("key %s: got %v, found %v, sure %v; want %v, deleted %v", name, at, found, sure, want.at, want.deleted)
					}
				}
				if _, found, sure := s.find(x, unknown, 0); found || !sure {
					t.Fatalf("an unknown key: found %v, sure %v", found, sure)
				}
			}
		})
	}
}

func TestFloatKeysAreEqualAsInSQL(t *testing.T) {
	s, keys := newStore(keyedBy(vector.Double)), vector.New(vector.Double)
	for _, x := range []float64{0, math.Copysign(0, -1), math.NaN(), math.Float64frombits(0xFFF8_0000_0000_0007), 1} {
		keys.AppendFloat(x)
	}
	s.write(t, []*vector.Vector{keys}, make([]Version, 5))
	if hidden := s.blocks[0].Hidden.String(); hidden != "{0,2}" {
		t.Fatalf("rows %s are hidden", hidden)
	}
}

func TestFindTakesDictionaryCodedKeys(t *testing.T) {
	for _, typ := range []vector.Type{vector.Long, vector.String} {
		s, keys := newStore(keyedBy(typ)), vector.Of(typ, vector.Value{Int: 1, Text: "a"}, vector.Value{Int: 2, Text: "b"})
		s.write(t, []*vector.Vector{keys}, make([]Version, 2))
		if at, found, _ := s.find(s.index, []*vector.Vector{vectortest.Coded(rand.New(rand.NewPCG(1, 1)), keys)}, 1); !found || at.Row != 1 {
			t.Fatalf("%s: got %v, %v", typ, at, found)
		}
	}
}

// longKeys feeds an index of LONG keys, which never reads a stored row as long as all come from one origin.
type longKeys struct {
	def      *schema.Definition
	index    *Index
	rows     vector.Batch
	versions []Version
	written  int
}

func newLongKeys() *longKeys {
	def, versions := keyedBy(vector.Long), make([]Version, 4096)
	columns := append([]*vector.Vector{{Type: vector.Long, Ints: make([]int64, len(versions))}}, Columns(nil, versions)...)
	return &longKeys{def: def, index: NewIndex(def), rows: vector.Batch{Rows: len(versions), Columns: columns}, versions: versions}
}

func (l *longKeys) write(t testing.TB, key func(n int) int) {
	for i := range l.versions {
		l.rows.Columns[0].Ints[i] = int64(key(l.written + i))
	}
	next := Place{Block: uint32(l.written / column.MaxRows), Row: uint16(l.written)}
	if _, err := l.index.Resolve(l.def, &l.rows, l.versions, next, Horizon{}); err != nil {
		t.Fatal(err)
	}
	l.written += len(l.versions)
}

func TestAKeyCostsAtMost24BytesAtAnyLargeSize(t *testing.T) {
	l := newLongKeys()
	for l.written < 600_000 {
		l.write(t, func(n int) int { return n })
		if keys, bytes := l.index.Size(); keys != l.written || keys > 100_000 && bytes > 24*int64(keys) {
			t.Fatalf("%d keys of %d take %d bytes", keys, l.written, bytes)
		}
	}
}

func BenchmarkIndexInsert(b *testing.B) {
	l := newLongKeys()
	for l.written < b.N {
		l.write(b, func(n int) int { return n })
	}
	keys, bytes := l.index.Size()
	b.ReportMetric(float64(bytes)/float64(keys), "B/key")
}

func BenchmarkIndexUpdateAmong4Million(b *testing.B) {
	const keys = 4 << 20
	l, r := newLongKeys(), rand.New(rand.NewPCG(1, 1))
	for l.written < keys {
		l.write(b, func(n int) int { return n })
	}
	b.ResetTimer()
	for l.written < keys+b.N {
		l.write(b, func(int) int { return r.IntN(keys) })
	}
}
