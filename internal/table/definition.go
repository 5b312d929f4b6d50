package table

import (
	"context"
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/upsert"
)

// Definition returns the current definition.
func (t *Table) Definition() *schema.Definition { return t.definition.Load() }

// Redefine takes added and dropped columns, and new thresholds, into use. The next Pin shows them.
func (t *Table) Redefine(def *schema.Definition) error {
	ticket, err := t.redefine(def)
	if err != nil {
		return err
	}
	// A table that cannot write says so through Err or Full, and its queries still get the definition.
	_ = t.awaitUnlessStuck(context.Background(), t.shows(ticket))
	return nil
}

func (t *Table) redefine(def *schema.Definition) (ticket Ticket, err error) {
	layout, err := layoutOf(def)
	if err != nil {
		return 0, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closing {
		return 0, ErrClosed
	}
	if err := checkKey(keyOf(t.Definition()), def); err != nil {
		return 0, err
	}
	if names := t.staleColumns(def); len(names) > 0 && t.Err() == nil {
		ticket, _ = t.atomically(func() error { t.voidColumns(names); return nil })
	}
	t.layout = layout
	t.definition.Store(def)
	turn.Nudge(t.wake)    // the consuming segment may be past the new thresholds, and rows past the new retention
	turn.Nudge(t.changed) // and sealed segments may lack an index
	return ticket, nil
}

// layoutOf returns the fields to store for a definition, if it can be stored.
func layoutOf(def *schema.Definition) (*segment.Layout, error) {
	if len(def.Columns) == 0 || isKeyed(def) && len(def.Key) == 0 {
		return nil, errors.New("a table needs a column, and an upsert or dedup table a primary key")
	}
	fields, seen := upsert.Fields(def), map[string]bool{}
	for _, f := range fields {
		switch {
		case seen[f.Name]:
			return nil, fmt.Errorf("the column name %q is taken", f.Name)
		case !f.Type.IsStorable():
			return nil, fmt.Errorf("column %q cannot be stored as %s", f.Name, f.Type)
		case f.Keyed && f.Type.IsList():
			return nil, fmt.Errorf("column %q is multi-value, so it can neither be a key nor order upserts", f.Name)
		}
		seen[f.Name] = true
	}
	return segment.NewLayout(fields), nil
}

func isKeyed(def *schema.Definition) bool { return def.Upsert != nil || def.Dedup }

// keyOf returns the columns by which a table upserts, as keyed fields, or dedups: none, if it only appends.
func keyOf(def *schema.Definition) *segment.Layout {
	var fields []segment.Field
	if isKeyed(def) {
		for _, place := range def.Key {
			fields = append(fields, segment.Field{Name: def.Columns[place].Name, Type: def.Columns[place].Type, Keyed: def.Upsert != nil})
		}
	}
	return segment.NewLayout(fields)
}

// checkKey refuses a definition under which the stored rows would mean something else.
func checkKey(stored *segment.Layout, def *schema.Definition) error {
	if key := keyOf(def); !key.Equal(stored) {
		return fmt.Errorf("its rows are stored with %s, which cannot change to %s", describeKey(stored), describeKey(key))
	}
	return nil
}

func describeKey(key *segment.Layout) string {
	if len(key.Fields()) == 0 {
		return "no upserts"
	}
	var columns []string
	for _, f := range key.Fields() {
		columns = append(columns, f.Name+" "+f.Type.String())
	}
	if !key.Fields()[0].Keyed {
		return fmt.Sprintf("dedup by %q", columns)
	}
	return fmt.Sprintf("upserts by %q", columns)
}
