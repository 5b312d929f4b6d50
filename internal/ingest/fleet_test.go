package ingest

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vfs"
)

const generation = "g"

// A fleet stands in for a cluster's catalog, for the replicas of one table.
type fleet struct {
	t       testing.TB
	def     *schema.Definition
	shards  int
	limits  Limits
	pushes  *Pushes
	created time.Time

	mu     sync.Mutex
	starts map[int32]int64
	floor  upsert.Position
	away   error // what Agree fails with
}

func (b *broker) fleet(def *schema.Definition, shards int, limits Limits) *fleet {
	f := &fleet{t: b.t, def: def, shards: shards, limits: limits, starts: map[int32]int64{}, created: time.Now()}
	f.pushes = must(OpenPushes(b.ListenAddrs()[0], nil, Options{Limits: limits}, quiet))
	b.t.Cleanup(f.pushes.Close)
	return f
}

func (f *fleet) agree(_ context.Context, proposed map[int32]int64) (map[int32]int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.away != nil {
		return nil, f.away
	}
	for key, offset := range proposed {
		if _, stored := f.starts[key]; !stored {
			f.starts[key] = offset
		}
	}
	return maps.Clone(f.starts), nil
}

func (f *fleet) truncated(floor upsert.Position) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.floor.Known || floor.Compare(f.floor) > 0 {
		f.floor = floor
	}
}

func (f *fleet) highestFloor() upsert.Position {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.floor
}

func (f *fleet) produce(body string, o PushOptions) Receipt {
	return must(f.pushes.Produce(f.t.Context(), generation, strings.NewReader(body), o))
}

// A member is one replica of a fleet.
type member struct {
	*rig
	fleet  *fleet
	shard  int
	until  *table.Offsets
	paused bool
	stops  chan error
}

func (f *fleet) join(shard int, until *table.Offsets) *member {
	m := &member{rig: &rig{t: f.t, disk: vfs.NewMem(), def: f.def}, fleet: f, shard: shard, until: until, stops: make(chan error, 100)}
	m.open()
	f.t.Cleanup(m.close)
	return m
}

func (m *member) options() Options {
	f := m.fleet
	return Options{Limits: f.limits, Paused: m.paused, Replica: &Replica{
		Shard: m.shard, Shards: f.shards, Generation: generation, Created: f.created, Pushes: f.pushes, Until: m.until,
		Agree: f.agree, Truncated: f.truncated, Stopped: func(err error) { m.stops <- err },
	}}
}

func (m *member) open() {
	m.Feed = must(Start(must(table.OpenShard(m.disk, "t", m.def, m.shard, quiet)), m.options(), quiet))
}

func (m *member) reopen() {
	m.close()
	m.open()
}

func (m *member) readUntil(until *table.Offsets) {
	m.until = until
	m.restart(m.options())
}

func (m *member) hold() table.Offsets {
	m.Close()
	return table.OffsetsOf(m.table.Cursors())
}

func (m *member) patience() context.Context {
	ctx, cancel := context.WithTimeout(m.t.Context(), time.Minute)
	m.t.Cleanup(cancel)
	return ctx
}

func (m *member) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// restoreFrom gives the replica an empty disk, and then an image of another that goes on reading.
func (m *member) restoreFrom(other *member) {
	m.close()
	image := must(other.table.Image())
	defer image.Release()
	m.disk, m.def = vfs.NewMem(), other.def
	m.check(m.disk.MkdirAll("t"))
	m.check(image.Files(func(file table.ImageFile) error {
		return vfs.StreamAtomic(m.disk, filepath.Join("t", file.Name), file.Write)
	}))
	must(table.CompleteImage(m.disk, "t"))
	m.open()
}

func (m *member) wantCounts(r Receipt, accepted, rejected int64) {
	m.t.Helper()
	if a, b, err := m.AwaitPush(m.patience(), r); a != accepted || b != rejected || err != nil {
		m.t.Fatalf("%d accepted and %d rejected, with %v; want %d and %d", a, b, err, accepted, rejected)
	}
}

func (m *member) wantVisible(rows ...string) {
	m.t.Helper()
	if got := m.visibleRows(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(rows))) {
		m.t.Fatalf("the table has %q; want %q", got, rows)
	}
}

// wantStopped checks that the host is told, and whether a checkpoint could help.
func (m *member) wantStopped(gap bool, part string) {
	m.t.Helper()
	select {
	case err := <-m.stops:
		if errors.Is(err, kafka.ErrGap) != gap || errors.Is(m.Err(), kafka.ErrGap) != gap || !strings.Contains(err.Error(), part) {
			m.t.Fatalf("it stopped with %q; want %q, a gap: %v", err, part, gap)
		}
	case <-m.patience().Done():
		m.t.Fatalf("it did not stop: %+v", m.Status(m.t.Context()))
	}
	m.wantStop(part)
}

// step has all replicas do something at the greatest of their cursors, which it returns.
func step(members []*member, number uint64, do func(*member)) table.Offsets {
	at := table.Offsets{Stream: map[int32]int64{}}
	for _, m := range members {
		held := m.hold()
		at.Pushes = max(at.Pushes, held.Pushes)
		for partition, next := range held.Stream {
			at.TopicID, at.Stream[partition] = held.TopicID, max(at.Stream[partition], next)
		}
	}
	for _, m := range members {
		m.readUntil(&at)
	}
	for _, m := range members {
		m.check(m.AwaitHeld(m.patience()))
		m.Close()
		do(m)
		m.check(m.table.FinishStep(m.t.Context(), number))
		m.readUntil(nil)
	}
	return at
}
