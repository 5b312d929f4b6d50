package service

import (
	"context"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// What one search for a key's versions may take.
const (
	historyBytes    = 4 << 20
	historyPatience = 5 * time.Second
)

// A History is the stored versions of one key, the last to be stored first.
type History struct {
	Key      []string // the names of its columns
	Columns  []Column
	Versions []Version
	Complete bool // no limit ended the search
}

// A Column is a column's name and type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// A Version is one stored row of a key.
type Version struct {
	upsert.Version
	Standing table.Standing
	Segment  string
	Row      []string // the JSON of a value for each of the Columns
}

// HistoryOf returns up to so many versions of a key, which has a text for each of its columns.
func HistoryOf(ctx context.Context, snapshot *table.Snapshot, key []string, most int) (History, error) {
	values, err := parseKey(snapshot.Definition, key)
	if err != nil {
		return History{}, err
	}
	found, err := snapshot.History(ctx, values, table.HistoryLimits{Versions: most, Bytes: historyBytes, Time: historyPatience})
	if err != nil {
		return History{}, err
	}
	history := History{Key: UpsertKey(snapshot.Definition), Columns: ColumnsOf(snapshot.Definition), Complete: found.Complete}
	for _, stored := range found.Versions {
		version := Version{Version: stored.Version, Standing: stored.Standing, Segment: stored.Segment}
		for _, cell := range stored.Row {
			version.Row = append(version.Row, string(cell.FormatJSON(nil, 0)))
		}
		history.Versions = append(history.Versions, version)
	}
	return history, nil
}

// MergeHistories returns the history of the one shard that has the key. With none, it is complete only if all are.
func MergeHistories(shards []History) (whole History) {
	complete := true
	for _, whole = range shards {
		if len(whole.Versions) > 0 {
			return whole
		}
		complete = complete && whole.Complete
	}
	whole.Complete = complete
	return whole
}

// ColumnsOf lists a table's columns.
func ColumnsOf(def *schema.Definition) (columns []Column) {
	for _, column := range def.Columns {
		columns = append(columns, Column{column.Name, column.Type.String()})
	}
	return columns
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
		return nil, refusal.New(refusal.ErrInvalid, "%s is no upsert table, so its rows have no versions", catalog.NameWithType(def.Name))
	}
	if len(texts) != len(names) {
		return nil, refusal.New(refusal.ErrInvalid, "key: expected it once for each key column (%s), found %d", strings.Join(names, ", "), len(texts))
	}
	values := make([]*vector.Vector, len(texts))
	for k, place := range def.Key {
		values[k] = vector.New(def.Columns[place].Type)
		if err := values[k].AppendParsed(texts[k]); err != nil {
			return nil, refusal.New(refusal.ErrInvalid, "key: column %q: %w", names[k], err)
		}
	}
	return values, nil
}
