//go:build linux

package limits

import (
	"bytes"
	"context"
	"encoding/base64"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

var (
	full    = flag.Bool("full", false, "run the full sizes")
	binary  = flag.String("binary", "", "the `file` to test in place of bin/gamay")
	givenMB = flag.Int("memory", 0, "GOMEMLIMIT in `MiB` (default 128, and 512 with -full)")
)

// sized picks the size of a quick run or that of a full one.
func sized(quick, whole int) int {
	if *full {
		return whole
	}
	return quick
}

func memoryMiB() int {
	if *givenMB > 0 {
		return *givenMB
	}
	return sized(128, 512)
}

// settings keep a slow machine from failing queries.
func settings() []string {
	return []string{fmt.Sprintf("GOMEMLIMIT=%dMiB", memoryMiB()), "GAMAY_QUERY_TIMEOUT=15m", "GAMAY_SLOW_QUERY=0"}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%.2000v", err)
	}
}

// A rig is a server under the cap.
type rig struct {
	*gamay.Server
	t *testing.T
}

func start(t *testing.T, env ...string) *rig {
	server, err := gamay.Start(t.Context(), gamay.Command{Binary: *binary, Args: []string{"serve", "--data-dir", t.TempDir()}, Env: append(settings(), env...)})
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	watchMemory(t, "the server", server)
	return &rig{server, t}
}

// leastSlack, in MiB, is for the garbage of a moment, which is no less under a small limit.
const leastSlack = 96

// watchMemory fails the test if the process would have been killed in a container of which GOMEMLIMIT is 80%.
// To show by how much, it kills only at eight times the limit.
func watchMemory(t *testing.T, name string, server *gamay.Server) {
	var watching sync.WaitGroup
	peak := 0
	watching.Go(func() {
		for t.Context().Err() == nil {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Pid())) // a process that has died fails its test anyway
			_, line, _ := bytes.Cut(status, []byte("RssAnon:"))
			var kib int
			_, _ = fmt.Sscan(string(line), &kib)
			if peak = max(peak, kib>>10); peak > 8*memoryMiB() {
				_ = server.Signal(syscall.SIGKILL)
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
	t.Cleanup(func() {
		watching.Wait()
		if t.Logf("%s peaked at %d MiB under a GOMEMLIMIT of %d", name, peak, memoryMiB()); peak == 0 || peak > memoryMiB()+max(memoryMiB()/4, leastSlack) {
			t.Errorf("%s did not keep to its memory", name)
		}
	})
}

// create makes a table with the key id and columns such as "note:STRING". Unless kafka is nil, it reads the topic of its name.
func (r *rig) create(name string, kafka *broker, columns ...string) {
	r.t.Helper()
	fields, stream := `{"name":"id","dataType":"LONG"}`, ""
	for _, column := range columns {
		column, dataType, _ := strings.Cut(column, ":")
		fields += fmt.Sprintf(`,{"name":%q,"dataType":%q}`, column, dataType)
	}
	if kafka != nil {
		stream = fmt.Sprintf(`,"ingestionConfig":{"streamIngestionConfig":{"streamConfigMaps":[{"stream.kafka.topic.name":%q,"stream.kafka.broker.list":%q}]}}`,
			name, kafka.ListenAddrs()[0])
	}
	must(r.t, r.CreateTable(r.t.Context(),
		fmt.Sprintf(`{"schemaName":%q,"enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],"dimensionFieldSpecs":[%s]}`, name, fields),
		fmt.Sprintf(`{"tableName":%q,"tableType":"REALTIME","upsertConfig":{"mode":"FULL"}%s}`, name, stream)))
}

func (r *rig) push(ctx context.Context, table string, lines []byte) error {
	rejected, err := r.Push(ctx, table, lines)
	if err == nil && rejected > 0 {
		err = fmt.Errorf("%s rejected %d messages", table, rejected)
	}
	return err
}

// want checks a query's one row, once its tables have caught up.
func (r *rig) want(sql string, row ...any) {
	r.t.Helper()
	answer, err := r.Query(r.t.Context(), sql, "waitForSource=true")
	must(r.t, err)
	if got := fmt.Sprintf("%s", answer.Rows); got != fmt.Sprint([][]any{row}) {
		r.t.Errorf("%.200s: got %.200s, want %v", sql, got, row)
	}
}

// A broker is Kafka on loopback.
type broker struct {
	*kfake.Cluster
	t *testing.T
}

func startKafka(t *testing.T) *broker {
	// kfake keeps a log segment in one slice, and copies it to grow it.
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.BrokerConfigs(map[string]string{"log.segment.bytes": "2097152"}))
	must(t, err)
	t.Cleanup(cluster.Close)
	return &broker{cluster, t}
}

func (b *broker) create(topic string, partitions int) {
	must(b.t, b.CreateTopic(topic, int32(partitions), map[string]string{"max.message.bytes": "1073741824"}))
}

// producer sends batches of up to a megabyte, as a stock one does, unless the options say otherwise.
func (b *broker) producer(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(b.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner())}, options...)...)
	must(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

var noiseText = sync.OnceValue(func() string {
	raw := make([]byte, 12<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(raw) // it never fails
	return base64.StdEncoding.EncodeToString(raw)
})

// noise returns text that does not compress, and differs by id.
func noise(id, length int) string {
	all := noiseText()
	return all[id*7919%(len(all)-length):][:length]
}
