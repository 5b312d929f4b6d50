package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

var quiet = slog.New(slog.DiscardHandler)

// A reader is a table that adds up a topic's records by key, so that one which is lost or read twice shows for good.
// It runs in synctest's time, where only waiting takes any.
type reader struct {
	*topic
	disk    *vfs.Mem
	table   *table.Table
	source  *Source // nil while the table is closed
	asking  sync.WaitGroup
	stopAll context.CancelFunc
	life    context.Context // of the source's users

	// The model: the sums from before the last gap, and the offsets at which the logs have been read since.
	before  map[int]int
	logs    []*partitionLog // of the topic that is being read, which may be gone
	follows atomic.Int64    // its generation
	from    map[int32]int64
}

func (k *topic) follow() *reader {
	r := &reader{topic: k, disk: vfs.NewMem(), before: map[int]int{}, from: map[int32]int64{}}
	r.open()
	k.t.Cleanup(func() { r.close(false) })
	return r
}

func (r *reader) options() Options { return Options{MessageBytes: 1 << 20, dial: r.dial} }

func (r *reader) open() {
	def := must(schema.Define(`{"schemaName": "t", "enableColumnBasedNullHandling": true, "primaryKeyColumns": ["id"],
		"dimensionFieldSpecs": [{"name": "id", "dataType": "INT"}, {"name": "sum", "dataType": "LONG"}]}`,
		fmt.Sprintf(`{"tableName": "t", "tableType": "REALTIME", "upsertConfig": {"mode": "PARTIAL", "partialUpsertStrategies": {"sum": "INCREMENT"}},
		"tableIndexConfig": {"streamConfigs": {"stream.kafka.topic.name": %q, "stream.kafka.broker.list": %q}}}`, topicName, addressOf(0))))
	r.table = must(table.Open(r.disk, "t", def, quiet))
	r.start()
}

func (r *reader) start() {
	p := must(pipeline.New(r.table, pipeline.Options{Limits: decode.Limits{MessageBytes: 1 << 20, JSONNesting: 8}}, quiet))
	r.source = must(Start(r.table, p, r.options(), quiet))
	r.life, r.stopAll = context.WithCancel(context.Background())
}

// stop is what a pause, a deletion and a shutdown wait for.
func (r *reader) stop() {
	began := time.Now()
	r.source.Close()
	if took := time.Since(began); took > 100*time.Millisecond {
		r.t.Errorf("closing the source took %v", took)
	}
	r.stopAll()
	r.asking.Wait()
	r.source = nil
}

func (r *reader) close(powerCut bool) {
	if r.source == nil {
		return
	}
	if powerCut {
		r.disk = r.disk.Crash(nil)
	}
	r.stop()
	if err := r.table.Close(); !powerCut {
		check(r.t, err)
	}
}

// watch asks for the status each second, as a console does, until the source stops.
func (r *reader) watch() {
	source, life := r.source, r.life
	r.asking.Go(func() {
		for tick := time.Tick(time.Second); life.Err() == nil; {
			began := time.Now()
			if _, _ = source.Status(life); time.Since(began) > statusTimeout+100*time.Millisecond {
				r.t.Errorf("the status took %v", time.Since(began))
			}
			select {
			case <-tick:
			case <-life.Done():
			}
		}
	})
}

func (r *reader) problem() string {
	if _, err := r.source.Status(r.t.Context()); err != nil {
		return err.Error()
	}
	return ""
}

func (r *reader) wantProblem(part string) {
	r.t.Helper()
	if got := r.problem(); !strings.Contains(got, part) || part == "" && got != "" {
		r.t.Fatalf("the problem is %q; want %q", got, part)
	}
}

func (r *reader) await(patience time.Duration) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	return r.source.Await(ctx)
}

// see returns what a query would see, and the offsets that that stands at.
func see(t *table.Table) (sums map[int]int, next map[int32]int64) {
	snapshot := must(t.Pin())
	defer snapshot.Release()
	sums, next = map[int]int{}, map[int32]int64{}
	for _, c := range (&ledger{topic: topicName}).own(snapshot.Cursors) {
		next[c.Partition] = c.Next
	}
	columns := t.Definition().Columns
	for _, segment := range snapshot.Segments {
		for _, block := range segment.Blocks {
			cell := func(name string, row int) int {
				c := &columns[slices.IndexFunc(columns, func(c schema.Column) bool { return c.Name == name })]
				return must(strconv.Atoi(must(must(block.Column(c)).Decode()).Value(row).String()))
			}
			for row := range block.Rows() {
				if block.Hidden == nil || !block.Hidden.ContainsInt(row) {
					sums[cell("id", row)] += cell("sum", row)
				}
			}
		}
	}
	return sums, next
}

// sumsUpTo returns what the table should hold at some offsets.
func (r *reader) sumsUpTo(next map[int32]int64) map[int]int {
	if r.follows.Load() == int64(r.generation) {
		r.logs = r.topic.logs
	}
	sums := maps.Clone(r.before)
	for partition, l := range r.logs {
		l.addUp(sums, r.from[int32(partition)], next[int32(partition)])
	}
	return sums
}

// wantPrefix checks that the table holds each committed record before its offsets once, and nothing else.
func (r *reader) wantPrefix() (next map[int32]int64) {
	r.t.Helper()
	got, next := see(r.table)
	if want := r.sumsUpTo(next); !maps.Equal(got, want) {
		r.t.Fatalf("at the offsets %v the table has %v; want %v", next, got, want)
	}
	return next
}

// wantAll waits for the source, and checks that the table then holds the whole topic.
func (r *reader) wantAll(patience time.Duration) {
	r.t.Helper()
	check(r.t, r.await(patience))
	next := r.wantPrefix()
	for _, p := range r.PartitionInfos(topicName) {
		if next[p.Partition] != p.LastStableOffset {
			r.t.Fatalf("the table is at offset %d of partition %d, which ends at %d", next[p.Partition], p.Partition, p.LastStableOffset)
		}
	}
}

func (r *reader) wantGap(part string) {
	r.t.Helper()
	wantError(r.t, r.await(time.Minute), part)
	if r.wantProblem(part); !r.source.HasStopped() {
		r.t.Fatal("the source goes on")
	}
}

// acceptGap resumes from the smallest offsets. They must be those of the table, except for the given ones.
func (r *reader) acceptGap(moved map[int32]int64) {
	r.t.Helper()
	r.stop()
	check(r.t, r.table.Close())
	r.table = must(table.Open(r.disk, "t", r.table.Definition(), quiet))
	want := r.wantPrefix()
	if r.before = r.sumsUpTo(want); r.follows.Swap(int64(r.generation)) != int64(r.generation) {
		clear(want)
	}
	maps.Copy(want, moved)
	check(r.t, must(PlanMove(r.t.Context(), r.table, r.table.Definition().Stream, r.options(), false)).Make(r.t.Context(), r.table))
	_, r.from = see(r.table)
	r.start()
	for partition, next := range r.from {
		if next != want[partition] {
			r.t.Fatalf("partition %d goes on at offset %d; want %d", partition, next, want[partition])
		}
	}
}
