package quickstart

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// topicPrefix is the connector's topic.prefix, and the name of its database.
const topicPrefix = "shop"

// A field is a node of a Kafka Connect schema.
type field struct {
	Type     string  `json:"type"`
	Fields   []field `json:"fields,omitempty"`
	Optional bool    `json:"optional"`
	Logical  string  `json:"name,omitempty"`
	Version  int     `json:"version,omitempty"`
	Name     string  `json:"field,omitempty"`
}

// A relation is a table of the shop's database, with the schemas that every message about it repeats.
type relation struct {
	name, topic            string
	keySchema, valueSchema field
}

// newRelation describes a table whose first column is its primary key.
func newRelation(name string, columns ...field) *relation {
	topic := topicPrefix + ".public." + name
	image := func(name string) field {
		return field{Name: name, Type: "struct", Fields: columns, Optional: true, Logical: topic + ".Value"}
	}
	return &relation{
		name:      name,
		topic:     topic,
		keySchema: field{Type: "struct", Fields: columns[:1], Logical: topic + ".Key"},
		valueSchema: field{Type: "struct", Logical: topic + ".Envelope", Version: 1, Fields: []field{
			image("before"), image("after"), sourceSchema,
			{Name: "op", Type: "string"},
			{Name: "ts_ms", Type: "int64", Optional: true},
			transactionSchema,
		}},
	}
}

var sourceSchema = field{Name: "source", Type: "struct", Logical: "io.debezium.connector.postgresql.Source", Fields: []field{
	{Name: "version", Type: "string"},
	{Name: "connector", Type: "string"},
	{Name: "name", Type: "string"},
	{Name: "ts_ms", Type: "int64"},
	{Name: "snapshot", Type: "string", Optional: true, Logical: "io.debezium.data.Enum", Version: 1},
	{Name: "db", Type: "string"},
	{Name: "sequence", Type: "string", Optional: true},
	{Name: "schema", Type: "string"},
	{Name: "table", Type: "string"},
	{Name: "txId", Type: "int64", Optional: true},
	{Name: "lsn", Type: "int64", Optional: true},
	{Name: "xmin", Type: "int64", Optional: true},
}}

var transactionSchema = field{Name: "transaction", Type: "struct", Optional: true, Logical: "event.block", Version: 1, Fields: []field{
	{Name: "id", Type: "string"},
	{Name: "total_order", Type: "int64"},
	{Name: "data_collection_order", Type: "int64"},
}}

// message is what JsonConverter writes with schemas.enable=true, its default.
type message[Payload any] struct {
	Schema  field   `json:"schema"`
	Payload Payload `json:"payload"`
}

type primaryKey struct {
	ID int64 `json:"id"`
}

type envelope struct {
	Before      row       `json:"before"`
	After       row       `json:"after"`
	Source      source    `json:"source"`
	Op          op        `json:"op"`
	Time        int64     `json:"ts_ms"`
	Transaction *struct{} `json:"transaction"` // null unless provide.transaction.metadata is set
}

type source struct {
	Version   string `json:"version"`
	Connector string `json:"connector"`
	Name      string `json:"name"`
	Time      int64  `json:"ts_ms"`
	Snapshot  string `json:"snapshot"`
	Database  string `json:"db"`
	Sequence  string `json:"sequence"`
	Schema    string `json:"schema"`
	Table     string `json:"table"`
	TxID      int64  `json:"txId"`
	LSN       int64  `json:"lsn"`
	Xmin      *int64 `json:"xmin"`
}

// A connector turns changes into Kafka records as Debezium 2.5 does for PostgreSQL tables with the default replica
// identity, and keeps the positions that they carry.
type connector struct {
	txID       int64
	lsn        int64
	lastCommit string // a JSON value: null until a transaction has been streamed
}

// walRecordBytes is how far a change or a commit moves the log position.
const walRecordBytes = 168

func newConnector() *connector {
	return &connector{txID: 750, lsn: 24_000_000, lastCommit: "null"}
}

// snapshot returns the records of an initial snapshot. Its rows share one position.
func (c *connector) snapshot(rows []row, now time.Time) ([]*kgo.Record, error) {
	records := make([]*kgo.Record, len(rows))
	for i, r := range rows {
		var err error
		if records[i], err = c.record(change{opRead, r}, snapshotMark(rows, i), now); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func snapshotMark(rows []row, i int) string {
	switch {
	case i == len(rows)-1:
		return "last"
	case i == 0:
		return "first"
	case rows[i].relation() != rows[i+1].relation():
		return "last_in_data_collection"
	case rows[i].relation() != rows[i-1].relation():
		return "first_in_data_collection"
	}
	return "true"
}

// transaction returns the records of one committed transaction. A tombstone follows each delete.
func (c *connector) transaction(changes []change, now time.Time) ([]*kgo.Record, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	c.txID++
	var records []*kgo.Record
	for _, ch := range changes {
		c.lsn += walRecordBytes
		record, err := c.record(ch, "false", now)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
		if ch.op == opDelete {
			records = append(records, &kgo.Record{Topic: record.Topic, Key: record.Key})
		}
	}
	c.lsn += walRecordBytes
	c.lastCommit = fmt.Sprintf(`"%d"`, c.lsn)
	return records, nil
}

func (c *connector) record(ch change, snapshot string, now time.Time) (*kgo.Record, error) {
	table := ch.row.relation()
	event := envelope{After: ch.row, Op: ch.op, Time: now.UnixMilli(), Source: source{
		Version: "2.5.4.Final", Connector: "postgresql", Name: topicPrefix, Time: now.UnixMilli(), Snapshot: snapshot,
		Database: topicPrefix, Sequence: fmt.Sprintf(`[%s,"%d"]`, c.lastCommit, c.lsn), Schema: "public",
		Table: table.name, TxID: c.txID, LSN: c.lsn,
	}}
	if ch.op == opDelete {
		event.Before, event.After = ch.row.keyOnly(), nil
	}
	key, err := json.Marshal(message[primaryKey]{table.keySchema, primaryKey{ch.row.key()}})
	if err != nil {
		return nil, fmt.Errorf("encode a key of %s: %w", table.name, err)
	}
	value, err := json.Marshal(message[envelope]{table.valueSchema, event})
	if err != nil {
		return nil, fmt.Errorf("encode a row of %s: %w", table.name, err)
	}
	return &kgo.Record{Topic: table.topic, Key: key, Value: value}, nil
}
