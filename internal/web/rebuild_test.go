package web

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/vfs"
)

func wantFolders(t *testing.T, disk vfs.FS, want int) {
	t.Helper()
	list := func() []string {
		if isClustered(t) {
			return append(must(disk.List("data/server0/replicas")), must(disk.List("data/server1/replicas"))...)
		}
		return must(disk.List("data/tables"))
	}
	// Servers remove a folder once they hear that it is not wanted.
	for deadline := time.Now().Add(20 * time.Second); isClustered(t) && len(list()) != want && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	if folders := list(); len(folders) != want {
		t.Errorf("got folders %q, want %d", folders, want)
	}
}

// holdFetches keeps every consumer from getting records until release is called.
func (s *shop) holdFetches() (release func()) {
	held, release := context.WithCancel(s.Context())
	s.cluster.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		s.cluster.SleepControl(func() { <-held.Done() })
		return nil, nil, false
	})
	return release
}

func TestRebuildRefillsFromTheTopic(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	shop.write(1, "c", "NEW")
	s := startWithTable(t, disk, shop.table(`,"stream.kafka.consumer.prop.auto.offset.reset":"largest"`))
	shop.write(2, "c", "NEW")
	s.want("POST /ingest/orders", `{"id":3}`, 200, "")
	s.wantRows("SELECT id FROM orders ORDER BY id", "[[2],[3]]")
	s.want("PUT /schemas/orders", ordersWith("amount", "INT"), 200, "")
	s.want("GET /tables/orders/rebuild", "", 200, `"state":"NONE"`)
	s.want("POST /tables/orders/rebuild", "", 409, "1 of its rows were pushed")
	s.want("POST /tables/orders/rebuild?force=true", "", 200, "Pushed rows are not carried over")
	s.await("GET /tables/orders/rebuild", `"state":"DONE","rows":2`)
	shop.write(4, "c", "NEW")
	s.wantRows("SELECT id, amount FROM orders ORDER BY id", "[[1,10],[2,20],[4,40]]")
	if !isClustered(t) {
		s.stop()
	}
	wantFolders(t, disk, 1)
	s.stop()
	start(t, disk, Limits{}).wantRows("SELECT sum(amount) FROM orders", "[[70]]")
}

func TestRebuildOfAPausedTableFindsNewColumns(t *testing.T) {
	shop := newShop(t)
	shop.write(1, "c", "NEW")
	s := startWithTable(t, vfs.NewMem(), shop.table(""))
	s.wantRows("SELECT * FROM orders", `[[1,"NEW"]]`)
	s.want("POST /tables/orders/pauseConsumption", "", 200, "")
	s.want("PUT /tables/orders", shop.tableWith(`"debeziumConfig":{"autoAddColumns":true}`), 200, "")
	s.want("POST /tables/orders/rebuild", "", 200, "")
	s.await("GET /tables/orders/rebuild", `"state":"DONE"`)
	s.want("GET /tables/orders/status", "", 200, `"paused":true`)
	s.want("POST /query/sql", `{"sql":"SELECT * FROM orders"}`, 200, `"rows":[[10,1,"NEW"]]`)
}

func TestRebuildReplacesADamagedTable(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	shop.write(1, "c", "NEW")
	startWithTable(t, disk, shop.table("")).stop()
	if err := disk.RemoveAll("data/tables/" + must(disk.List("data/tables"))[0]); err != nil {
		t.Fatal(err)
	}
	s := start(t, disk, Limits{})
	s.want("GET /tables/orders/status", "", 200, "UNHEALTHY")
	s.want("POST /tables/orders/rebuild", "", 200, "")
	s.await("GET /tables/orders/rebuild", `"state":"DONE"`)
	s.wantRows("SELECT id FROM orders", "[[1]]")
}

func TestNoQueryFailsOrGoesBackDuringRebuilds(t *testing.T) {
	shop := newShop(t)
	shop.write(0, "c", "NEW")
	s := startWithTable(t, vfs.NewMem(), shop.table(""))
	s.wantRows("SELECT count(*) FROM orders", "[[1]]")
	busy, stop := context.WithCancel(t.Context())
	var users sync.WaitGroup
	defer users.Wait()
	defer stop()
	users.Go(func() {
		for id := 1; busy.Err() == nil; id++ {
			shop.write(id, "c", "NEW")
		}
	})
	for _, options := range []string{"", "waitForSource=true"} {
		users.Go(func() {
			for seen := 0; busy.Err() == nil; {
				var reply struct{ ResultTable struct{ Rows [][]int } }
				body := s.send("POST /query/sql", `{"sql":"SELECT count(*) FROM orders","queryOptions":"`+options+`"}`).body
				if json.Unmarshal([]byte(body), &reply) != nil || len(reply.ResultTable.Rows) != 1 || reply.ResultTable.Rows[0][0] < seen {
					t.Errorf("after a count of %d, got %s", seen, body)
					return
				}
				seen = reply.ResultTable.Rows[0][0]
			}
		})
	}
	for range 5 {
		s.want("POST /tables/orders/rebuild", "", 200, "")
		s.await("GET /tables/orders/rebuild", `"state":"DONE"`)
	}
}

func TestRebuildThatWouldLoseRowsNeedsForce(t *testing.T) {
	pushed := startWithOrders(t, Limits{})
	pushed.want("POST /tables/orders/rebuild", "", 409, "it reads no stream")
	pushed.want("POST /tables/nothing/rebuild", "", 404, "does not exist")

	shop := newShop(t)
	shop.write(1, "c", "NEW")
	s := startWithTable(t, vfs.NewMem(), shop.table(""))
	s.wantRows("SELECT id FROM orders", "[[1]]")
	shop.expire()
	shop.write(2, "c", "NEW")
	s.want("POST /tables/orders/rebuild", "", 409, "now starts at offset 1")
	s.want("POST /tables/orders/rebuild?force=true", "", 200, "")
	s.await("GET /tables/orders/rebuild", `"state":"DONE"`)
	s.wantRows("SELECT id FROM orders", "[[2]]")

	must((&kmsg.DeleteTopicsRequest{TopicNames: []string{"shop.orders"}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: new("shop.orders")}}}).RequestWith(t.Context(), shop.producer))
	s.want("POST /tables/orders/rebuild", "", 409, "it is not known whether")
	must((&kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "shop.orders", NumPartitions: 3, ReplicationFactor: 1}}}).RequestWith(t.Context(), shop.producer))
	s.want("POST /tables/orders/rebuild", "", 200, "")
	s.await("GET /tables/orders/rebuild", "was recreated")
	s.want("POST /query/sql", `{"sql":"SELECT id FROM orders"}`, 200, `"rows":[[2]]`)

	// Once the table has gone on in the new topic, its offsets match that topic's again.
	s.want("POST /tables/orders/resumeConsumption?consumeFrom=smallest", "", 200, "")
	s.wantRows("SELECT id FROM orders", "[[2]]")
	s.want("POST /tables/orders/rebuild", "", 409, "resumed with consumeFrom")
}

func TestRebuildCountsOnlyPushedRowsThatAreLive(t *testing.T) {
	shop := newShop(t)
	s := startWithTable(t, vfs.NewMem(), shop.table(""))
	s.want("POST /ingest/orders?backfill=true", `[{"id":1},{"id":2}]`, 200, "")
	s.want("POST /tables/orders/forceCommit", "", 200, "")
	for id, status := range []int{409, 200} {
		shop.write(id+1, "u", "LIVE")
		s.wantRows("SELECT count(*) FROM orders", "[[2]]")
		s.want("POST /tables/orders/rebuild", "", status, "ushed")
	}
}

func TestAnUnfinishedRebuildLeavesNothing(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	shop.write(1, "c", "NEW")
	s := startWithTable(t, disk, shop.table(""))
	s.want("POST /ingest/orders", `{"id":2}`, 200, "")
	s.wantRows("SELECT count(*) FROM orders", "[[2]]")
	release := shop.holdFetches()
	defer release()
	begin := func() {
		s.want("POST /tables/orders/rebuild?force=true", "", 200, "")
		s.want("GET /tables/orders/rebuild", "", 200, `"state":"RUNNING"`)
	}

	begin()
	s.want("POST /tables/orders/rebuild?force=true", "", 409, "being rebuilt already")
	s.want("POST /schemas", `{"schemaName":"other","dimensionFieldSpecs":[{"name":"id","dataType":"INT"}]}`, 200, "")
	s.want("DELETE /schemas/other", "", 200, "") // which clears out discarded folders
	wantFolders(t, disk, 2)
	s.want("DELETE /tables/orders/rebuild", "", 200, "")
	s.want("GET /tables/orders/rebuild", "", 200, "was cancelled")
	s.want("DELETE /tables/orders/rebuild", "", 409, "is not being rebuilt")
	wantFolders(t, disk, 1)

	begin()
	s.want("PUT /schemas/orders", ordersWith("amount", "INT"), 200, "")
	s.want("GET /tables/orders/rebuild", "", 200, "has changed")
	wantFolders(t, disk, 1)

	begin()
	s.stop()
	s = start(t, disk, Limits{})
	wantFolders(t, disk, 1)
	s.want("POST /query/sql", `{"sql":"SELECT count(*) FROM orders"}`, 200, `"rows":[[2]]`)

	begin()
	s.want("DELETE /tables/orders", "", 200, "")
	wantFolders(t, disk, 0)
}
