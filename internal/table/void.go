package table

import (
	"context"
	"slices"

	"github.com/gamay-db/gamay/internal/schema"
)

// MakeWay forgets what is still stored under the names of the columns that def adds. It comes before def is made
// durable, since a table that opened with def would take those values for the new columns' own. On a full disk it
// fails, because even an earlier drop may not be in the log yet.
func (t *Table) MakeWay(def *schema.Definition) error {
	isNew := func(name string) bool {
		return !slices.ContainsFunc(t.Definition().Columns, func(c schema.Column) bool { return c.Name == name })
	}
	if !slices.ContainsFunc(def.Columns, func(c schema.Column) bool { return isNew(c.Name) }) {
		return nil
	}
	var ticket Ticket
	t.mu.Lock()
	names := slices.DeleteFunc(t.staleColumns(def), func(name string) bool { return !isNew(name) })
	if len(names) > 0 && !t.closing && t.Err() == nil {
		ticket, _ = t.atomically(func() error { t.voidColumns(names); return nil })
	}
	t.mu.Unlock()
	_ = t.awaitUnlessStuck(context.Background(), t.shows(ticket)) // a table that has failed is opened again by the change
	return t.Full()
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
