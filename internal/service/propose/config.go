package propose

import (
	"encoding/json"

	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Table is the table that a survey calls for.
type Table struct {
	Name        string
	Columns     []Column
	Key         []string // none in a table that appends
	RowPath     string   // the JSONPath of the row within a payload, for transforms
	Warnings    []string
	Suggestions []Suggestion

	Schema *schema.Schema // set by Define, as Config is
	Config *schema.Table

	excluded    []string // globs of the fields that autoAddColumns must leave alone
	columnTypes map[string]string
	stream      map[string]string
	postgres    *PostgresConfig
}

// A Column is one of a Table's.
type Column struct {
	Name      string
	Field     string // of the message or its key
	Type      vector.Type
	transform string // empty if the column reads the field of its name
}

type fieldSpec struct {
	Name        string `json:"name"`
	DataType    string `json:"dataType"`
	SingleValue *bool  `json:"singleValueField,omitempty"`
	Format      string `json:"format,omitempty"`
	Granularity string `json:"granularity,omitempty"`
}

type schemaJSON struct {
	Name         string      `json:"schemaName"`
	NullHandling bool        `json:"enableColumnBasedNullHandling"`
	Key          []string    `json:"primaryKeyColumns,omitempty"`
	Order        []string    `json:"columnOrder"`
	Dimensions   []fieldSpec `json:"dimensionFieldSpecs,omitempty"`
	Times        []fieldSpec `json:"dateTimeFieldSpecs,omitempty"`
}

type transformJSON struct {
	Column   string `json:"columnName"`
	Function string `json:"transformFunction"`
}

type tableJSON struct {
	Name   string `json:"tableName"`
	Type   string `json:"tableType"`
	Upsert struct {
		Mode string `json:"mode"`
	} `json:"upsertConfig,omitzero"`
	Ingestion struct {
		Debezium struct {
			AutoAddColumns bool              `json:"autoAddColumns"`
			ExcludeColumns []string          `json:"excludeColumns,omitempty"`
			ColumnTypes    map[string]string `json:"columnTypes,omitempty"`
		} `json:"debeziumConfig"`
		Transforms []transformJSON `json:"transformConfigs,omitempty"`
		Stream     struct {
			Maps []map[string]string `json:"streamConfigMaps"`
		} `json:"streamIngestionConfig,omitzero"`
		Postgres *PostgresConfig `json:"postgresConfig,omitempty"`
	} `json:"ingestionConfig"`
}

func (t *Table) schemaJSON() schemaJSON {
	s := schemaJSON{Name: t.Name, NullHandling: true, Key: t.Key}
	for _, c := range t.Columns {
		s.Order = append(s.Order, c.Name)
		spec := fieldSpec{Name: c.Name, DataType: c.Type.Elem().String()}
		if c.Type.IsList() {
			spec.SingleValue = new(false)
		}
		if c.Type == vector.Timestamp { // dashboards look for their time axis among these
			spec.Format, spec.Granularity = "1:MILLISECONDS:TIMESTAMP", "1:MILLISECONDS"
			s.Times = append(s.Times, spec)
		} else {
			s.Dimensions = append(s.Dimensions, spec)
		}
	}
	return s
}

func (t *Table) tableJSON() tableJSON {
	config := tableJSON{Name: t.Name, Type: "REALTIME"}
	if len(t.Key) > 0 {
		config.Upsert.Mode = "FULL"
	}
	ingestion := &config.Ingestion
	ingestion.Debezium.AutoAddColumns, ingestion.Debezium.ExcludeColumns, ingestion.Debezium.ColumnTypes = true, t.excluded, t.columnTypes
	if ingestion.Postgres = t.postgres; t.stream != nil {
		ingestion.Stream.Maps = []map[string]string{t.stream}
	}
	for _, c := range t.Columns {
		if c.transform != "" {
			ingestion.Transforms = append(ingestion.Transforms, transformJSON{c.Name, c.transform})
		}
	}
	return config
}

// Define writes the table's two configs, and checks them as a server would.
func (t *Table) Define() (def *schema.Definition, err error) {
	if t.Schema, err = parseAs(schema.ParseSchema, t.schemaJSON()); err != nil {
		return nil, err
	}
	if t.Config, err = parseAs(schema.ParseTable, t.tableJSON()); err != nil {
		return nil, err
	}
	return define.Resolve(t.Schema, t.Config)
}

func parseAs[Config any, JSON schemaJSON | tableJSON](parse func([]byte) (*Config, error), value JSON) (*Config, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

// A Document is a table's two configs, in the form that gamay apply and POST /tableConfigs take.
type Document struct {
	Name     string          `json:"tableName"`
	Schema   json.RawMessage `json:"schema"`
	Realtime json.RawMessage `json:"realtime"`
}

// Document returns the configs of a table that is defined, for showing, with secrets masked.
func (t *Table) Document() Document { return Document{t.Name, t.Schema.JSON(), t.Config.MaskedJSON()} }
