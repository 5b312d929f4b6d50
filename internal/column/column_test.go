package column

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

// eachChunk calls check with random vectors, each beside a chunk of it in every effort and wrapped.
func eachChunk(t *testing.T, types []vector.Type, check func(r *rand.Rand, v *vector.Vector, c *Chunk)) map[encoding]bool {
	seen := map[encoding]bool{}
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		for _, typ := range types {
			rows := vectortest.Pick(r, 0, 1, 2, 63, 64, 130, 700)
			v := vectortest.Random(r, typ, rows+3).Slice(3, rows+3)
			if seed%3 == 0 {
				v = cmp.Or(shaped(r, typ), v)
			}
			check(r, v, Wrap(v))
			for _, effort := range []Effort{Quick, Keyed, Compact, Thorough} {
				data := Encode(nil, v, effort)
				c, err := Open(data)
				if err != nil || len(data)%8 != 0 {
					t.Fatalf("seed %d, %s: %d bytes, %v", seed, typ, len(data), err)
				}
				seen[encoding(data[1])] = true
				check(r, v, c)
			}
		}
	}
	return seen
}

func randomMask(r *rand.Rand, rows int) Mask {
	mask, share := NewMask(nil, rows), vectortest.Pick(r, 0.02, 0.5, 0.95, 1)
	clear(mask)
	for row := range rows {
		if r.Float64() < share {
			mask.Add(row)
		}
	}
	return mask
}

func TestReadsGiveBackWhatWasEncoded(t *testing.T) {
	var reader Reader
	seen := eachChunk(t, vectortest.Types, func(r *rand.Rand, v *vector.Vector, c *Chunk) {
		want, from := vectortest.Texts(v), r.IntN(v.Len()+1)
		for _, rows := range []Rows{Run(0, v.Len()), Run(from, v.Len()), Pick(randomMask(r, v.Len()).Picks(nil, 0)),
			randomMask(r, v.Len()-from&^63).Rows(new([]uint32), from&^63)} {
			got, err := reader.Read(c, rows)
			if err != nil || got.Len() != rows.Len() {
				t.Fatalf("%s: read %d of %d rows: %v", v.Type, got.Len(), rows.Len(), err)
			}
			for i, text := range vectortest.Texts(got) {
				if row := rows.At(i); text != want[row] || c.IsNull(row) != v.IsNull(row) {
					t.Fatalf("%s row %d: got %s, want %s", v.Type, row, text, want[row])
				}
			}
		}
		for row := range v.Len() {
			class := v.Type.Class()
			if !v.IsNull(row) && (class == vector.IntClass && c.Int(row) != v.Ints[row] ||
				class == vector.FloatClass && math.Float64bits(c.Float(row)) != math.Float64bits(v.Floats[row]) ||
				class == vector.TextClass && c.pages == nil && c.symbols == nil && string(c.Bytes(row)) != v.Text(row)) {
				t.Fatalf("%s row %d differs when read alone", v.Type, row)
			}
		}
	})
	if len(seen) != len(bufferCounts) {
		t.Errorf("only encodings %v were tried", seen)
	}
}

func TestFiltersAgreeWithAPlainLoop(t *testing.T) {
	types := []vector.Type{vector.Int, vector.Long, vector.Timestamp, vector.Float, vector.Double, vector.String}
	eachChunk(t, types, func(r *rand.Rand, v *vector.Vector, c *Chunk) {
		if v.Len() == 0 {
			return
		}
		before := randomMask(r, v.Len())
		mask, a, b := slices.Clone(before), r.IntN(v.Len()), r.IntN(v.Len())
		var wanted func(row int) bool
		switch {
		case c.dict != nil:
			accepted := make([]bool, c.dict.Len())
			for i := range accepted {
				accepted[i] = r.IntN(2) == 0
			}
			c.KeepEntries(mask, accepted)
			wanted = func(row int) bool { return accepted[c.code(row)] }
		case c.ints != nil && a%4 == 1:
			least, members := v.Ints[b]-r.Int64N(100), append(randomMask(r, 5000), 0)
			c.KeepMembers(mask, least, members)
			wanted = func(row int) bool {
				return !v.IsNull(row) && uint64(v.Ints[row]-least) < 5000 && members.Has(int(v.Ints[row]-least))
			}
		case c.ints != nil && a%4 != 0:
			least := vectortest.Pick(r, v.Ints[a], v.Ints[a]+1, v.Ints[a]+1<<33, math.MinInt64)
			most := vectortest.Pick(r, v.Ints[b], v.Ints[b]-1, v.Ints[b]+300, math.MaxInt64)
			c.KeepInts(mask, least, most)
			wanted = func(row int) bool { return !v.IsNull(row) && v.Ints[row] >= least && v.Ints[row] <= most }
		case c.floats != nil && a%4 != 0:
			least, most := vectortest.Pick(r, v.Floats[a], math.Nextafter(v.Floats[a], 1e30), math.Inf(-1)),
				vectortest.Pick(r, v.Floats[b], math.Nextafter(v.Floats[b], -1e30), math.NaN())
			c.KeepFloats(mask, least, most)
			wanted = func(row int) bool {
				return !v.IsNull(row) && v.Floats[row] >= least && vector.CompareFloats(v.Floats[row], most) <= 0
			}
		default:
			c.KeepNulls(mask, b%2 == 0)
			wanted = func(row int) bool { return v.IsNull(row) == (b%2 == 0) }
		}
		var want []uint32
		for row := range v.Len() {
			if before.Has(row) && wanted(row) {
				want = append(want, uint32(row+128))
			}
		}
		if got := mask.Picks(nil, 128); !slices.Equal(got, want) || mask.Count() != len(want) {
			t.Fatalf("%s: kept %v, want %v", v.Type, got, want)
		}
	})
}

func TestStatsEncloseTheValuesAndSurviveStorage(t *testing.T) {
	eachChunk(t, vectortest.Types, func(_ *rand.Rand, v *vector.Vector, _ *Chunk) {
		s, rest, err := ReadStats(v.Type, append(StatsOf(v).Append(nil), 7))
		if err != nil || !slices.Equal(rest, []byte{7}) {
			t.Fatalf("%s: rest %v, %v", v.Type, rest, err)
		}
		nulls, ends := 0, vector.Of(v.Type, s.Min, s.Max)
		for row := range v.Len() {
			if v.IsNull(row) {
				nulls++
			} else if s.Bounded && (vector.Compare(v, row, ends, 0) < 0 || vector.Compare(v, row, ends, 1) > 0) {
				t.Fatalf("%s: %s is outside %s to %s", v.Type, v.Value(row), s.Min, s.Max)
			}
		}
		if nulls != s.Nulls || v.Type.Class() < vector.TextClass && s.Bounded != (nulls < v.Len()) {
			t.Fatalf("%s: %+v for %d nulls in %d rows", v.Type, s, nulls, v.Len())
		}
	})
}

func TestDamagedChunksAreRefusedOrReadInBounds(t *testing.T) {
	r, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 8 {
		for _, typ := range vectortest.Types {
			good := Encode(nil, cmp.Or(shaped(r, typ), vectortest.Random(r, typ, 200)), Thorough)
			for range 40 {
				data := slices.Clone(good)
				data[r.IntN(min(len(data), vectortest.Pick(r, 32, 100, 8000)))] ^= 1 << r.IntN(8)
				if _, err := Open(data); err != nil {
					refused++
				}
				wantConsistentReads(t, data)
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
