package define

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/schema"
)

// mostColumns stops messages whose names are data, such as ids, from widening a schema without end. It is above the 1,600
// of a table in PostgreSQL.
const mostColumns = 2000

const leftOut = "a new field cannot become a column and is left out"

// A column of such a name is filled from the record, and would not hold the field.
var recordColumn = regexp.MustCompile(`^__(key$|header\$|metadata\$)`)

// Widen drafts a schema with a column for each new field that one of its tables has met, and returns their names.
// The draft is nil if there are none. A field that cannot become a column is logged and left out.
func Widen(ctx context.Context, state *catalog.State, asker *schema.Definition, fields []infer.Field, log *slog.Logger) (*Draft, []string, error) {
	stored, err := StoredSchema(catalog.SchemaName(asker.Name), state)
	if err != nil {
		return nil, nil, err
	}
	var wanted []schema.Column
	for _, field := range fields {
		isColumn := slices.ContainsFunc(asker.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, field.Name) })
		if !isColumn && !recordColumn.MatchString(field.Name) && asker.Debezium.AutoAddColumns && !asker.Debezium.Excludes(field.Name) {
			wanted = append(wanted, schema.Column{Name: field.Name, Type: field.Type})
		}
	}
	wider, added := withinBound(ctx, stored, wanted, state, log.With("table", asker.Name))
	if len(added) == 0 || ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	d, err := newDraft(Configs{Schema: wider}, state)
	return d, added, err
}

// withinBound is withUsable for as many of the columns as a schema has room for. The rest share one line of the log,
// since they may never stop coming.
func withinBound(ctx context.Context, s *schema.Schema, columns []schema.Column, state *catalog.State, log *slog.Logger) (_ *schema.Schema, added []string) {
	for len(columns) > 0 {
		n := min(len(columns), mostColumns-s.Width())
		if n <= 0 {
			log.Warn(leftOut, "field", columns[0].Name, "others", len(columns)-1,
				"cause", fmt.Sprintf("autoAddColumns stops at %d columns", mostColumns))
			break
		}
		var more []string
		s, more = withUsable(ctx, s, columns[:n], state, log)
		added, columns = append(added, more...), columns[n:]
	}
	return s, added
}

// withUsable returns a schema with those of some columns that it and its tables can take, and their names. A check
// compiles the whole table while other changes wait, so columns are tried together, and in halves if that fails.
func withUsable(ctx context.Context, base *schema.Schema, columns []schema.Column, state *catalog.State, log *slog.Logger) (wider *schema.Schema, added []string) {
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
		log.Warn(leftOut, "field", columns[0].Name, "cause", err)
		return base, nil
	}
	wider, added = withUsable(ctx, base, columns[:len(columns)/2], state, log)
	wider, more := withUsable(ctx, wider, columns[len(columns)/2:], state, log)
	return wider, append(added, more...)
}
