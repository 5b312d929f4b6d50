package test

import (
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestConsoleSaysThatOneServerIsNoCluster(t *testing.T) {
	p := open(t, serve(t).URL+"/#/cluster")
	p.expect(".empty h2", "There is no cluster")
	p.expect(".bar nav a", "Query", "Tables", "New table")
	p.screenshot("cluster-none")
}

// troubledCluster is an answer to GET /cluster with states that a real cluster does not hold still in.
var troubledCluster = `{"clustered": true, "self": "f", "controller": "f",
	"warnings": ["w1", "w2", "w3", "w4", "w5", ` + strconv.Quote(markup) + `],
	"members": [
		{"id": "f", "name": "front", "roles": ["controller", "broker"], "url": "http://front:9000", "release": "v1", "live": true, "replicas": 0},
		{"id": "a", "name": "server-a", "roles": ["server"], "peerAddress": "a:8098", "release": "v1", "live": true, "draining": true, "replicas": 4},
		{"id": "b/1", "name": ` + strconv.Quote(markup) + `, "roles": ["server"], "peerAddress": "b:8098", "release": "v1", "live": false, "replicas": 1}],
	"tables": [
		{"name": "fine", "replication": 1,
			"shards": [{"shard": 0, "replicas": [{"member": "a", "state": "READY", "rows": 1200, "lag": 0}],
				"checkpoint": {"taken": "2026-03-09T07:05:00Z", "ageSeconds": 190, "bytes": 2048}}],
			"rebuild": [{"shard": 0, "replicas": [{"member": "a", "state": "CATCHING_UP", "rows": 200, "lag": 1000}]}]},
		{"name": "thin", "replication": 2,
			"shards": [{"shard": 0, "replicas": [{"member": "a", "state": "READY", "rows": 5, "lag": 0}], "checkpointProblem": "the store is away"}]},
		{"name": "down", "replication": 2, "shards": [
			{"shard": 0, "replicas": [{"member": "a", "state": "FAILED", "problem": "the disk is full"}, {"member": "b/1", "state": "ABSENT"}]},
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
