package index

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// Only its checksum can vouch for what an index says. But whatever opens must stay within its block, and only ever
// narrow the rows that it is given.
func FuzzIndex(f *testing.F) {
	const rows = 600
	cases := []struct {
		kind schema.IndexKind
		v    *vector.Vector
	}{
		{schema.RangeIndex, fill(vector.Long, rows, func(row int) string { return fmt.Sprint(row * 7919 % 2003) })},
		{schema.RangeIndex, fill(vector.Double, rows, func(row int) string { return fmt.Sprint(row / 3) })},
		{schema.InvertedIndex, fill(vector.String, rows, func(row int) string { return fmt.Sprint(row * 31 % 401) })},
		{schema.BloomIndex, fill(vector.Long, rows, func(row int) string { return fmt.Sprint(row * 9) })},
		{schema.JSONIndex, documents(rows)},
	}
	var chunks []*column.Chunk
	for i, c := range cases {
		chunk, data, _ := build(f, schema.Index{Kind: c.kind, Paths: schema.JSONPaths{ExcludeFields: []string{"id"}}}, c.v)
		chunks = append(chunks, chunk)
		f.Add(uint8(i), uint16(77), data)
	}
	f.Fuzz(func(t *testing.T, which uint8, row uint16, data []byte) {
		c, chunk := cases[int(which)%len(cases)], chunks[int(which)%len(cases)]
		form, _ := FormOf(&schema.Index{Kind: c.kind})
		r := codec.NewReader("index", slices.Clone(data), 0, len(data))
		opened := Open(form, r, c.v.Type, rows)
		if r.Err() != nil {
			return
		}
		x := c.v.Value(int(row) % rows)
		narrows := func(keep func(column.Mask) error) {
			mask := column.NewMask(nil, rows)
			mask[0] = 0
			if err := keep(mask); err != nil && !errors.Is(err, errMisfit) && opened.Documents == nil {
				t.Fatal(err)
			} else if mask[0] != 0 || mask[len(mask)-1]>>(rows%64) != 0 {
				t.Fatalf("rows were added: %x", mask)
			}
		}
		switch form {
		case RunsForm:
			for _, in := range []Interval{Point(x), {Least: x, Most: vector.NullValue(x.Type)}, {Least: vector.NullValue(x.Type), Most: x, ExcludesMost: true}} {
				narrows(func(mask column.Mask) error {
					_, err := new(Finder).Keep(mask, opened.Runs, []Interval{in}, func() (*column.Chunk, error) { return chunk, nil })
					return err
				})
			}
		case BloomForm:
			opened.Bloom.MayHave(Hash(x))
		case DocumentsForm:
			for _, text := range []string{"$.items[*].sku", "$.kind"} {
				pattern, _ := jsonpath.ParsePattern(text)
				match := NewMatch(&jsonpath.Filter{Op: jsonpath.Among, Path: pattern, Texts: map[string]bool{"7": true, "k1": true}})
				if path := opened.Documents.Path(Key(pattern)); path != nil {
					narrows(func(mask column.Mask) error { return match.Keep(mask, []*Path{path}) })
				}
			}
		}
	})
}
