package propose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/vector"
)

// PostgresConfig is ingestionConfig.postgresConfig.
type PostgresConfig struct {
	URL         string `json:"url"`
	Password    string `json:"password,omitempty"`
	Mirror      string `json:"mirror"`
	Publication string `json:"publication,omitempty"`
	Schema      string `json:"schema"`
	Table       string `json:"table"`
}

// PostgresTable returns the upsert table that mirrors a source table. Beside an error it returns as much as was decided.
func PostgresTable(source *pg.Table, config PostgresConfig, c Choices) (Table, error) {
	config.Schema, config.Table = source.Schema, source.Table
	t := Table{Name: c.Name, Key: source.KeyFields(), postgres: &config, excluded: slices.Clone(c.ExcludedLater)}
	for _, column := range source.Columns {
		field, columnType := column.Field, column.ColumnType()
		inKey := slices.Contains(t.Key, field)
		if slices.Contains(c.Excluded, field) {
			if inKey {
				return t, fmt.Errorf("%s is part of its key, and cannot be excluded", field)
			}
			t.exclude(field)
			continue
		}
		if inKey && columnType.IsList() {
			columnType = vector.JSON
		}
		if choice := c.Types[field]; choice != "" {
			chosen, isEncoding := ParseType(choice)
			if isEncoding && chosen != vector.JSON && chosen != vector.Bytes {
				return t, fmt.Errorf("%s is one of Debezium's encodings; give %s a column's type, such as %s", choice, field, chosen)
			}
			if columnType.IsList() && chosen != vector.JSON {
				chosen = vector.ListOf(chosen)
			}
			columnType = chosen
		}
		if field != column.Name {
			t.warn("a column cannot be named %q here, so it is %s", column.Name, field)
		}
		t.Columns = append(t.Columns, Column{Name: field, Field: field, Type: columnType})
	}
	if source.Generated != nil {
		t.warn("PostgreSQL does not send generated columns, so there is no %s; a transform can compute the same", strings.Join(source.Generated, ", "))
	}
	_, err := t.Define()
	return t, err
}
