package test

import (
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gamay-db/gamay/test/internal/stack"
)

func TestConsoleSaysThatOneServerIsNoCluster(t *testing.T) {
	p := open(t, serve(t).URL+"/#/cluster")
	p.expect(".empty h2", "There is no cluster")
	p.expect(".bar nav a", "Query", "Tables", "New table")
	p.screenshot("cluster-none")
}

func TestConsoleDrainsAndRemovesAServer(t *testing.T) {
	topic := newOrderTopic(t)
	topic.write("c", 1, `"status":"NEW"`)
	cluster, err := stack.StartCluster(t.Context(), stack.ClusterOptions{Env: []string{
		"GAMAY_KAFKA=" + topic.broker, "GAMAY_LEASE_TIME=1m", "GAMAY_CHECKPOINT_INTERVAL=1s", "GAMAY_REPLACE_AFTER=1h",
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Close(); err != nil {
			t.Error(err)
		}
	})
	add := func(name, roles string) *stack.Member {
		member, err := cluster.Add(t.Context(), name, roles)
		if err != nil {
			t.Fatal(err)
		}
		return member
	}
	front, old := add("front", "controller,broker"), add("old", "server")
	topic.createOrders(front.Server, "")

	p := open(t, front.URL)
	p.click(`.bar a[href="#/cluster"]`)
	p.expect(".roles .badge", "elected controller", "broker", "server")
	const replicas = ".placement :is(.server, .state, .rows, .lag)"
	p.expect(replicas, "old", "Ready", "1", "0")
	p.expect("h1 + .badge", "Healthy")
	p.expectPart(".checkpoint time", "B")

	p.click(`[aria-label="Drain old"]`)
	p.click("dialog .primary")
	p.expectPart("dialog .cause", "nowhere to go")
	add("new", "server")
	p.expect(".members .state", "Live", "Live", "Live")
	p.click("dialog .primary")
	p.expect(".members .state .badge", "Live", "Live", "Drained")
	p.expect(replicas, "new", "Ready", "1", "0")
	p.screenshot("cluster-drained")
	p.click(`[aria-label="Undrain old"]`)
	p.expect(".members .state", "Live", "Live", "Live")

	if err := old.Stop(); err != nil {
		t.Fatal(err)
	}
	p.expect(".members .state", "Absent", "Live", "Live")
	p.expect("h1 + .badge", "Degraded")
	p.click(`[aria-label="Remove old"]`)
	p.click("dialog .primary")
	p.expect(".members strong", "front", "new")
	p.expect("h1 + .badge", "Healthy")

	topic.write("c", 2, `"status":"NEW"`)
	p.click(".placement th a")
	p.expect(`[data-figure="rows"] strong`, "2")
}

// troubledCluster is an answer to GET /cluster with states that a real cluster does not hold still in.
var troubledCluster = `{"clustered": true, "self": "f", "controller": "f",
	"warnings": ["w1", "w2", "w3", "w4", "w5", ` + strconv.Quote(markup) + `],
	"members": [
		{"id": "f", "name": "front", "roles": ["controller", "broker"], "url": "http://front:9000", "version": "v1", "live": true, "replicas": 0},
		{"id": "a", "name": "server-a", "roles": ["server"], "peerAddress": "a:8098", "version": "v1", "live": true, "draining": true, "replicas": 4},
		{"id": "b/1", "name": ` + strconv.Quote(markup) + `, "roles": ["server"], "peerAddress": "b:8098", "version": "v1", "live": false, "replicas": 1}],
	"tables": [
		{"tableName": "fine", "replication": 1,
			"shards": [{"shard": 0, "replicas": [{"member": "a", "state": "READY", "rows": 1200, "lag": 0}],
				"checkpoint": {"taken": "2026-03-09T07:05:00Z", "ageSeconds": 190, "bytes": 2048}}],
			"rebuild": [{"shard": 0, "replicas": [{"member": "a", "state": "CATCHING_UP", "rows": 200, "lag": 1000}]}]},
		{"tableName": "thin", "replication": 2,
			"shards": [{"shard": 0, "replicas": [{"member": "a", "state": "READY", "rows": 5, "lag": 0}], "checkpointError": "the store is away"}]},
		{"tableName": "down", "replication": 2, "shards": [
			{"shard": 0, "replicas": [{"member": "a", "state": "FAILED", "error": "the disk is full"}, {"member": "b/1", "state": "ABSENT"}]},
			{"shard": 1, "replicas": []}]}]}`

func TestConsolePutsAClustersProblemsFirst(t *testing.T) {
	removals := make(chan string, 2)
	p := open(t, proxy(t, serve(t), func(w http.ResponseWriter, r *http.Request) bool {
		answer := troubledCluster
		if r.Method == http.MethodDelete {
			removals <- r.RequestURI
			if answer = "{}"; r.FormValue("force") != "true" {
				w.WriteHeader(http.StatusConflict)
				answer = `{"error": "It has the last copy"}`
			}
		} else if r.URL.Path != "/cluster" {
			return false
		}
		_, _ = io.WriteString(w, answer)
		return true
	}))

	p.click(`.bar a[href="#/cluster"]`)
	p.expect("h1 + .badge", "Partly down")
	p.expect(".notice.bad p", "Queries that need such a shard are likely to fail: down.")
	p.click(".notice .more")
	p.expect(".warnings li:last-child", markup+".")
	p.expect(".members strong", markup, "front", "server-a")
	p.expect(".members .state .badge", "Absent", "Live", "Draining")
	p.expect(".placement th a", "down", "thin", "fine")
	p.expect(".shard .badge", "0 of 2 ready", "0 of 2 ready", "1 of 2 ready", "rebuild")
	p.expect(".placement .state > *", "Failed", "The disk is full.", "Absent", "Ready", "Ready", "Catching up")
	p.expect(".placement .lag", "–", "–", "0", "0", "1,000")
	p.expect(".checkpoint > *", "None yet", "None yet", "Failing", "None yet", "3 min ago · 2.0 KiB", "None yet")
	p.expect(".injected")
	p.screenshot("cluster-trouble")
	p.retype(".placement input", "BOLD")
	p.expect(".placement th a", "down")

	p.click(`[data-action="remove"]`)
	p.click("dialog .primary")
	p.expect("dialog .cause", "It has the last copy")
	p.click("dialog input")
	p.click("dialog .primary")
	p.expect("dialog")
	for _, want := range []string{"/cluster/members/b%2F1?force=false", "/cluster/members/b%2F1?force=true"} {
		if got := <-removals; got != want {
			t.Errorf("the page asked for %s, want %s", got, want)
		}
	}

	p.do(chromedp.EmulateViewport(360, 740))
	p.expectToFit()
	p.screenshot("cluster-narrow")
}
