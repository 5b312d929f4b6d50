package live

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/test/internal/stack"
)

// A route is one way from a source into Gamay: a connector, its topics, and a server whose tables follow them.
type route struct {
	name       string // also the connector's, and the start of its topics'
	source     *source
	schemas    bool
	partitions int
	flatten    string // delete.tombstone.handling.mode, or empty for envelopes
	mirrored   bool   // gamay mirror creates the tables

	gamay *server
}

// tables leaves out those that flattened rows cannot follow, as they carry no truncate.
func (r *route) tables() []*table {
	return slices.DeleteFunc(slices.Clone(r.source.tables), func(tb *table) bool { return tb.truncated && r.flatten != "" })
}

func (r *route) qualified(table string) string { return r.source.schema + "." + table }
func (r *route) topic(table string) string     { return r.name + "." + r.qualified(table) }
func (r *route) signals() string               { return "signal_" + r.name }
func (r *route) notifications() string         { return "notifications." + r.name }

func (r *route) qualifiedTables() (list []string) {
	for _, tb := range r.tables() {
		list = append(list, r.qualified(tb.name))
	}
	return list
}

// settings are those that docs/debezium.md recommends, and the route's own.
func (r *route) settings(serverID int) stack.Settings {
	settings := r.source.Connector.With(stack.Settings{
		"topic.prefix":           r.name,
		"table.include.list":     strings.Join(append(r.qualifiedTables(), r.qualified(r.signals())), ","),
		"signal.data.collection": r.qualified(r.signals()),
		"skipped.operations":     "none", "event.converting.failure.handling.mode": "fail", "heartbeat.interval.ms": "10000",
		"incremental.snapshot.chunk.size": "64", "poll.interval.ms": "100",
		"notification.enabled.channels": "sink", "notification.sink.topic.name": r.notifications(),
	})
	for _, converter := range []string{"key.converter", "value.converter"} {
		settings[converter] = "org.apache.kafka.connect.json.JsonConverter"
		settings[converter+".schemas.enable"] = fmt.Sprint(r.schemas)
		settings[converter+".replace.null.with.default"] = "false"
	}
	position := "source.sequence,source.lsn"
	if r.source.Database == live.Postgres {
		settings = settings.With(stack.Settings{"slot.name": r.name, "publication.name": r.name, "publication.autocreate.mode": "filtered"})
	} else {
		position = "source.file,source.pos,source.row"
		settings = settings.With(stack.Settings{
			"database.server.id": fmt.Sprint(serverID), "bigint.unsigned.handling.mode": "precise",
			"schema.history.internal.kafka.bootstrap.servers": live.Kafka.Address, "schema.history.internal.kafka.topic": "history." + r.name,
		})
	}
	if r.flatten != "" {
		settings = settings.With(stack.Settings{
			"transforms": "flat", "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState",
			"transforms.flat.delete.tombstone.handling.mode": r.flatten, "transforms.flat.replace.null.with.default": "false",
			"transforms.flat.add.fields": "op,source.snapshot,source.ts_ms," + position,
		})
	}
	return settings
}

const signalColumns = "(id varchar(64) PRIMARY KEY, type varchar(32) NOT NULL, data varchar(2048))"

// connect starts the connector. Its signal table must exist.
func (r *route) connect(t *testing.T, serverID int) {
	for _, tb := range r.tables() {
		check(t, live.Kafka.CreateTopic(ctx, r.topic(tb.name), r.partitions))
	}
	check(t, live.Kafka.CreateTopic(ctx, r.notifications(), 1))
	check(t, live.Connect.Create(ctx, r.name, r.settings(serverID)))
}

func (r *route) signalSnapshot(t *testing.T) {
	request := toJSON(object{"type": "incremental", "data-collections": r.qualifiedTables()})
	execute(t, r.source.Database, fmt.Sprintf("INSERT INTO %s VALUES ('again', 'execute-snapshot', %s)", r.signals(), quote(request)))
}

// awaitSnapshot waits until the connector reports the end of a snapshot of that kind, "Initial" or "Incremental".
func (r *route) awaitSnapshot(t *testing.T, kind string) {
	check(t, live.Connect.Await(ctx, r.name, func(ctx context.Context) error {
		records, err := live.Kafka.Read(ctx, r.notifications())
		if err == nil && !slices.ContainsFunc(records, func(record *kgo.Record) bool {
			return bytes.Contains(record.Value, []byte(`"`+kind+` Snapshot"`)) && bytes.Contains(record.Value, []byte(`"COMPLETED"`))
		}) {
			err = fmt.Errorf("%s has not completed its %s snapshot", r.name, kind)
		}
		return err
	}))
}

func (r *route) createTables(t *testing.T) {
	if r.mirrored {
		// Mirror learns from messages, and those of a snapshot may still be on their way when its end is reported.
		for _, tb := range r.tables() {
			check(t, live.Connect.Await(ctx, r.name, func(ctx context.Context) error {
				records, err := live.Kafka.Read(ctx, r.topic(tb.name))
				if err == nil && len(records) == 0 {
					err = fmt.Errorf("topic %s is empty", r.topic(tb.name))
				}
				return err
			}))
		}
		_, err := r.gamay.Run(ctx, "mirror", "kafka://"+live.Kafka.Address, "--topics", r.topic("*"))
		check(t, err)
		return
	}
	for _, tb := range r.tables() {
		config := object{
			"tableName": tb.name, "tableType": "REALTIME", "upsertConfig": object{"mode": "FULL"},
			"ingestionConfig": object{"streamIngestionConfig": streamOf(r.topic(tb.name), nil), "debeziumConfig": r.debeziumConfig(tb)},
		}
		check(t, r.gamay.CreateTable(ctx, toJSON(schemaOf(tb, r.source.columnsOf(tb))), toJSON(config)))
	}
}

// widen prepares the tables for the added column. Where messages have schemas, autoAddColumns does that.
func (r *route) widen(t *testing.T) {
	if r.schemas {
		return
	}
	for _, tb := range r.tables() {
		_, err := r.gamay.Post(ctx, "/schemas", []byte(toJSON(schemaOf(tb, append(r.source.columnsOf(tb), addedColumn)))))
		check(t, err)
	}
}

func schemaOf(tb *table, columns []column) object {
	var fields []object
	for _, c := range columns {
		dataType, isArray := strings.CutSuffix(c.gamay, "_ARRAY")
		fields = append(fields, object{"name": c.name, "dataType": dataType, "singleValueField": !isArray})
	}
	return object{"schemaName": tb.name, "enableColumnBasedNullHandling": true, "dimensionFieldSpecs": fields, "primaryKeyColumns": names(tb.key())}
}

func (r *route) debeziumConfig(tb *table) object {
	if r.schemas {
		return object{"autoAddColumns": true}
	}
	hints := object{}
	for _, c := range append(r.source.columnsOf(tb), addedColumn) {
		if c.hint != "" {
			hints[c.name] = c.hint
		}
	}
	return object{"columnTypes": hints}
}

func (r *route) awaitMark(label string) error {
	sql := fmt.Sprintf("SELECT label FROM items WHERE id = %d", markID)
	return live.Connect.Await(ctx, r.name, r.gamay.gives("items", sql, toJSON([][]string{{label}})))
}
