package index

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

func fill(t vector.Type, rows int, value func(row int) string) *vector.Vector {
	v := vector.New(t)
	for row := range rows {
		if err := v.AppendParsed(value(row)); err != nil {
			panic(err)
		}
	}
	return v
}

func build(t testing.TB, x schema.Index, v *vector.Vector) (*column.Chunk, []byte, Opened) {
	stored := column.Encode(nil, v, column.Compact)
	chunk, err := column.Open(stored)
	if err != nil {
		t.Fatal(err)
	}
	built, err := Build(&x, chunk, len(stored))
	if err != nil || len(built.Data)%8 != 0 {
		t.Fatal(len(built.Data), err)
	} else if len(built.Data) == 0 {
		return chunk, nil, Opened{}
	}
	form, _ := FormOf(&x)
	r := codec.NewReader("index", built.Data, 0, len(built.Data))
	opened := Open(form, r, v.Type, v.Len())
	if r.Err() != nil {
		t.Fatal(r.Err())
	}
	return chunk, built.Data, opened
}

func TestRunsFindJustTheRowsOfAFullBlock(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for name, v := range map[string]*vector.Vector{
		"skewed":   fill(vector.Long, column.MaxRows, func(int) string { return fmt.Sprint(r.IntN(1<<r.IntN(30)) - 5) }),
		"floats":   fill(vector.Double, column.MaxRows, func(int) string { return fmt.Sprint(r.NormFloat64()) }),
		"text":     fill(vector.String, column.MaxRows, func(int) string { return fmt.Sprint("order ", r.IntN(3), " of shop ", r.IntN(1<<20)) }),
		"in order": fill(vector.Int, column.MaxRows, func(row int) string { return fmt.Sprint(row / 3) }),
	} {
		chunk, data, opened := build(t, schema.Index{Kind: schema.RangeIndex}, v)
		if len(data) > 4*v.Len() || name == "floats" && len(data) > v.Len()*3/2 || name == "in order" && len(data) > v.Len()/2 {
			t.Errorf("%s: %d bytes", name, len(data))
		}
		order, used := Order(v), 0
		if !slices.IsSortedFunc(order, func(a, b uint32) int { return vector.Compare(v, int(a), v, int(b)) }) {
			t.Errorf("%s: not in order", name)
		}
		for range 30 {
			from := r.IntN(v.Len())
			least, most := int(order[from]), int(order[min(from+r.IntN(1<<r.IntN(12)), v.Len()-1)])
			in := Interval{v.Value(least), v.Value(most), r.IntN(2) == 0, r.IntN(2) == 0}
			mask := column.NewMask(nil, v.Len())
			kept, err := new(Finder).Keep(mask, opened.Runs, []Interval{in}, func() (*column.Chunk, error) { return chunk, nil })
			if kept {
				used++
			}
			for row := range v.Len() {
				above, below := vector.Compare(v, row, v, least), vector.Compare(v, most, v, row)
				inside := (above > 0 || above == 0 && !in.ExcludesLeast) && (below > 0 || below == 0 && !in.ExcludesMost)
				if err != nil || mask.Has(row) != (inside || !kept) {
					t.Fatalf("%s: %v: row %d, %v", name, in, row, err)
				}
			}
		}
		if used < 15 {
			t.Errorf("%s: used %d times", name, used)
		}
	}
}

func TestNothingIsBuiltWhereAScanAlwaysWins(t *testing.T) {
	for _, c := range []struct {
		kind schema.IndexKind
		v    *vector.Vector
	}{
		{schema.InvertedIndex, fill(vector.String, 8000, func(row int) string { return fmt.Sprint("status ", row%6) })},
		{schema.InvertedIndex, fill(vector.Int, 100, func(row int) string { return fmt.Sprint(-row) })},
		{schema.BloomIndex, fill(vector.Long, 8000, func(row int) string { return fmt.Sprint(row) })},
		{schema.JSONIndex, fill(vector.JSON, 8000, func(row int) string { return fmt.Sprintf(`{"key %d":1}`, row) })},
	} {
		if _, data, _ := build(t, schema.Index{Kind: c.kind}, c.v); data != nil {
			t.Errorf("%s of %s: %d bytes", c.kind, c.v.Value(1), len(data))
		}
	}
}

func TestABloomFilterMissesNothingAndKeepsItsRate(t *testing.T) {
	const rows = 20000
	v := fill(vector.Long, rows, func(row int) string { return fmt.Sprint(row * 4) })
	for _, share := range []float64{0.05, 0.002} {
		_, _, opened := build(t, schema.Index{Kind: schema.BloomIndex, FalsePositives: share}, v)
		wrong := 0
		for row := range rows {
			if !opened.Bloom.MayHave(Hash(v.Value(row))) {
				t.Fatalf("row %d is missed", row)
			} else if opened.Bloom.MayHave(Hash(vector.Value{Type: vector.Long, Int: v.Ints[row] + 1})) {
				wrong++
			}
		}
		if float64(wrong) > 1.5*share*rows {
			t.Errorf("%d false positives at %v", wrong, share)
		}
	}
}

func documents(rows int) *vector.Vector {
	return fill(vector.JSON, rows, func(row int) string {
		return fmt.Sprintf(`{"kind":"k%d","device":{"os":"o%d"},"items":[{"sku":%d},{"sku":7}],"id":"%x%[4]x%[4]x","%d":1}`, row%5, row%3, row%9, Hash(vector.Value{Type: vector.Long, Int: int64(row)}), row)
	})
}

func TestDocumentsKeepTheFrequentPathsThatTheConfigAllows(t *testing.T) {
	for want, limits := range map[string]schema.JSONPaths{
		`[$["device"]["os"] $["items"][*]["sku"] $["kind"]]`: {},
		`[$["device"]["os"] $["kind"]]`:                      {ExcludeArrays: true},
		`[$["kind"]]`:                                        {MaxLevels: 1},
		`[$["device"]["os"]]`:                                {Include: []string{"$.device"}},
		`[$["items"][*]["sku"]]`:                             {Exclude: []string{"$.kind"}, ExcludeFields: []string{"os"}},
	} {
		limits.ExcludeFields = append(limits.ExcludeFields, "id")
		_, _, opened := build(t, schema.Index{Kind: schema.JSONIndex, Paths: limits}, documents(2000))
		if got := fmt.Sprint(slices.Sorted(maps.Keys(opened.Documents.paths))); got != want {
			t.Errorf("%v: got %s, want %s", limits, got, want)
		}
	}
}

// A checksum stands before Open, which must still let through nothing that a lookup would crash on.
func TestAMalformedIndexIsRefusedOrSafe(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	numbers := fill(vector.Long, 600, func(int) string { return fmt.Sprint(r.IntN(5000)) })
	pattern, _ := jsonpath.ParsePattern("$.items[*].sku")
	match := NewMatch(&jsonpath.Filter{Op: jsonpath.Present, Path: pattern})
	for kind, v := range map[schema.IndexKind]*vector.Vector{schema.RangeIndex: numbers, schema.BloomIndex: numbers, schema.JSONIndex: documents(600)} {
		x := schema.Index{Kind: kind}
		chunk, data, _ := build(t, x, v)
		form, _ := FormOf(&x)
		refused := 0
		for at := 0; at < len(data); at += 1 + at/256 {
			damaged := slices.Clone(data)
			damaged[at] ^= 1 << r.IntN(8)
			reader, mask := codec.NewReader("index", damaged, 0, len(damaged)), column.NewMask(nil, v.Len())
			switch opened := Open(form, reader, v.Type, v.Len()); {
			case reader.Err() != nil:
				refused++
			case opened.Runs != nil:
				_, _ = new(Finder).Keep(mask, opened.Runs, []Interval{Point(v.Value(at % 600))}, func() (*column.Chunk, error) { return chunk, nil })
			case opened.Bloom != nil:
				opened.Bloom.MayHave(r.Uint64())
			case opened.Documents.Path(Key(pattern)) != nil:
				_ = match.Keep(mask, []*Path{opened.Documents.Path(Key(pattern))})
			}
		}
		if refused == 0 && kind != schema.BloomIndex {
			t.Errorf("%s: nothing of %d bytes was refused", kind, len(data))
		}
	}
}

func TestTheCacheCountsWorkAndStaysWithinItsLimit(t *testing.T) {
	const limit, size = 1 << 20, 10_000
	c, value := newCache(limit), &Path{}
	c.Get(1, "a", 5)
	if got, asked := c.Get(1, "a", 7); got != nil || asked != 12 {
		t.Errorf("got %v after %d rows", got, asked)
	}
	for block := range uint64(500) {
		c.Put(block, "a", value, size)
	}
	kept := 0
	for block := range uint64(500) {
		if got, _ := c.Get(block, "a", 0); got == value {
			kept++
		}
		c.Forget(block)
	}
	if kept > limit/size || kept < limit/size/2 || c.size != 0 || len(c.byBlock) != 0 {
		t.Errorf("%d were kept, and %d bytes are left", kept, c.size)
	}
}

func TestPathsThatDoNotFitTheirPatternsAreRefused(t *testing.T) {
	var leaves []*jsonpath.Filter
	var patterns []jsonpath.Pattern
	for _, text := range []string{"$.items[*].sku", "$.items[*].qty", "$.kind", "$.kind[*]"} {
		pattern, _ := jsonpath.ParsePattern(text)
		patterns, leaves = append(patterns, pattern), append(leaves, &jsonpath.Filter{Op: jsonpath.Present, Path: pattern})
	}
	paths, err := Extract(t.Context(), column.Wrap(documents(600)), patterns)
	if err != nil {
		t.Fatal(err)
	}
	sku, qty, kind, shorter := paths[0], paths[1], paths[2], paths[3]
	both := &jsonpath.Filter{Op: jsonpath.All, Args: leaves[:2]}
	for i, c := range []struct {
		filter *jsonpath.Filter
		paths  []*Path
		want   error
	}{
		{both, []*Path{sku, qty}, nil},
		{both, []*Path{sku, shorter}, errMisfit},
		{leaves[0], []*Path{kind}, errMisfit},
		{leaves[2], []*Path{sku}, errMisfit},
	} {
		if err := NewMatch(c.filter).Keep(column.NewMask(nil, 600), c.paths); !errors.Is(err, c.want) {
			t.Errorf("case %d: got %v, want %v", i, err, c.want)
		}
	}
}

func TestRunsAreCheckedBeforeTheirKeysAreDecoded(t *testing.T) {
	keys := column.Encode(nil, fill(vector.Long, 2, func(int) string { return "7" }), column.Quick)
	keys[7] = 1 // a constant takes no room for its rows, which are now 16 million
	data := codec.AppendBool(codec.AppendUint(nil, 64), true)
	for _, buffer := range [][]byte{keys, nil, nil, nil, nil} {
		data = appendBuffer(data, buffer)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := codec.NewReader("index", data, 0, len(data))
	Open(RunsForm, r, vector.Long, 600)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; r.Err() == nil || taken > 1<<20 {
		t.Errorf("took %d bytes to find %v", taken, r.Err())
	}
}
