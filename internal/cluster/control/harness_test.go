package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/cluster/registry"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A world is a cluster whose servers only count offsets, with a member through which tests change it.
type world struct {
	*Control
	t       *testing.T
	ctx     context.Context
	etcd    *kv.Memory
	client  *kv.MemoryClient
	outside *outside
}

// outside stands in for Kafka and the archive.
type outside struct {
	mu      sync.Mutex
	ends    state.Offsets
	err     error
	removed map[string]int // how often each generation's checkpoints were, and its pushes
}

func (o *outside) with(use func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	use()
}

func (o *outside) survey(context.Context, *schema.Stream) (extent ingest.Extent, err error) {
	o.with(func() {
		if err = o.err; err == nil {
			extent = ingest.Extent{TopicID: o.ends.TopicID, First: map[int32]int64{0: 0, 1: 0}, End: maps.Clone(o.ends.Stream)}
		}
	})
	return extent, err
}

func (o *outside) starts(ctx context.Context, stream *schema.Stream) (map[int32]int64, error) {
	extent, err := o.survey(ctx, stream)
	return extent.End, err
}

func (o *outside) pushEnd(context.Context, string) (end int64, err error) {
	o.with(func() { end, err = o.ends.Pushes, o.err })
	return end, err
}

func (o *outside) deletePushes(_ context.Context, generation string) error {
	return o.RemoveGeneration(context.Background(), "pushes of "+generation)
}

func (o *outside) RemoveGeneration(_ context.Context, generation string) (err error) {
	o.with(func() {
		if err = o.err; err == nil {
			o.removed[generation]++
		}
	})
	return err
}

func offsets(first, second int64) state.Offsets {
	return state.Offsets{TopicID: [16]byte{1}, Stream: map[int32]int64{0: first, 1: second}}
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	w := &world{t: t, ctx: ctx, etcd: kv.NewMemory(), outside: &outside{ends: offsets(100, 200), removed: map[string]int{}}}
	return w.member()
}

// member returns the world as another member sees it. It is patient enough that no wait runs out by accident.
func (w *world) member() *world {
	m := *w
	m.client = w.etcd.Client()
	r := must(registry.Open(w.ctx, m.client, registry.Options{Patience: time.Minute}))
	w.t.Cleanup(r.Close)
	m.Control = New(Config{Registry: r})
	m.kafka, m.patience = w.outside, patience{time.Minute, time.Minute, time.Minute, time.Minute}
	return &m
}

// lead starts a controller, and returns the function that stops it.
func (w *world) lead(grace time.Duration) (stop func()) {
	session := must(w.registry.Join(w.ctx, state.Member{ID: state.NewID(), Roles: []state.Role{state.Controller}}, 0))
	return w.run(session, func(ctx context.Context) {
		w.Lead(ctx, session, Leadership{Archive: w.outside, Grace: grace, Notice: 20 * time.Millisecond})
	})
}

func (w *world) run(session *registry.Session, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(w.ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	stop = func() {
		cancel()
		running.Wait()
		session.Close()
	}
	w.t.Cleanup(stop)
	return stop
}

func (w *world) view() *registry.View { return must(w.registry.Sync(w.ctx)) }

func (w *world) await(what string, satisfied func(*registry.View) bool) *registry.View {
	w.t.Helper()
	v, err := w.registry.Await(w.ctx, satisfied)
	if err != nil {
		w.t.Fatalf("waiting until %s: %v; tables %+v; reports %+v", what, err, v.Tables, v.Reports)
	}
	return v
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) refused(err, kind error, words string) {
	w.t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		w.t.Fatalf("got %v, want %v with %q", err, kind, words)
	}
}

func schemaOf(name string, columns ...string) *schema.Schema {
	specs := `{"name":"id","dataType":"LONG"}`
	for _, column := range columns {
		specs += `,{"name":"` + column + `","dataType":"STRING"}`
	}
	return must(schema.ParseSchema(fmt.Appendf(nil, `{"schemaName":%q,"primaryKeyColumns":["id"],"dimensionFieldSpecs":[%s]}`, name, specs)))
}

// configOf takes pairs of texts to replace in the config.
func configOf(name string, shards, replication int, edits ...string) *schema.Table {
	return must(schema.ParseTable([]byte(strings.NewReplacer(edits...).Replace(fmt.Sprintf(`{
		"tableName":%q,"tableType":"REALTIME","segmentsConfig":{"shards":"%d","replication":"%d"},"upsertConfig":{"mode":"FULL"},
		"tableIndexConfig":{"streamConfigs":{"streamType":"kafka","stream.kafka.topic.name":"topic",
			"stream.kafka.broker.list":"127.0.0.1:1","stream.kafka.consumer.prop.auto.offset.reset":"smallest"}},
		"ingestionConfig":{"debeziumConfig":{"autoAddColumns":true}}}`, name, shards, replication)))))
}

func creation(name string, shards, replication int, edits ...string) define.Change {
	return define.CreateConfigs(define.Configs{Schema: schemaOf(name), Tables: []*schema.Table{configOf(name, shards, replication, edits...)}})
}

// create makes the table t, and returns once all of its replicas are ready.
func (w *world) create(shards, replication int) *state.Generation {
	w.ok(w.Store(w.ctx, creation("t", shards, replication)))
	return w.await("all replicas are ready", func(v *registry.View) bool {
		for _, s := range shardsOf(v, v.Tables["t"].Generation) {
			if !s.all(isReady) {
				return false
			}
		}
		return true
	}).GenerationOf("t")
}

func (w *world) addColumn(columns ...string) error {
	return w.Store(w.ctx, define.PutSchema(schemaOf("t", columns...), define.PutOptions{Replace: true}))
}
