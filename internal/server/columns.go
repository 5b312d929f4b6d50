package server

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/schema"
)

// A column of such a name is filled from the record, and would not hold the field.
var recordColumn = regexp.MustCompile(`^__(key$|header\$|metadata\$)`)

// addColumns gives a schema a column for each new field that one of its tables has met. That table's pipeline is
// waiting for it, so no feed is closed here.
func (s *Server) addColumns(ctx context.Context, asker *Table, fields []infer.Field) error {
	if err := s.beginChangeWithin(ctx); err != nil {
		return err
	}
	defer s.endChange()
	if err := context.Cause(asker.life); err != nil {
		return err
	}
	state, def := s.catalog.State(), asker.Definition()
	stored, err := storedSchema(SchemaName(asker.name), state)
	if err != nil {
		return err
	}
	wider, added := stored, []string(nil)
	for _, field := range fields {
		isColumn := slices.ContainsFunc(def.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, field.Name) })
		if isColumn || recordColumn.MatchString(field.Name) || !def.Debezium.AutoAddColumns || def.Debezium.Excludes(field.Name) {
			continue
		}
		next, err := wider.WithDimension(schema.Column{Name: field.Name, Type: field.Type})
		if err == nil {
			_, err = newDraft(Configs{Schema: next}, state)
		}
		if err != nil {
			s.log.Warn("a new field cannot become a column and is left out", "table", asker.name, "field", field.Name, "cause", err)
			continue
		}
		wider, added = next, append(added, field.Name)
	}
	if len(added) == 0 {
		return nil
	}
	d, err := newDraft(Configs{Schema: wider}, state)
	if err != nil {
		return err
	}
	if err := s.catalog.Update(func(state *catalog.State) { state.Schemas[wider.Name()] = wider.JSON() }); err != nil {
		return err
	}
	s.log.Info("added columns", "schema", wider.Name(), "columns", added)
	for _, def := range d.defs {
		err = errors.Join(err, s.hosted()[def.Name].widen(def))
	}
	return err
}

// widen gives a table, and the one that is to replace it, more columns while their feeds go on.
func (t *Table) widen(def *schema.Definition) (err error) {
	if store := t.current.Load().store; store != nil {
		err = store.Redefine(def)
	}
	if r := t.runningRebuild(); r != nil {
		err = errors.Join(err, r.next.widen(fromBeginning(def)))
	}
	return err
}
