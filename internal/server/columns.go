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
	var wanted []schema.Column
	for _, field := range fields {
		isColumn := slices.ContainsFunc(def.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, field.Name) })
		if !isColumn && !recordColumn.MatchString(field.Name) && def.Debezium.AutoAddColumns && !def.Debezium.Excludes(field.Name) {
			wanted = append(wanted, schema.Column{Name: field.Name, Type: field.Type})
		}
	}
	wider, added := asker.withUsable(ctx, stored, wanted, state)
	if len(added) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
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

// withUsable returns a schema with those of some columns that it and its tables can take, and their names. A check
// compiles the whole table while other changes wait, so columns are tried together, and in halves if that fails.
func (t *Table) withUsable(ctx context.Context, base *schema.Schema, columns []schema.Column, state *catalog.State) (wider *schema.Schema, added []string) {
	if len(columns) == 0 || ctx.Err() != nil {
		return base, nil
	}
	wider, err := base.WithDimensions(columns...)
	if err == nil {
		_, err = newDraft(Configs{Schema: wider}, state)
	}
	switch {
	case err == nil:
		for _, c := range columns {
			added = append(added, c.Name)
		}
		return wider, added
	case len(columns) == 1:
		t.log.Warn("a new field cannot become a column and is left out", "table", t.name, "field", columns[0].Name, "cause", err)
		return base, nil
	}
	wider, added = t.withUsable(ctx, base, columns[:len(columns)/2], state)
	wider, more := t.withUsable(ctx, wider, columns[len(columns)/2:], state)
	return wider, append(added, more...)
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
