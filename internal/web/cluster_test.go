package web

import (
	"encoding/json"
	"log/slog"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster"
	"github.com/gamay-db/gamay/internal/cluster/clustertest"
	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vfs"
)

// TestTheAPIOfACluster runs again the tests that look only at what a client can see.
func TestTheAPIOfACluster(t *testing.T) {
	for _, test := range []func(*testing.T){
		TestLifeOfASchemaAndATable, TestBodies, TestQueryRoutes, TestForceCommit, TestRejectedMessagesComeNewestFirst,
		TestCompactFreesDeadRowsAndKeepsTheAnswer, TestIndexesShowWhatIsBuilt, TestTheDatabaseHeader, TestDiscovery,
		TestAPauseSurvivesRestartsAndUpdates, TestResumingOverAGap, TestBackfillAndUnresolvedValues, TestColumnsAreAddedAsTheyAppear,
		TestReloadFillsDerivedColumns, TestPreviewStoresNothing, TestABackfillThatCannotApplySaysSo, TestManyColumnsAreAddedAtOnce,
		TestOnlyAnAdminChangesViews, TestNoRouteAndNoLogShowsASecret, TestRunningQueriesAreListedAndCancelled,
		TestVersionsSayWhereEachRowCameFrom, TestVersionsOfACompositeKey, TestATableIsInferredFromATopic, TestKafkaRoutesShowNoSecret,
		TestOfflineAndHybridTables, TestTableConfigs, TestAHybridTableShowsRowsWhoseTimeIsADefault, TestViewsLastAndLookLikeTables,
		TestRebuildRefillsFromTheTopic, TestRebuildOfAPausedTableFindsNewColumns, TestNoQueryFailsOrGoesBackDuringRebuilds,
		TestRebuildThatWouldLoseRowsNeedsForce, TestRebuildCountsOnlyPushedRowsThatAreLive,
		TestAfterAPurgeADeletedRowIsInNoFile, TestAPurgeErasesTheRowThatADeleteColumnMarks,
		TestDebeziumTopicToSQL, TestTheEndIsFixedWhenTheTableIsCreated, TestTheEndIsFixedWhenAnUpdateAddsTheStream,
		TestAMisspeltTopicCanBeCorrected,
	} {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), ".Test")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// A fleet is a cluster whose members each have a disk and a site.
type fleet struct {
	*clustertest.Cluster
	test    *testing.T
	members map[string]*clustertest.Member
}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	return &fleet{clustertest.New(t), t, map[string]*clustertest.Member{}}
}

func (f *fleet) add(name string, roles ...state.Role) *site {
	var disk vfs.FS = vfs.NewMem()
	if before := f.members[name]; before != nil {
		disk = before.Config.FS
	}
	f.members[name] = f.Start(disk, name, roles...)
	return serveMember(f.test, f.members[name], Limits{}, Options{}, f.Log)
}

func (s *site) createOrders(table string) {
	s.Helper()
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", table, 200, "")
}

func (s *site) layout() (layout service.Layout) {
	if err := json.Unmarshal([]byte(s.want("GET /cluster", "", 200, "").body), &layout); err != nil {
		s.Fatal(err)
	}
	return layout
}

// keepAsking runs a query until stop is called, and wants the same rows each time.
func (s *site) keepAsking(sql, rows string) (stop func()) {
	done := make(chan struct{})
	var asking sync.WaitGroup
	asking.Go(func() {
		for !s.Failed() {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				s.wantSQL(sql, `"rows":`+rows+"}")
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		asking.Wait()
	})
	s.Cleanup(stop)
	return stop
}

func TestOneProcessIsInNoCluster(t *testing.T) {
	s := start(t, vfs.NewMem(), Limits{})
	s.want("GET /cluster", "", 200, `{"clustered":false,"warnings":[],"members":[],"tables":[]}`)
	s.want("POST /cluster/members/x/drain", "", 404, "standalone server")
}

func TestEachRoleServesItsRoutes(t *testing.T) {
	f := newFleet(t)
	server := f.add("server", state.Server)
	server.want("GET /health", "", 200, "OK")
	server.want("GET /tables", "", 421, "none is running")
	controller := f.add("controller", state.Controller)
	controller.want("GET /instances", "", 200, `["Broker_127.0.0.1_`)
	one, _ := f.add("one", state.Broker), f.add("two", state.Broker)
	server.await("POST /query/sql", "http://controller:9000, http://one:9000, http://two:9000")

	// Each request goes to another member than the last, and must find what that one did.
	one.want("POST /schemas", ordersSchema, 200, "")
	controller.want("POST /tables", ordersTable, 200, "")
	one.want("POST /ingest/orders", `{"id":1}`, 200, `"accepted":1`)
	controller.wantSQL("CREATE VIEW v AS SELECT id FROM orders", "View v")
	one.wantSQL("SELECT * FROM v", `"rows":[[1]]`)

	controller.want("GET /brokers/tables", "", 200, `"orders":["Broker_one_8099","Broker_two_8099"]`)
	controller.want("GET /instances/Broker_two_8099", "", 200, `"hostName":"two"`)
	one.want("DELETE /query/Broker_two_8099/1", "", 421, "send that to Broker_two_8099")
	f.members["two"].Leave(t.Context())
	controller.await("GET /brokers/tables/orders", `["Broker_one_8099"]`)
	one.want("POST /backup", "", 501, "deep store")
	one.want("POST /restore", "", 501, "deep store")
}

func TestWhatAClusterRefuses(t *testing.T) {
	f, shop := newFleet(t), newShop(t)
	s := f.add("all", state.Controller, state.Broker, state.Server)
	s.createOrders(with(shop.table(""), `"segmentsConfig":{"shards":3}`))
	s.want("POST /ingest/orders", `{"id":1}`, 400, "shards")
	s.wantSQL("CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM orders", "the table orders is spread over 3 shards")
	s.want("GET /views", "", 200, "[]")
	s.want("DELETE /tables/orders", "", 200, "")
	fromSlot := with(ordersTable, `"ingestionConfig":{"postgresConfig":{"url":"postgres://ana@`+shop.broker+`/shop","mirror":"shop","table":"orders"}}`)
	s.want("POST /tables", fromSlot, 400, "a cluster cannot read a PostgreSQL slot")
}

func TestTheStatusWarnsOfWhatOnlyAClusterHas(t *testing.T) {
	f, shop := newFleet(t), newShop(t)
	s := f.add("all", state.Controller, state.Broker, state.Server)
	s.createOrders(shop.table(""))
	shop.write(1, "c", "NEW")
	s.wantRows("SELECT status FROM orders", `[["NEW"]]`)
	s.want("POST /ingest/orders", `{"id":1,"status":"PUSHED"}`, 200, "")
	s.want("PUT /tables/orders", with(shop.table(""), `"segmentsConfig":{"shards":3,"replication":2}`), 200, "")
	for _, warning := range []string{"the order of arrival decides", "has 1 of its 2 replicas", "keeps 1 until it is rebuilt"} {
		s.await("GET /tables/orders/status", warning)
	}
}

func TestAMemberWithAnotherDeepStoreIsNamed(t *testing.T) {
	f := newFleet(t)
	s := f.add("front", state.Controller, state.Broker)
	f.StoreDir = t.TempDir()
	stray := f.add("stray", state.Server)
	s.await("GET /cluster", "neither may find the other's checkpoints")
	stray.stop()
	s.await("GET /cluster", `"warnings":[]`)
}

func TestPushesNeedKafkaOnEveryMember(t *testing.T) {
	f := newFleet(t)
	kafka := f.Kafka
	f.Kafka = ""
	s, server := f.add("front", state.Controller, state.Broker), f.add("a", state.Server)
	s.createOrders(ordersTable)
	s.want("POST /ingest/orders", `{"id":1}`, 400, "--kafka")

	f.Kafka = kafka
	s.stop()
	s = f.add("front", state.Controller, state.Broker)
	s.want("GET /cluster", "", 200, "front has --kafka and a has not")
	server.stop()
	s.want("POST /ingest/orders", `{"id":1}`, 409, "a runs without it")
	f.add("a", state.Server)
	s.want("POST /ingest/orders", `{"id":1}`, 200, `"accepted":1`)

	f.Kafka = ""
	if _, err := cluster.Join(t.Context(), f.Config(vfs.NewMem(), "b", state.Server)); err == nil || !strings.Contains(err.Error(), "would miss their rows") {
		t.Errorf("a server without --kafka: %v", err)
	}
}

func TestAServerThatStopsWaitsForTheReplicaThatIsCatchingUp(t *testing.T) {
	f, shop, logged := newFleet(t), newShop(t), new(record)
	f.Log = slog.New(slog.NewTextHandler(logged, nil))
	s := f.add("front", state.Controller, state.Broker)
	f.add("a", state.Server)
	s.createOrders(with(shop.table(""), `"segmentsConfig":{"replication":2}`))
	s.await("GET /cluster", `"state":"READY"`)
	release := shop.holdFetches()
	shop.write(1, "c", "NEW")
	shop.write(2, "c", "NEW")
	f.add("b", state.Server)
	a, ready := f.members["a"], make(chan int, 1)
	for len(a.Layout().Tables[0].Shards[0].Replicas) < 2 {
		time.Sleep(time.Millisecond)
	}
	go func() {
		a.Leave(t.Context())
		ready <- a.Layout().Tables[0].Shards[0].Ready()
	}()
	for len(ready) == 0 && !strings.Contains(logged.String(), "waiting for other replicas") {
		time.Sleep(time.Millisecond)
	}
	if release(); <-ready != 2 {
		t.Error("it was ready to stop before the other replica could answer")
	}
}

func TestNoQueryFailsWhileServersAreDrainedRemovedAndRestarted(t *testing.T) {
	f, shop := newFleet(t), newShop(t)
	s := f.add("front", state.Controller, state.Broker)
	f.add("a", state.Server)
	for id := range 30 {
		shop.write(id, "c", "NEW")
	}
	s.createOrders(with(shop.table(""), `"segmentsConfig":{"shards":3,"replication":2}`))
	s.wantRows("SELECT count(*), sum(id) FROM orders", "[[30,435]]")
	s.want("GET /tables/orders/status", "", 200, `"rows":30,`)
	s.want("GET /tables/orders/status", "", 200, `"warnings":["`)
	stop := s.keepAsking("SELECT count(*), sum(id) FROM orders", "[[30,435]]")

	f.add("b", state.Server)
	s.await("GET /cluster", `"warnings":[]`)
	for _, name := range []string{"a", "b"} {
		f.members[name].Stop()
		s.await("GET /cluster", `"state":"ABSENT"`)
		f.add(name, state.Server)
		s.await("GET /cluster", `"warnings":[]`)
	}
	f.add("c", state.Server)
	s.want("POST /cluster/members/aa/drain", "", 404, `did you mean \"a\"`)
	s.want("POST /cluster/members/front/drain", "", 400, "")
	s.want("POST /cluster/members/a/drain", "", 200, f.members["a"].ID())
	s.await("GET /cluster", `"draining":true,"replicas":0`)
	s.want("DELETE /cluster/members/a", "", 409, "")
	f.members["a"].Stop()
	s.await("GET /cluster", `"live":false`)
	s.want("DELETE /cluster/members/"+f.members["a"].Config.Self.Peer, "", 200, "Removed")
	stop()

	layout, rows := s.layout(), int64(0)
	for _, shard := range layout.Tables[0].Shards {
		for _, replica := range shard.Replicas {
			if replica.State != service.ReplicaReady || replica.Rows == nil || *replica.Lag != 0 {
				t.Fatalf("shard %d has %+v", shard.Number, replica)
			}
			rows += *replica.Rows
		}
	}
	if rows != 60 || len(layout.Members) != 3 || layout.Controller != f.members["front"].ID() || len(layout.Warnings) > 0 {
		t.Errorf("got %d rows in %+v", rows, layout)
	}
}

func TestWithoutEtcdQueriesGoOnAndChangesAreRefused(t *testing.T) {
	f := newFleet(t)
	s := f.add("front", state.Controller, state.Broker)
	f.add("a", state.Server)
	s.createOrders(ordersTable)
	for _, member := range f.members {
		member.Config.Etcd.(*kv.MemoryClient).Cut()
	}
	s.await("GET /cluster", "does not follow etcd")
	s.want("POST /ingest/orders", `{"id":1}`, 200, `"accepted":1`)
	s.wantRows("SELECT id FROM orders", "[[1]]")
	s.want("GET /health", "", 200, "OK")
	s.want("DELETE /tables/orders", "", 503, "etcd")
	s.wantMetrics("cluster_etcd_reachable 0")
	for _, member := range f.members {
		member.Config.Etcd.(*kv.MemoryClient).Mend()
	}
	s.await("GET /cluster", `"warnings":[]`)
	s.want("DELETE /tables/orders", "", 200, "")
}

func TestAStoreThatIsAwayCostsOnlyCheckpoints(t *testing.T) {
	f := newFleet(t)
	f.StoreDir += "/store"
	if err := os.WriteFile(f.StoreDir, nil, 0o600); err != nil { // a file, where a folder should be
		t.Fatal(err)
	}
	s := f.add("all", state.Controller, state.Broker, state.Server)
	s.createOrders(ordersTable)
	s.want("POST /ingest/orders", `{"id":1}`, 200, "")
	s.want("POST /tables/orders/forceCommit", "", 200, "")
	s.await("GET /tables/orders/status", "checkpoints fail")
	s.want("GET /tables/orders/status", "", 200, `"HEALTHY"`)
	s.wantMetrics(`cluster_checkpoint_failed{shard="0",table="orders"} 1`)
}

func TestMetricsOfACluster(t *testing.T) {
	f := newFleet(t)
	s, server := f.add("front", state.Controller, state.Broker), f.add("a", state.Server)
	s.createOrders(with(ordersTable, `"segmentsConfig":{"replication":2}`))
	s.want("POST /ingest/orders", `{"id":1}`, 200, "")
	s.want("POST /tables/orders/forceCommit", "", 200, "")
	s.await("GET /cluster", `"checkpoint":{`)
	s.await("GET /cluster", `"state":"READY"`)
	const shard = `{shard="0",table="orders"} `
	server.wantMetrics("table_rows"+shard+"1", "cluster_is_controller 0", "cluster_etcd_reachable 1")
	text := s.wantMetrics("cluster_is_controller 1", `cluster_members{role="server",state="live"} 1`,
		"cluster_replicas_wanted"+shard+"2", "cluster_replicas_ready"+shard+"1", "cluster_checkpoint_failed"+shard+"0")
	if strings.Contains(text, "gamay_table_rows") || strings.Contains(text, "gamay_peer_received_bytes_total 0") {
		t.Errorf("the broker has a server's figures, or has received nothing:\n%s", text)
	}
	wantDocumented(t, text, true)
}
