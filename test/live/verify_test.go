package live

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func postgresURL() string {
	c := live.Postgres.Connector
	return fmt.Sprintf("postgres://shop@%s:%s/shop?sslmode=disable", c["database.hostname"], c["database.port"])
}

// wantVerify runs gamay verify, which must exit with the status and print each of the parts.
func (s *server) wantVerify(t *testing.T, status int, args []string, parts ...string) {
	t.Helper()
	output, err := s.Verify(ctx, status, args...)
	check(t, err)
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("%q is not in:\n%s", part, output)
		}
	}
}

// The events are written here, so that they can come in any order. Their positions lie far below the log's end, as those
// of a quiet table's connector do.
func TestVerifyRepairsAmongTheStreamsChanges(t *testing.T) {
	execute(t, live.Postgres, `CREATE SCHEMA mended; CREATE TABLE mended.stock (id int PRIMARY KEY, qty int, counted timestamp, note text);
		INSERT INTO mended.stock SELECT n, 10 * n, '1970-01-01 00:00:01', CASE WHEN n > 1 THEN 'long note' END FROM generate_series(1, 4) n`)
	const topic = "db.mended.stock"
	check(t, live.Kafka.CreateTopic(ctx, topic, 1))
	producer := must(live.Kafka.NewClient(kgo.DefaultProduceTopic(topic)))
	defer producer.Close()
	send := func(op string, id, qty, commit int) {
		image, note := map[string]string{"u": "after", "d": "before"}[op], map[bool]any{true: "long note"}[id > 1]
		check(t, producer.ProduceSync(ctx, &kgo.Record{Key: fmt.Appendf(nil, `{"id":%d}`, id), Value: []byte(toJSON(object{
			"op": op, image: object{"id": id, "qty": qty, "counted": 1000, "note": note},
			"source": object{"connector": "postgresql", "sequence": fmt.Sprintf(`["%d","%d"]`, commit, commit+50)},
		}))}).FirstErr())
	}
	s := serve(t, "stock")
	config := object{"tableName": "stock", "tableType": "REALTIME", "upsertConfig": object{"mode": "FULL"}, "ingestionConfig": object{
		"streamIngestionConfig": streamOf(topic, nil), "transformConfigs": []object{{"columnName": "twice", "transformFunction": "2 * qty"}},
	}}
	check(t, s.CreateTable(ctx, `{"schemaName": "stock", "primaryKeyColumns": ["id"], "enableColumnBasedNullHandling": true, "dimensionFieldSpecs": [
		{"name": "id", "dataType": "STRING"}, {"name": "qty", "dataType": "INT"}, {"name": "counted", "dataType": "LONG"}, {"name": "twice", "dataType": "LONG"},
		{"name": "note", "dataType": "STRING", "notNull": true, "defaultNullValue": "none", "maxLength": 4}]}`, toJSON(config)))
	older := func() {
		send("u", 1, 10, 100)
		send("u", 2, 7, 200)
		send("d", 3, 0, 300)
		send("u", 4, 40, 400)
		send("u", 9, 90, 500)
	}
	older()
	flags := []string{"stock", "--source", postgresURL(), "--settle", "1ms"}
	s.wantVerify(t, 0, append(flags, "--repair"), "1 changed, 1 missing, 1 extra; 3 repaired",
		"not compared: twice: a transform computes it", "counted is compared as milliseconds")
	const query = "SELECT id, qty, twice FROM stock ORDER BY id"
	older()
	check(t, s.gives("stock", query, `[["1",10,20],["2",20,40],["3",30,60],["4",40,80]]`)(ctx))
	send("u", 2, 21, 501)
	send("d", 3, 0, 502)
	send("u", 9, 91, 503)
	check(t, s.gives("stock", query, `[["1",10,20],["2",21,42],["4",40,80],["9",91,182]]`)(ctx))

	// What a connector has yet to read is no difference.
	execute(t, live.Postgres, "SELECT pg_create_logical_replication_slot('stopped', 'pgoutput')", "UPDATE mended.stock SET qty = 0 WHERE id = 1")
	defer execute(t, live.Postgres, "SELECT pg_drop_replication_slot('stopped')")
	s.wantVerify(t, 4, append(flags, "--slot", "stopped", "--patience", "1ms"), `unsettled id="1"`, "nothing reads slot stopped")
	s.wantVerify(t, 4, append(flags, "--source-table", "mended.stok"), "there is no table mended.stok")
}

// verify has gamay verify agree that the tables from PostgreSQL are equal, and then find and mend spoiled rows in them.
func (p plant) verify(t *testing.T) {
	for _, r := range p.routes {
		if r.source.Database != live.Postgres {
			continue
		}
		flags := []string{"--source", postgresURL(), "--slot", r.name, "--settle", "1ms", "--patience", "3m", "--range-rows", "40"}
		for _, tb := range r.tables() {
			if report, err := r.gamay.Verified(ctx, append(flags, tb.name)...); err != nil || len(report.NotCompared) > 0 || report.InFlight > 0 {
				t.Errorf("%s, table %s: %+v, %v", r.name, tb.name, report, err)
			}
		}
		var blanks []string
		for _, row := range must(r.gamay.query(ctx, "items", "SELECT id FROM items ORDER BY id LIMIT 20")).Rows {
			blanks = append(blanks, fmt.Sprintf(`{"id":%s}`, row[0]))
		}
		check(t, r.gamay.Spoil(ctx, "items", blanks...))
		if report, err := r.gamay.Verified(ctx, append(flags, "items", "--repair")...); err != nil || report.Repaired != len(blanks) {
			t.Errorf("%s: the repair gave %+v, %v", r.name, report, err)
		}
		r.compare(t, time.Now())
	}
}
