package column

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vector/vectortest"
)

func FuzzChunk(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 2))
	seeds := []*vector.Vector{
		ints(300, func(row int64) int64 { return 1000 * (40*row + r.Int64N(3)) }),
		floatsOf(70, func(int) float64 { return float64(r.IntN(5000)) / 100 }),
		texts(1500, func() string { return note(r) }),
		texts(40, func() string { return fmt.Sprint(r.Int(), strings.Repeat("gift wrap ", 100)) }),
	}
	for _, typ := range vectortest.Types {
		seeds = append(seeds, vectortest.Random(r, typ, 20))
	}
	for _, v := range seeds {
		f.Add(Encode(nil, v, Thorough))
	}
	f.Fuzz(func(t *testing.T, data []byte) { wantConsistentReads(t, slices.Clone(data)) })
}

// wantConsistentReads holds every way of reading and filtering whatever opens to its decoded rows.
func wantConsistentReads(t *testing.T, data []byte) {
	c, err := Open(data)
	if err != nil || c.rows > MaxRows || c.offsets != nil && c.offsets[c.rows] >= 1<<20 {
		return
	}
	all, err := c.Decode()
	if err != nil {
		return // a page is decompressed only now
	}
	some := NewMask(nil, c.rows)
	if len(some) > 0 {
		some[0] &^= 5
	}
	var reader Reader
	rows := some.Rows(new([]uint32), 0)
	picked, err := reader.Read(c, rows)
	if err != nil {
		t.Fatal(err)
	}
	for i := range rows.Len() {
		if row := rows.At(i); picked.IsNull(i) != all.IsNull(row) || !all.IsNull(row) && vector.Compare(picked, i, all, row) != 0 {
			t.Fatalf("row %d differs when it is picked", row)
		}
	}
	wantKept := func(filter string, keep func(Mask) error, wanted func(row int) bool) {
		mask := slices.Clone(some)
		if err := keep(mask); err != nil {
			t.Fatal(err)
		}
		for row := range c.rows {
			if mask.Has(row) != (some.Has(row) && !all.IsNull(row) && wanted(row)) {
				t.Fatalf("%s is wrong about row %d", filter, row)
			}
		}
	}
	switch class := c.typ.Class(); {
	case c.dict != nil:
		accepted := make([]bool, c.dict.Len())
		for i := range accepted {
			accepted[i] = i%3 == 0 && !c.dict.IsNull(i)
		}
		wantKept("KeepEntries", func(m Mask) error { c.KeepEntries(m, accepted); return nil }, func(row int) bool { return accepted[c.code(row)] })
	case class == vector.IntClass:
		wantKept("KeepMembers", func(m Mask) error { c.KeepMembers(m, 3, []uint64{5, 0}); return nil },
			func(row int) bool { return all.Ints[row] == 3 || all.Ints[row] == 5 })
		wantKept("KeepInts", func(m Mask) error { c.KeepInts(m, -5, 90_000); return nil },
			func(row int) bool { return all.Ints[row] >= -5 && all.Ints[row] <= 90_000 })
	case class == vector.FloatClass:
		wantKept("KeepFloats", func(m Mask) error { c.KeepFloats(m, -5, 20); return nil },
			func(row int) bool { return all.Floats[row] >= -5 && all.Floats[row] <= 20 })
	case class == vector.TextClass:
		part := []byte("gift w")
		wantKept("KeepMatches", func(m Mask) error { return reader.KeepMatches(c, m, Pattern{Part: part}) },
			func(row int) bool { return bytes.Contains(all.Bytes(row), part) })
		wantKept("KeepTexts", func(m Mask) error { return reader.KeepTexts(c, m, []byte("b"), part) },
			func(row int) bool { return all.Text(row) >= "b" && all.Text(row) <= string(part) })
	}
}
