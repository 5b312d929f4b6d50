package format

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vfs"
)

var addFixture = flag.Bool("add-fixture", false, "write the data folder of a new format version; one that exists is never replaced")

// The workload that made the newest fixture must still give its answers, so what is written today is held to them too.
func TestTheFixturesWorkloadGivesItsAnswers(t *testing.T) {
	files := runWorkload(t)
	if dir := fmt.Sprint("testdata/v", codec.Version); *addFixture {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("%s is frozen; raise codec.Version to add the next", dir)
		}
		place(vfs.OS, dir, files)
	}
	disk := vfs.NewMem()
	place(disk, dataDir, files)
	wantAnswers(t, must(open(t, disk, dataDir, startKafka(t))), codec.Version)
}

// A writer fills a data folder, and can keep a table in a state that only a crash would leave.
type writer struct {
	*site
	producer *kgo.Client
	stallAt  atomic.Pointer[func(file string) bool]
	stalled  chan struct{}
	jobs     sync.WaitGroup
}

// runWorkload returns the files of a server that was killed. Between them they have every kind of record, chunk and index.
func runWorkload(t *testing.T) map[string][]byte {
	disk, kafka, killed := vfs.NewMem(), startKafka(t, kfake.SeedTopics(2, "orders", "totals")), make(chan struct{})
	w := &writer{site: must(open(t, disk, dataDir, kafka)), stalled: make(chan struct{}, 2)}
	w.producer = must(kgo.NewClient(kgo.SeedBrokers(kafka), kgo.RecordPartitioner(kgo.ManualPartitioner())))
	defer w.producer.Close()
	disk.SetHook(func(op vfs.Op, file string) error {
		if at := w.stallAt.Load(); op == vfs.OpCreate && at != nil && (*at)(file) {
			w.stallAt.Store(nil)
			w.stalled <- struct{}{}
			<-killed
		}
		return nil
	})
	defer w.jobs.Wait()
	defer close(killed)
	w.writeKinds()
	w.writeTotals()
	w.writeFirsts()
	w.writeOrders()
	must(w.query("CREATE VIEW kinds_flagged AS SELECT id, word FROM kinds WHERE flag"))
	must(w.query("CREATE MATERIALIZED VIEW orders_by_region AS SELECT region, count(*) AS n, sum(amount) AS amount FROM orders GROUP BY region"))
	image, files := disk.Kill(), map[string][]byte{}
	files["catalog.json"] = must(image.ReadFile(dataDir + "/catalog.json"))
	for _, entry := range w.Catalog().Tables {
		for _, name := range must(image.List(path.Join(dataDir, "tables", entry.Folder))) {
			name = path.Join("tables", entry.Folder, name)
			files[name] = must(image.ReadFile(path.Join(dataDir, name)))
		}
	}
	return files
}

func (w *writer) putSchema(name, columns string) { check(w.Store(w.ctx, schemaOf(name, columns))) }

// schemaOf takes columns such as id:INT, with * after a key column and [] after a multi-value one.
func schemaOf(name, columns string) define.Change {
	var fields, key []string
	for column := range strings.FieldsSeq(columns) {
		column, typ, _ := strings.Cut(column, ":")
		typ, isKey := strings.CutSuffix(typ, "*")
		typ, isList := strings.CutSuffix(typ, "[]")
		if fields = append(fields, fmt.Sprintf(`{"name":%q,"dataType":%q,"singleValueField":%t}`, column, typ, !isList)); isKey {
			key = append(key, `"`+column+`"`)
		}
	}
	text := fmt.Appendf(nil, `{"schemaName":%q,"enableColumnBasedNullHandling":true,"dimensionFieldSpecs":[%s],"primaryKeyColumns":[%s]}`,
		name, strings.Join(fields, ","), strings.Join(key, ","))
	return define.PutSchema(must(schema.ParseSchema(text)), define.PutOptions{Create: true, Replace: true, Force: true})
}

func (w *writer) create(name, columns, settings string) *server.Table {
	w.putSchema(name, columns)
	check(w.Store(w.ctx, define.CreateTable(configOf(name, settings))))
	return must(w.Table(name)).(*server.Table)
}

func configOf(name, settings string) *schema.Table {
	return must(schema.ParseTable(fmt.Appendf(nil, `{"tableName":%q,"tableType":"REALTIME",%s}`, name, settings)))
}

func streamOf(topic string, flushRows int) string {
	return fmt.Sprintf(`"tableIndexConfig":{"streamConfigs":{"streamType":"kafka","stream.kafka.topic.name":%q,"stream.kafka.broker.list":%q,`+
		`"realtime.segment.flush.threshold.rows":"%d"}}`, topic, brokerName, flushRows)
}

func (w *writer) push(name string, from, to int, row func(int) string) {
	must(w.run("push " + name + "\n" + strings.Join(messages(from, to, row), "\n")))
}

func messages(from, to int, message func(int) string) (all []string) {
	for i := from; i < to; i++ {
		all = append(all, message(i))
	}
	return all
}

// produce returns once the table of the topic's name has the messages.
func (w *writer) produce(topic string, partition int32, messages ...string) {
	var records []*kgo.Record
	for _, message := range messages {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(message)})
	}
	check(w.producer.ProduceSync(w.ctx, records...).FirstErr())
	check(w.AwaitSource(w.ctx, topic))
}

// writeKinds leaves an append-only table of every type and index, in a merged segment, a sealed one and the log.
func (w *writer) writeKinds() {
	kinds := w.create("kinds", "id:INT flag:BOOLEAN big:LONG same:LONG at:TIMESTAMP ratio:FLOAT price:DOUBLE third:DOUBLE exact:BIG_DECIMAL word:STRING "+
		"note:STRING doc:JSON raw:BYTES ref:UUID ints:INT[] words:STRING[] halves:DOUBLE[]",
		`"tableIndexConfig":{"sortedColumn":["id"],"invertedIndexColumns":["ints"],"rangeIndexColumns":["price"],"bloomFilterColumns":["ref"],"jsonIndexColumns":["doc"]}`)
	row := func(i int) string {
		if i%100 == 7 {
			return fmt.Sprintf(`{"id":%d,"same":42}`, i)
		}
		return fmt.Sprintf(`{"id":%[1]d,"flag":%[2]t,"big":%[3]d,"same":42,"at":%[4]d,"ratio":%[1]d.25,"price":%[5]d.%02[6]d,"third":%[7]v,"exact":"%[8]d.125",`+
			`"word":%[9]q,"note":"parcel %[1]d is left with the neighbour at number %[5]d","doc":{"kind":%[9]q,"items":[{"sku":%[10]d},{"sku":7}],"pad":"%0130[1]d"},`+
			`"raw":"%04[1]x","ref":"00000000-0000-4000-8000-%012[5]d","ints":[%[5]d,%[10]d],"words":[%[9]q,"é"],"halves":[%[10]d.5]}`,
			i, i%3 == 0, int64(i-300)*int64(i-300)*int64(i-300)*300_000_000_007, 1_700_000_000_000+i*1000+i%2, i*37%1009, i%100, float64(i)/3, 300-i,
			[]string{"red", "green", "blue", "grey"}[i%4], i%5)
	}
	w.push("kinds", 300, 600, row)
	check(kinds.Seal(w.ctx))
	w.push("kinds", 0, 300, row)
	check(kinds.Compact(w.ctx))
	w.push("kinds", 600, 610, row)
	check(kinds.Seal(w.ctx))
	w.push("kinds", 610, 613, row)
}

// writeTotals leaves a PARTIAL table that has only a log, with a reload in it.
func (w *writer) writeTotals() {
	const columns = "name:STRING* total:LONG tags:STRING[] version:LONG gone:BOOLEAN"
	settings := streamOf("totals", 1000) +
		`,"upsertConfig":{"mode":"PARTIAL","comparisonColumns":["version"],"deleteRecordColumn":"gone","partialUpsertStrategies":{"total":"INCREMENT","tags":"UNION"}}`
	w.create("totals", columns, settings)
	w.produce("totals", 0, `{"name":"a","total":1,"tags":["x"],"version":1}`, `{"name":"b","total":10,"version":1}`, `{"name":"c","total":100,"version":1}`)
	w.produce("totals", 1, `{"name":"a","total":2,"tags":["y"],"version":5}`, `{"name":"c","gone":true,"version":4}`, `{"name":"c","gone":true,"version":5}`)
	w.putSchema("totals", columns+" loud:STRING")
	check(w.Store(w.ctx, define.UpdateTable(configOf("totals", settings+`,"ingestionConfig":{"transformConfigs":[{"columnName":"loud","transformFunction":"upper(name)"}]}`))))
	for job := must(w.StartReload(w.ctx, "totals")); job.Ended.IsZero(); time.Sleep(time.Millisecond) {
		job = must(w.Reload(w.ctx, job.ID))
		check(job.Err)
	}
	check(w.Pause(w.ctx, "totals", "frozen"))
}

// writeFirsts leaves a dedup table with a merge that no manifest knows yet.
func (w *writer) writeFirsts() {
	firsts := w.create("firsts", "id:LONG* round:INT", `"dedupConfig":{}`)
	for round := range 2 {
		w.push("firsts", 2*round, 2*round+4, func(i int) string { return fmt.Sprintf(`{"id":%d,"round":%d}`, i, round) })
		check(firsts.Seal(w.ctx))
	}
	var merged atomic.Bool
	w.stallAt.Store(new(func(file string) bool {
		if strings.Contains(file, "firsts") && strings.HasSuffix(file, ".segment") {
			merged.Store(true)
		}
		return merged.Load() && strings.Contains(file, "firsts") && strings.Contains(file, "manifest")
	}))
	w.jobs.Go(func() { _ = firsts.Compact(w.ctx) })
	<-w.stalled
	w.push("firsts", 5, 8, func(i int) string { return fmt.Sprintf(`{"id":%d,"round":2}`, i) })
}

// change returns a Debezium event at a position in PostgreSQL's log.
func change(op string, id, position int, status string) string {
	side := "after"
	if op == "d" {
		side = "before"
	}
	return fmt.Sprintf(`{"op":%q,%q:{"region":%q,"id":%d,"amount":%d,"status":%q,"first":1,"second":2},%s}`,
		op, side, []string{"east", "west"}[id%2], id, position, status, source(position))
}

func source(position int) string {
	return fmt.Sprintf(`"source":{"connector":"postgresql","snapshot":"false","lsn":%d,"sequence":"[\"%[1]d\",\"%[1]d\"]"}`, position)
}

// writeOrders leaves a FULL table to which everything has happened twice: before its manifest, and in its log.
func (w *writer) writeOrders() {
	const columns = "region:STRING* id:LONG* amount:LONG status:STRING "
	orders := w.create("orders", columns+"first:INT second:INT", streamOf("orders", 20)+`,"upsertConfig":{"mode":"FULL"}`)
	for round, dropped := range []string{"second:INT", "first:INT"} { // so first is dropped, and then added again
		ids, at := 100*round, 1000*(round+1)
		created := func(i int) string { return change("c", i, at+100+i-ids, "new") }
		w.produce("orders", 0, change("c", ids+50, 5*(round+1), "truncated"), fmt.Sprintf(`{"op":"t",%s}`, source(5*(round+1)+2)))
		w.produce("orders", 0, messages(ids, ids+6, created)...)
		w.produce("orders", 1, change("u", ids+1, at+200, "paid"), change("d", ids+2, at+201, "new"), change("u", ids+3, at+1, "late"),
			change("u", ids+60, at+202, schema.DefaultPlaceholder), fmt.Sprintf("not JSON %d", round))
		w.putSchema("orders", columns+dropped)
		if round == 1 {
			w.stallAt.Store(new(func(file string) bool { return strings.Contains(file, "orders") && strings.HasSuffix(file, ".segment") }))
		}
		w.produce("orders", 0, messages(ids+6, ids+17, created)...)
		for round == 0 && !must(orders.Segments(w.ctx))[0].Sealed {
			time.Sleep(time.Millisecond)
		}
	}
	<-w.stalled
	check(w.Pause(w.ctx, "orders", ""))
}
