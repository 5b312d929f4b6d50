//go:build linux

package limits

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/test/internal/stack"
)

func TestLoad(t *testing.T) {
	t.Run("one process", func(t *testing.T) { start(t).bearLoad(startKafka(t)) })
	t.Run("cluster", func(t *testing.T) {
		kafka := startKafka(t)
		cluster, err := stack.StartCluster(t.Context(), stack.ClusterOptions{
			Binary: *binary, Env: append(settings(), "GAMAY_KAFKA="+kafka.ListenAddrs()[0], "GAMAY_LEASE_TIME=1m"),
		})
		must(t, err)
		t.Cleanup(func() { must(t, cluster.Close()) })
		for _, roles := range []string{"controller,broker", "server"} {
			member, err := cluster.Add(t.Context(), fmt.Sprint("member-", len(cluster.Members)), roles)
			must(t, err)
			watchMemory(t, "the member with "+roles, member.Server)
		}
		(&rig{cluster.Members[0].Server, t}).bearLoad(kafka)
	})
}

func order(id, version int) []byte {
	return fmt.Appendf(nil, `{"id":%d,"customer":%d,"note":"%s"}`+"\n", id, id/2, noise(id+version, 40))
}

// bearLoad sends heavy queries all at once, beside slow clients, lookups, probes, and ingest as fast as it is taken.
// Each of the queries needs a good part of the memory that they share.
func (r *rig) bearLoad(kafka *broker) {
	t, rows, queries := r.t, memoryMiB()*sized(600, 1000), sized(10, 200)
	kafka.create("streamed", 1)
	r.create("orders", nil, "customer:LONG", "note:STRING")
	r.create("pushed", nil, "customer:LONG", "note:STRING")
	r.create("streamed", kafka, "customer:LONG", "note:STRING")
	var body []byte
	for id := range rows {
		body = append(body, order(id, 0)...)
	}
	must(t, r.push(t.Context(), "orders", body))
	heavy := []struct {
		sql  string
		rows int
	}{
		{"SELECT id, note, count(*) FROM orders GROUP BY id, note ORDER BY 3 DESC, 1 LIMIT 10", 10},
		{fmt.Sprint("SELECT id, note FROM orders ORDER BY note LIMIT 10 OFFSET ", rows/2), 10},
		{"SELECT max(a.note || b.note) FROM orders a JOIN orders b ON a.customer = b.id", 1},
		{"SELECT max(n) FROM (SELECT rank() OVER (PARTITION BY customer % 9 ORDER BY note) AS n FROM orders)", 1},
		{fmt.Sprint("SELECT id, note FROM orders WHERE id < ", rows/4), rows / 4},
	}
	r.addSlowClients()
	http.DefaultClient.CloseIdleConnections() // which the server is about to, as the quietest of too many

	var pushed, streamed, lookups meter
	loaded, stop := context.WithCancel(t.Context())
	defer stop()
	var beside, asking errgroup.Group
	const batch, keys = 5000, 100_000
	producer, rest := kafka.producer(), time.Duration(sized(100, 0))*time.Millisecond
	beside.Go(pushed.repeat(loaded, func(round int) error {
		var lines []byte
		for i := range batch {
			lines = append(lines, order((round*batch+i)%keys, round)...)
		}
		time.Sleep(rest)
		return r.push(t.Context(), "pushed", lines)
	}))
	beside.Go(streamed.repeat(loaded, func(round int) error {
		time.Sleep(rest)
		var records []*kgo.Record
		for i := range batch {
			records = append(records, &kgo.Record{Topic: "streamed", Value: order((round*batch+i)%keys, round)})
		}
		if err := producer.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
			return err
		}
		_, err := r.Query(t.Context(), "SELECT note FROM streamed WHERE id = 1", "waitForSource=true")
		return err
	}))
	beside.Go(lookups.repeat(loaded, func(round int) error {
		time.Sleep(10 * time.Millisecond)
		_, err := r.Get(t.Context(), "/health")
		if err == nil {
			_, err = r.Query(t.Context(), fmt.Sprint("SELECT note FROM orders WHERE id = ", round))
		}
		return err
	}))
	began := time.Now()
	var failed atomic.Int64
	for i := range queries {
		asking.Go(func() error {
			q := heavy[i%len(heavy)]
			answer, err := r.Query(t.Context(), q.sql)
			if err != nil || len(answer.Rows) != q.rows {
				failed.Add(1)
				return fmt.Errorf("%s: got %d rows, %w", q.sql, len(answer.Rows), err)
			}
			return nil
		})
	}
	err := asking.Wait()
	took := time.Since(began)
	stop()
	besideErr := beside.Wait()
	t.Logf("%d of %d heavy queries were answered in %.1f s", queries-int(failed.Load()), queries, took.Seconds())
	t.Logf("pushes of %d rows: %s; the same through Kafka: %s; a probe and a lookup: %s", batch, &pushed, &streamed, &lookups)
	must(t, err)
	must(t, besideErr)
	// A quick run can be over before a slow client has been cut off.
	if slowest := slices.Max(slices.Concat(pushed, streamed, lookups, meter{0})); *full && slowest > took/2 {
		t.Errorf("one of them waited %v, for most of the load", slowest)
	}
}

// addSlowClients opens connections that never finish their headers or their bodies, or never read a large answer.
func (r *rig) addSlowClients() {
	post := func(path string, length int, body string) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, length, body)
	}
	const all = `{"sql":"SELECT * FROM orders"}`
	for request, clients := range map[string]int{
		"GET /health HTTP/1.1\r\nHost: localhost\r\nPadding: " + strings.Repeat("x", 60<<10): sized(300, 2000),
		post("/query/sql", 4<<20, `{"sql":"`+strings.Repeat(" ", 60<<10)):                    sized(10, 200),
		post("/ingest/pushed", 4<<20, `{"id":`):                                              sized(10, 200),
		post("/ingest/pushed", 4<<20, strings.Repeat(" ", 60<<10)):                           sized(0, 1),
		post("/query/sql", len(all), all):                                                    sized(3, 20),
	} {
		for range clients {
			conn, err := net.Dial("tcp", strings.TrimPrefix(r.URL, "http://"))
			must(r.t, err)
			context.AfterFunc(r.t.Context(), func() { _ = conn.Close() })
			_, _ = conn.Write([]byte(request)) // the server may have hung up already
		}
	}
}

// A meter is the times that some work took.
type meter []time.Duration

func (m *meter) repeat(ctx context.Context, work func(round int) error) func() error {
	return func() error {
		for ctx.Err() == nil {
			began := time.Now()
			if err := work(len(*m)); err != nil {
				return err
			}
			*m = append(*m, time.Since(began).Round(time.Millisecond))
		}
		return nil
	}
}

func (m *meter) String() string {
	if len(*m) == 0 {
		return "none"
	}
	sorted := slices.Sorted(slices.Values(*m))
	return fmt.Sprintf("%d, the median in %v and the slowest in %v", len(sorted), sorted[len(sorted)/2], sorted[len(sorted)-1])
}
