package server

import (
	"context"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/schema"
)

// What one search for a key's versions may take.
const (
	historyBytes    = 4 << 20
	historyPatience = 5 * time.Second
)

// History returns up to so many stored versions of a key, and the definition that their rows follow. The key has a
// text for each of its columns.
func (t *Table) History(ctx context.Context, key []string, most int) (def *schema.Definition, history table.History, err error) {
	err = t.Read(ctx, func(ctx context.Context, snapshot *table.Snapshot) error {
		def = snapshot.Definition
		values, err := parseKey(def, key)
		if err == nil {
			history, err = snapshot.History(ctx, values, table.HistoryLimits{Versions: most, Bytes: historyBytes, Time: historyPatience})
		}
		return err
	})
	return def, history, err
}

// UpsertKey returns the names of an upsert table's key columns, and nil for any other table.
func UpsertKey(def *schema.Definition) (names []string) {
	if def.Upsert == nil {
		return nil
	}
	for _, place := range def.Key {
		names = append(names, def.Columns[place].Name)
	}
	return names
}

func parseKey(def *schema.Definition, texts []string) ([]*vector.Vector, error) {
	names := UpsertKey(def)
	if names == nil {
		return nil, refuse(ErrInvalid, "%s is no upsert table, so its rows have no versions", NameWithType(def.Name))
	}
	if len(texts) != len(names) {
		return nil, refuse(ErrInvalid, "key: expected it once for each key column (%s), found %d", strings.Join(names, ", "), len(texts))
	}
	values := make([]*vector.Vector, len(texts))
	for k, place := range def.Key {
		values[k] = vector.New(def.Columns[place].Type)
		if err := values[k].AppendParsed(texts[k]); err != nil {
			return nil, refuse(ErrInvalid, "key: column %q: %w", names[k], err)
		}
	}
	return values, nil
}
