package table

import (
	"slices"

	"github.com/gamay-db/gamay/schema"
)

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
		if sides[c.Name] == 1 && slices.ContainsFunc(t.state.allBlocks(), func(b *block) bool { return b.data.Has(&c) }) {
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

// voidColumn makes a dropped column absent from all blocks so far, none of which is open: what they store under its
// name belongs to no column that is added later.
func (s *state) voidColumn(name string) {
	s.voided++
	for _, b := range s.allBlocks() {
		if !slices.Contains(b.void, name) {
			b.void = append(slices.Clip(b.void), name)
			s.setData(b, b.data)
		}
	}
}
