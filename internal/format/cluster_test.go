package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/cluster/clustertest"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/vfs"
)

// frozenClusters is like frozen, by state.Format. Each folder has etcd's keys, the deep store and a member's folder.
var frozenClusters = map[int]string{
	1: "e9248229b073329b324a037597edbe567e1c46b8770d222fe26d9a04597a120b",
}

var clusterAnswers = map[string]string{
	"SELECT id, amount, status, note FROM orders ORDER BY id": `[1,300,"paid","gift"]` + "\n" + `[3,103,"new",null]` + "\n" + `[4,104,"new",null]`,
	"SELECT * FROM paid":              "[1]",
	"SELECT name, total FROM totals":  `["a",3]`,
	"SELECT overall FROM grand_total": "[3]",
}

// Kafka is no part of a fixture, so the answers come from what the cluster itself has stored.
func TestEveryClusterFormatOpens(t *testing.T) {
	for version := 1; version <= state.Format; version++ {
		dir := fmt.Sprint("testdata/cluster-v", version)
		if got := checksumOf(filesIn(dir)); got != frozenClusters[version] {
			t.Errorf("%s is not the folder that was frozen: its SHA-256 is %s", dir, got)
		}
		for _, lost := range []string{"store/", "member/replicas/"} {
			t.Run(fmt.Sprint(version, " without ", lost), func(t *testing.T) {
				files := filesIn(dir)
				maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasPrefix(name, lost) })
				wantClusterAnswers(t, files)
			})
		}
	}
}

func TestTheClusterFixturesWorkloadGivesItsAnswers(t *testing.T) {
	files := runClusterWorkload(t)
	if dir := fmt.Sprint("testdata/cluster-v", state.Format); *addFixture {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("%s is frozen; raise state.Format to add the next", dir)
		}
		place(vfs.OS, dir, files)
	}
	wantClusterAnswers(t, files)
}

// joinAlone starts a cluster's only member, on a folder of the real disk.
func joinAlone(t *testing.T, c *clustertest.Cluster, dir, kafka string) (*clustertest.Member, *site) {
	config := c.Config(vfs.OS, "one", state.Controller, state.Broker, state.Server)
	config.Dir, config.Ingest.Rewrite = dir, map[string]string{brokerName: kafka}
	member := c.Join(config)
	return member, &site{broker: member.Broker, ctx: t.Context()}
}

func wantClusterAnswers(t *testing.T, files map[string][]byte) {
	dir, c := t.TempDir(), clustertest.New(t)
	place(vfs.OS, dir, files)
	c.StoreDir = dir + "/store"
	var keys map[string]json.RawMessage
	check(json.Unmarshal(files["etcd.json"], &keys))
	var txn kv.Txn
	for key, value := range keys {
		txn.Then = append(txn.Then, kv.Op{Key: key, Value: value})
	}
	etcd := c.Etcd.Client()
	defer etcd.Close()
	_, _, err := etcd.Commit(t.Context(), txn)
	check(err)
	_, s := joinAlone(t, c, dir+"/member", c.Kafka)
	for query, want := range clusterAnswers {
		got, err := s.query(query)
		for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); got, err = s.query(query) {
			time.Sleep(10 * time.Millisecond) // until the replicas are open
		}
		if err != nil || got != want {
			t.Errorf("%s\ngot %v:\n%s\nwant:\n%s", query, err, got, want)
		}
	}
}

// runClusterWorkload leaves a table of two shards with a step and a pause, one that was pushed to, and both kinds of view.
func runClusterWorkload(t *testing.T) map[string][]byte {
	dir, c, ctx, kafka := t.TempDir(), clustertest.New(t), t.Context(), startKafka(t, kfake.SeedTopics(2, "orders"))
	c.StoreDir = dir + "/store"
	member, s := joinAlone(t, c, dir+"/member", kafka)
	producer := must(kgo.NewClient(kgo.SeedBrokers(kafka)))
	defer producer.Close()
	produce := func(id int, message string) {
		record := &kgo.Record{Topic: "orders", Key: fmt.Appendf(nil, `{"id":%d}`, id), Value: []byte(message)}
		check(producer.ProduceSync(ctx, record).FirstErr())
		must(s.query("SET waitForSource=true; SELECT count(*) FROM orders"))
	}

	const columns = "id:LONG* amount:LONG status:STRING"
	check(member.Store(ctx, schemaOf("orders", columns)))
	check(member.Store(ctx, define.CreateTable(configOf("orders", streamOf("orders", 2)+`,"upsertConfig":{"mode":"FULL"},"segmentsConfig":{"shards":2}`))))
	for id := 1; id <= 4; id++ {
		produce(id, change("c", id, 100+id, "new"))
	}
	check(member.Store(ctx, schemaOf("orders", columns+" note:STRING")))
	produce(2, change("d", 2, 200, "new"))
	produce(1, strings.Replace(change("u", 1, 300, "paid"), `"first":1`, `"note":"gift"`, 1))
	check(member.Pause(ctx, "orders", "frozen"))

	check(member.Store(ctx, schemaOf("totals", "name:STRING* total:LONG")))
	check(member.Store(ctx, define.CreateTable(configOf("totals", `"upsertConfig":{"mode":"PARTIAL","partialUpsertStrategies":{"total":"INCREMENT"}}`))))
	_, _, err := must(member.Table("totals")).Push(ctx, strings.NewReader(`{"name":"a","total":1} {"name":"a","total":2}`), ingest.PushOptions{})
	check(err)
	must(s.query("CREATE VIEW paid AS SELECT id FROM orders WHERE status = 'paid'"))
	must(s.query("CREATE MATERIALIZED VIEW grand_total AS SELECT sum(total) AS overall FROM totals"))
	for _, name := range member.TableNames() {
		must(must(member.Table(name)).Purge(ctx, false)) // which returns once a checkpoint has the outcome
	}
	member.Stop()

	etcd := c.Etcd.Client()
	defer etcd.Close()
	entries, _, err := etcd.List(ctx)
	check(err)
	files, keys := filesIn(dir), map[string]json.RawMessage{}
	for _, entry := range slices.DeleteFunc(entries, func(e kv.Entry) bool { return e.Lease != 0 }) {
		keys[entry.Key] = []byte(strings.ReplaceAll(string(entry.Value), dir, "/srv"))
	}
	delete(files, "member/lock")
	files["etcd.json"] = must(json.MarshalIndent(keys, "", " "))
	return files
}
