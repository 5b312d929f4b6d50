package web

import (
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/vfs"
)

var (
	arrangements     = flag.Uint64("arrangements", 1, "how many random arrangements TestTheSameAnswersHoweverArranged tries for each workload")
	arrangedSeeds    = flag.Uint64("workloads", 1, "how many seeded workloads it tries, each with its own queries")
	arrangedChanges  = flag.Int("changes", 2000, "how many changes each of a workload's tables has")
	indexSettingKeys = []string{"invertedIndexColumns", "rangeIndexColumns", "bloomFilterColumns", "jsonIndexColumns", "sortedColumn"}
)

// A workload is the changes of four kinds of table in two stages, and the queries that follow each stage.
type arrangedWorkload struct {
	stages  [][2]modelStage // by table
	queries [2][]modelQuery
}

func newArrangedWorkload(seed uint64, changes int) *arrangedWorkload {
	w, r := new(arrangedWorkload), rand.New(rand.NewPCG(seed, 1))
	for i := range modelTables {
		w.stages = append(w.stages, stagesOf(&modelTables[i], r, changes))
		for stage := range w.queries {
			w.queries[stage] = append(w.queries[stage], (&questioner{r, &modelTables[i], w.stages[i][stage].rows}).queries()...)
		}
	}
	return w
}

// One workload gives the same answers whatever the partitions, batches, thresholds and indexes, and whenever segments
// are sealed, merged, purged or reloaded, and the server is restarted, loses power or is restored from a backup.
// Rows, conditions and groups are held to a model. Other queries are held to a server on which none of that happens.
func TestTheSameAnswersHoweverArranged(t *testing.T) {
	for seed := range *arrangedSeeds {
		w := newArrangedWorkload(seed, *arrangedChanges)
		try := func(name string, a *arrangement) bool {
			return t.Run(fmt.Sprint(seed, "/", name), func(t *testing.T) {
				for _, difference := range a.run(t, w) {
					t.Error(difference)
				}
				if a.indexesAll {
					a.wantEveryKindOfIndex()
				}
			})
		}
		if !try("plain", &arrangement{plain: true}) {
			continue
		}
		try("indexed", &arrangement{Rand: rand.New(rand.NewPCG(seed, 0)), indexesAll: true})
		for n := range *arrangements {
			try(fmt.Sprint(n), &arrangement{Rand: rand.New(rand.NewPCG(seed, n+1))})
		}
	}
}

func TestLostChangesShowInAnArrangement(t *testing.T) {
	w := newArrangedWorkload(0, 200)
	for i := range w.stages {
		w.stages[i][1].changes = w.stages[i][1].changes[:len(w.stages[i][1].changes)-4]
	}
	differences := strings.Join((&arrangement{plain: true}).run(t, w), "\n")
	for _, table := range modelTables {
		if !strings.Contains(differences, "FROM "+table.name+" WHERE true") {
			t.Errorf("nothing shows in %s", table.name)
		}
	}
}

// An arrangement is one way to take a workload in.
type arrangement struct {
	*rand.Rand
	plain      bool // one partition, one batch, no index and no seal
	indexesAll bool // and compacts before it asks

	*site
	disk     *vfs.Mem
	brokers  string
	producer *kgo.Client
	tables   []*arrangedTable
	beside   sync.WaitGroup // requests that run beside ingest and queries
}

type arrangedTable struct {
	*modelTable
	partitions, batch int
	pushed            bool
	flushRows         int
	indexes           map[string][]string
	hasTwice, isStale bool // a stale table has rows that lack it
}

// run returns how the answers differ from those that are wanted. The plain arrangement fills in those that are not known.
func (a *arrangement) run(t *testing.T, w *arrangedWorkload) (differences []string) {
	a.open(t, len(w.stages[0][0].changes))
	defer a.beside.Wait()
	for stage := range w.queries {
		a.feed(w, stage)
		a.settle()
		for i := range w.queries[stage] {
			q := &w.queries[stage][i]
			got := a.answer(q.sql)
			if !q.ordered {
				slices.Sort(got)
			}
			if q.want == nil && a.plain {
				q.want = got
			} else if q.want != nil && !slices.Equal(got, q.want) && len(differences) < 500 {
				at := 0
				for at < min(len(got), len(q.want)) && got[at] == q.want[at] {
					at++
				}
				differences = append(differences, fmt.Sprintf("after stage %d, %.600s\nhas %d rows, and wants %d; from row %d on:\n got %.700q\nwant %.700q",
					stage, q.sql, len(got), len(q.want), at, strings.Join(got[at:], " "), strings.Join(q.want[at:], " ")))
			}
		}
	}
	return differences
}

func (a *arrangement) open(t *testing.T, changes int) {
	cluster := kfake.MustCluster(kfake.NumBrokers(1))
	t.Cleanup(cluster.Close)
	a.brokers, a.disk = cluster.ListenAddrs()[0], vfs.NewMem()
	a.producer = must(kgo.NewClient(kgo.SeedBrokers(a.brokers), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10*time.Millisecond)))
	t.Cleanup(a.producer.Close)
	a.site = start(t, a.disk, Limits{})
	for i := range modelTables {
		table := &arrangedTable{modelTable: &modelTables[i], partitions: 1, batch: changes, flushRows: 5_000_000, hasTwice: true}
		if !a.plain {
			table.partitions, table.batch = 1+a.IntN(5), oneOf(a.Rand, changes/100, changes/10, changes)
			table.pushed, table.hasTwice = i > 0 && a.IntN(2) == 0, a.IntN(2) == 0
			table.isStale = !table.hasTwice
			a.rearrange(table, changes)
		}
		if err := cluster.CreateTopic(table.name, int32(table.partitions), nil); err != nil {
			t.Fatal(err)
		}
		a.tables = append(a.tables, table)
		a.want("POST /tableConfigs", a.configOf(table), 200, "")
	}
	a.answer("CREATE MATERIALIZED VIEW totals AS SELECT kind, count(*) AS orders, sum(exact) AS exact, max(note) AS note FROM orders GROUP BY kind")
}

// rearrange chooses a table's threshold and indexes.
func (a *arrangement) rearrange(table *arrangedTable, changes int) {
	table.flushRows = 1 + a.IntN(oneOf(a.Rand, changes/20, changes/2, 2*changes)) + changes/100
	table.indexes = map[string][]string{}
	for _, key := range indexSettingKeys {
		for _, i := range a.Perm(len(table.columns)) {
			c := table.columns[i]
			suits := map[string]bool{
				"invertedIndexColumns": true, "rangeIndexColumns": true, "bloomFilterColumns": c.dataType != "BOOLEAN",
				"jsonIndexColumns": c.dataType == "JSON", "sortedColumn": isSingle(c) && table.indexes[key] == nil,
			}
			if suits[key] && (a.indexesAll || a.IntN(3) == 0) {
				table.indexes[key] = append(table.indexes[key], c.name)
			}
		}
	}
}

func (a *arrangement) configOf(table *arrangedTable) string {
	var fields []string
	for _, c := range table.columns {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"dataType":%q,"singleValueField":%v}`, c.name, strings.TrimSuffix(c.dataType, "[]"), isSingle(c)))
	}
	if table.hasTwice && table.name != "counters" {
		fields = append(fields, `{"name":"twice","dataType":"LONG","transformFunction":"customer * 2"}`)
	}
	return fmt.Sprintf(`{"tableName":%q,"schema":{"schemaName":%[1]q,"enableColumnBasedNullHandling":true,"primaryKeyColumns":%s,"dimensionFieldSpecs":[%s]},
		"realtime":{"tableName":%[1]q,"tableType":"REALTIME",%[4]s,"tableIndexConfig":%s,"ingestionConfig":{"streamIngestionConfig":{"streamConfigMaps":[{
		"stream.kafka.topic.name":%[1]q,"stream.kafka.broker.list":%[6]q,"stream.kafka.consumer.prop.auto.offset.reset":"smallest",
		"realtime.segment.flush.threshold.rows":"%d"}]}}}}`,
		table.name, must(json.Marshal(table.key)), strings.Join(fields, ","), table.config, must(json.Marshal(table.indexes)), a.brokers, table.flushRows)
}

// feed sends a stage's changes in batches of random sizes, and about a dozen times does something in between.
func (a *arrangement) feed(w *arrangedWorkload, stage int) {
	for i, table := range a.tables {
		changes := w.stages[i][stage].changes
		for rest := changes; len(rest) > 0; {
			size := len(rest)
			if !a.plain {
				size = min(size, 1+a.IntN(table.batch))
			}
			a.deliver(table, slices.Concat(rest[:size]...))
			if rest = rest[size:]; !a.plain && a.IntN(len(changes)) < 3*size {
				a.meddle(table, len(changes))
			}
		}
	}
}

func (a *arrangement) deliver(table *arrangedTable, records []*kgo.Record) {
	var lines []byte
	for i, r := range records {
		lines = append(append(lines, r.Value...), '\n')
		records[i] = &kgo.Record{Topic: table.name, Partition: int32(crc32.ChecksumIEEE(r.Key) % uint32(table.partitions)), Key: r.Key, Value: r.Value, Headers: r.Headers}
	}
	if table.pushed {
		a.want("POST /ingest/"+table.name, string(lines), 200, "")
	} else if err := a.producer.ProduceSync(a.Context(), records...).FirstErr(); err != nil {
		a.Fatal(err)
	}
}

func (a *arrangement) meddle(table *arrangedTable, changes int) {
	if a.IntN(2) == 0 {
		a.answer("SELECT count(*) FROM " + table.name) // else the table may be anywhere in its topic
	}
	switch dice := a.IntN(12); {
	case dice < 6:
		request, s := "POST /tables/"+table.name+"/"+oneOf(a.Rand, "forceCommit", "compact", "compact", "purge"), a.site
		if a.beside.Wait(); dice < 2 {
			s.want(request, "", 200, "")
		} else {
			a.beside.Go(func() { s.want(request, "", 200, "") })
		}
	case dice < 8:
		a.rearrange(table, changes)
		table.hasTwice = true
		a.want("PUT /tableConfigs/"+table.name+"?reload=true", a.configOf(table), 200, "")
	case dice == 8:
		a.want("POST /segments/"+table.name+"/reload", "", 200, "")
	case dice == 9:
		a.restart(a.disk)
	case dice == 10:
		a.restart(a.disk.Crash(nil))
	default:
		reply := must(a.http.Client().Post(a.http.URL+"/backup", "", nil)) //nolint:bodyclose // it is closed, but must hides that
		defer reply.Body.Close()
		archive := string(must(io.ReadAll(reply.Body)))
		a.restart(vfs.NewMem())
		a.want("POST /restore", archive, 200, "")
	}
}

func (a *arrangement) restart(disk *vfs.Mem) {
	a.beside.Wait()
	a.stop()
	a.disk, a.site = disk, start(a.T, disk, Limits{})
}

// settle gives the column twice to the rows that lack it.
func (a *arrangement) settle() {
	for _, table := range a.tables {
		if table.isStale {
			table.hasTwice, table.isStale = true, false
			a.want("PUT /tableConfigs/"+table.name, a.configOf(table), 200, "")
			a.answer("SELECT count(*) FROM " + table.name)
			job := reloadJobID.FindStringSubmatch(a.want("POST /segments/"+table.name+"/reload", "", 200, "").body)[1]
			for strings.Contains(a.send("GET /segments/segmentReloadStatus/"+job, "").body, "IN_PROGRESS") {
				time.Sleep(time.Millisecond)
			}
			a.want("GET /segments/segmentReloadStatus/"+job, "", 200, "COMPLETED")
		}
		if a.answer("SELECT count(*) FROM " + table.name); a.indexesAll || !a.plain && a.IntN(4) == 0 {
			a.want("POST /tables/"+table.name+"/compact", "", 200, "")
		}
	}
}

var reloadJobID = regexp.MustCompile(`reloadJobId\\":\\"([^\\]+)`)

func (a *arrangement) answer(sql string) []string {
	a.Helper()
	body := must(json.Marshal(map[string]string{"sql": sql, "queryOptions": "waitForSource=true;timeoutMs=120000"}))
	reply := a.send("POST /query/sql", string(body))
	var answer struct{ ResultTable *struct{ Rows []any } }
	decoder := json.NewDecoder(strings.NewReader(reply.body))
	if decoder.UseNumber(); decoder.Decode(&answer) != nil || answer.ResultTable == nil {
		a.Fatalf("%.600s: %.600s", sql, reply.body)
	}
	lines := make([]string, len(answer.ResultTable.Rows))
	for i, row := range answer.ResultTable.Rows {
		lines[i] = cellText(row)
	}
	return lines
}

// wantEveryKindOfIndex checks that the workload is one for which indexes are built.
func (a *arrangement) wantEveryKindOfIndex() {
	var answer struct {
		Indexes []struct {
			Type          string
			BlocksIndexed int
		}
	}
	if err := json.Unmarshal([]byte(a.send("GET /tables/events/indexes", "").body), &answer); err != nil {
		a.Fatal(err)
	}
	blocks := map[string]int{}
	for _, index := range answer.Indexes {
		blocks[index.Type] += index.BlocksIndexed
	}
	for _, kind := range []string{"inverted", "range", "bloom", "json"} {
		if blocks[kind] == 0 {
			a.Errorf("no block has a %s index: %v", kind, blocks)
		}
	}
}
