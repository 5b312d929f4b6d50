package table

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/schema"
)

// A void says that a column was dropped: what the blocks before a number store under its name belongs to no column
// that is added later.
type void struct {
	name   string
	before uint32
}

// staleColumns returns the columns that def drops or adds, and that some block stores. An added one
// can be stored if a crash came between the drop and its record.
func (t *Table) staleColumns(def *schema.Definition) (names []string) {
	old := t.Definition()
	if old == def {
		return nil
	}
	sides := map[string]int{}
	for _, c := range slices.Concat(old.Columns, def.Columns) {
		sides[c.Name]++
	}
	for _, c := range slices.Concat(old.Columns, def.Columns) {
		if sides[c.Name] == 1 && slices.ContainsFunc(t.state.blocks, func(b *block) bool { return b.data.Has(&c) }) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (t *Table) voidColumns(names []string) {
	if t.state.builder != nil {
		t.endBlock()
	}
	for _, name := range names {
		t.state.voidColumn(name)
		t.pending.voidColumn(name)
	}
}

// voidColumn makes a column absent from all blocks so far, none of which is open.
func (s *state) voidColumn(name string) {
	s.voids = append(s.voids, void{name: name, before: uint32(len(s.blocks))})
	for _, b := range s.blocks {
		s.setData(b, b.data)
	}
}

func (s *state) voidIn(number uint32) (names []string) {
	for _, v := range s.voids {
		if number < v.before {
			names = append(names, v.name)
		}
	}
	return names
}

func appendVoids(dst []byte, voids []void) []byte {
	dst = codec.AppendUint(dst, len(voids))
	for _, v := range voids {
		dst = codec.AppendUint(codec.AppendBytes(dst, v.name), v.before)
	}
	return dst
}

func readVoids(r *codec.Reader) (voids []void) {
	for range r.Count() {
		voids = append(voids, void{name: r.Text(), before: uint32(r.UpTo(math.MaxUint32))})
	}
	return voids
}
