package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

var (
	schedules = flag.Int("schedules", 0, "how many schedules of faults to run, besides those that it takes to strike everywhere once")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first schedule")
)

const (
	diskSize = 64 << 20
	// schedulesAtOnce is above the cores, since a schedule mostly waits.
	schedulesAtOnce = 12
	// hangsAfter is far beyond what any step takes on the slowest machine.
	hangsAfter = 2 * time.Minute
)

// Each schedule takes one or two tables through random work and several faults. A seed settles the work and the faults;
// how the server's goroutines interleave differs from run to run.
func TestSchedulesOfFaultsLeaveAPrefixWithAllThatWasAcknowledged(t *testing.T) {
	hits, seed := &tally{hits: map[aim]int{}}, *firstSeed
	runAll := func(count int, aimOf func(i int) aim) {
		var group errgroup.Group
		group.SetLimit(schedulesAtOnce)
		for i := 0; i < count && !t.Failed(); i, seed = i+1, seed+1 {
			r := newSchedule(seed, aimOf(i), hits)
			group.Go(func() error {
				if err := r.run(); err != nil {
					t.Error(err)
				}
				return nil
			})
		}
		_ = group.Wait()
	}
	aims := allAims()
	runAll(*schedules, func(int) aim { return aims[seed%uint64(len(aims))] })
	for round := 0; round < 200 && len(hits.missed()) > 0; round++ {
		missed := hits.missed()
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(missed), func(i, j int) { missed[i], missed[j] = missed[j], missed[i] })
		runAll(min(len(missed), 2*schedulesAtOnce), func(i int) aim { return missed[i] })
	}
	if missed := hits.missed(); len(missed) > 0 && !t.Failed() {
		t.Errorf("no fault has struck at %v", missed)
	}
	t.Logf("%d schedules; %v", seed-*firstSeed, hits)
}

// forgetful is a disk on which the syncs of some files, or of directories, do nothing.
type forgetful struct {
	vfs.FS
	suffix string // empty for directories
}

type unsyncedFile struct{ vfs.File }

func (unsyncedFile) Sync() error { return nil }

func (f forgetful) wrap(path string, file vfs.File, err error) (vfs.File, error) {
	if err == nil && f.suffix != "" && strings.HasSuffix(path, f.suffix) {
		file = unsyncedFile{file}
	}
	return file, err
}

func (f forgetful) Create(path string) (vfs.File, error) {
	file, err := f.FS.Create(path)
	return f.wrap(path, file, err)
}

func (f forgetful) OpenAt(path string, offset int64) (vfs.File, error) {
	file, err := f.FS.OpenAt(path, offset)
	return f.wrap(path, file, err)
}

func (f forgetful) SyncDir(dir string) error {
	if f.suffix == "" {
		return nil
	}
	return f.FS.SyncDir(dir)
}

func TestSchedulesNoticeEachKindOfSyncThatIsLeftOut(t *testing.T) {
	for _, suffix := range []string{".log", ".segment", "manifest.tmp", "catalog.json.tmp", ""} {
		var err error
		for seed := uint64(0); err == nil && seed < 100; seed++ {
			r := newSchedule(seed, aim{merging, vfs.OpRename, crash}, &tally{hits: map[aim]int{}})
			r.wrap = func(disk vfs.FS) vfs.FS { return forgetful{disk, suffix} }
			err = r.run()
		}
		if err == nil {
			t.Errorf("nothing shows that %q is never synced", suffix)
		}
	}
}

// A schedule is one seeded life of a data folder.
type schedule struct {
	seed     uint64
	aim      aim // its one sure fault
	tally    *tally
	work     *rand.Rand
	wrap     func(vfs.FS) vfs.FS
	producer *kgo.Client
	server   atomic.Pointer[Server]
	filling  sync.WaitGroup
	archive  []byte // that the tables come from; nil if they are created

	mu       sync.Mutex
	luck     *rand.Rand
	subjects []*subject
	disk     *vfs.Mem
	wreck    *vfs.Mem // what a crash has left of it; nil while the process lives
	rebooted bool     // nothing on it is unsynced
	activity activity
	armed    *aim
	spared   int // the operations that it lets pass first
	lasts    int // the operations that still fail
	errno    syscall.Errno
	struck   bool // the sure fault has
	calm     bool // no more are laid
	troubled bool // an operation has failed since all was last well, so a request may
	hurt     bool // and not for lack of room, so a table may need an operator
	trace    []string
	failure  error
}

func newSchedule(seed uint64, at aim, hits *tally) *schedule {
	return &schedule{
		seed: seed, aim: at, tally: hits, work: rand.New(rand.NewPCG(seed, 1)), luck: rand.New(rand.NewPCG(seed, 2)),
		wrap: func(disk vfs.FS) vfs.FS { return disk }, wreck: vfs.NewMem(), rebooted: true,
	}
}

func (r *schedule) run() error {
	kind := r.work.IntN(4)
	if kind < 2 || slices.Contains([]activity{rebuilding, ingesting, reloading}, r.aim.activity) { // only a stream sets when to seal
		s := newSubject(r.work, "streamed", "to come")
		cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(int32(s.width), s.name))
		defer cluster.Close()
		s.broker, r.subjects = cluster.ListenAddrs()[0], append(r.subjects, s)
		r.producer = must(kgo.NewClient(kgo.SeedBrokers(s.broker), kgo.DefaultProduceTopic(s.name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
			kgo.ProducerLinger(0), kgo.DisableIdempotentWrite(), kgo.ProducerBatchCompression(kgo.NoCompression())))
		defer r.producer.Close()
	}
	if kind > 0 {
		r.subjects = append(r.subjects, newSubject(r.work, "pushed", ""))
	}
	steps := []activity{ingesting, r.aim.activity}
	for range 3 + r.work.IntN(6) {
		others := []activity{sealing, merging, reloading, rebuilding, purging, backingUp, restoring, recovering, closing, resting}
		steps = append(steps, []activity{ingesting, others[r.work.IntN(len(others))]}[r.work.IntN(2)])
	}
	r.work.Shuffle(len(steps)-1, func(i, j int) { steps[i+1], steps[j+1] = steps[j+1], steps[i+1] })
	for _, step := range steps {
		if r.revive(); r.is(func() bool { return r.failure == nil }) {
			r.do(step, r.subjects[r.work.IntN(len(r.subjects))])
			r.look()
		}
	}
	r.set(func() { r.calm = true })
	r.mend()
	r.set(r.crashLocked)
	r.revive()
	r.stop()
	if r.failure != nil {
		return fmt.Errorf("seed %d, aimed at %v: %w\nafter %s", r.seed, r.aim, r.failure, strings.Join(r.trace, " "))
	}
	return nil
}

func (r *schedule) set(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *schedule) is(condition func() bool) (is bool) {
	r.set(func() { is = condition() })
	return is
}

// promise records what the server has acknowledged, unless that was after its death.
func (r *schedule) promise(change func()) {
	r.set(func() {
		if r.wreck == nil {
			change()
		}
	})
}

func (r *schedule) failLocked(format string, args ...any) {
	if r.failure == nil {
		r.failure, r.trace = fmt.Errorf(format, args...), append(r.trace, "<- HERE")
	}
}

// ask makes a request, which may fail only for a fault, and must end.
func (r *schedule) ask(request func(context.Context, *Server) error) error {
	ctx, cancel := context.WithTimeout(background, hangsAfter)
	defer cancel()
	defer time.AfterFunc(2*hangsAfter, func() { panic(fmt.Sprintf("seed %d hangs past its context", r.seed)) }).Stop()
	err := request(ctx, r.server.Load())
	r.set(func() {
		if ctx.Err() != nil || err != nil && !r.troubled && r.wreck == nil {
			r.failLocked("a request has failed for no reason, or hangs: %w", cmp.Or(err, ctx.Err()))
		}
	})
	return err
}

func (r *schedule) do(step activity, s *subject) {
	t := r.server.Load().hosted()[s.name]
	if step == rebuilding || step == reloading && r.aim.activity == reloading {
		s = r.subjects[0]
	}
	r.begin(step)
	switch step {
	case ingesting:
		r.feed(s)
		r.awaitSeals(s)
	case sealing:
		_ = r.ask(func(ctx context.Context, _ *Server) error { return t.Seal(ctx) })
	case merging:
		_ = r.ask(func(ctx context.Context, _ *Server) error { return t.Compact(ctx) })
	case purging:
		_ = r.ask(func(ctx context.Context, _ *Server) error { _, err := t.Purge(ctx, false); return err })
	case reloading:
		r.reload(s)
		r.awaitSeals(s)
	case rebuilding:
		r.rebuild(s)
	case backingUp, restoring:
		r.backUp(s, step == restoring)
	case recovering:
		r.set(func() {
			if r.wreck == nil {
				r.crashLocked()
			}
		})
	case closing:
		r.restart()
	case resting:
		r.mend()
	}
}

// awaitSeals keeps the seals that the aimed-at activity has set off within it, however quick the machine is.
func (r *schedule) awaitSeals(s *subject) {
	store := r.server.Load().hosted()[s.name].current.Load().store
	if store == nil || !r.is(func() bool { return r.activity == r.aim.activity && !r.struck }) {
		return
	}
	_ = r.ask(func(ctx context.Context, _ *Server) error {
		return store.Await(ctx, func(now *table.Snapshot) bool {
			return len(now.Segments) < 2 || now.Segments[len(now.Segments)-2].Sealed
		})
	})
}

// produce adds to a subject's source. Kafka has it at once; pushes are yet to be sent.
func (r *schedule) produce(s *subject) {
	var records []*kgo.Record
	r.set(func() {
		before := s.grow(r.work)
		if s.broker == "" {
			return
		}
		s.sent = s.end()
		for partition, events := range s.events {
			for _, e := range events[before[partition]:] {
				records = append(records, &kgo.Record{Partition: int32(partition), Value: []byte(e.json())})
			}
		}
	})
	if len(records) > 0 {
		must(0, r.producer.ProduceSync(background, records...).FirstErr())
	}
}

// feed does not always wait for a stream, so that its rows also arrive during what comes next.
func (r *schedule) feed(s *subject) {
	if r.produce(s); s.broker == "" || r.work.IntN(4) > 0 {
		_ = r.ask(func(ctx context.Context, server *Server) error { return r.catchUp(ctx, server, s) })
	}
}

// catchUp returns once a table has all of its source.
func (r *schedule) catchUp(ctx context.Context, server *Server, s *subject) error {
	if s.broker != "" {
		err := server.AwaitSource(ctx, s.name)
		if err == nil {
			r.promise(func() { s.floor = s.end() })
		}
		return err
	}
	var from, sent place
	r.set(func() { from, sent, s.sent = s.resendFrom(), s.sent, s.end() })
	accepted, _, err := server.hosted()[s.name].Push(ctx, bodyOf(s.events[0][from[0]:]), ingest.PushOptions{})
	if err == nil || vfs.IsFull(err) { // a full disk leaves no doubt about what was stored
		r.promise(func() {
			s.at = place{from[0] + int(accepted)}
			if s.sent = (place{max(sent[0], s.at[0])}); accepted > 0 {
				s.floor = s.at
			}
		})
	}
	return err
}

func (r *schedule) reload(s *subject) {
	r.set(func() { s.tag++ })
	err := r.ask(func(ctx context.Context, server *Server) error {
		if err := server.Store(ctx, define.UpdateTable(s.config())); err != nil {
			return err
		}
		job, err := server.StartReload(ctx, s.name)
		if err == nil {
			server.hosted()[s.name].jobs.Wait()
			job, err = server.Reload(ctx, job.ID)
		}
		return cmp.Or(err, job.Err)
	})
	if err == nil {
		r.promise(func() { s.leastTag = s.tag })
	}
}

func (r *schedule) rebuild(s *subject) {
	if s.broker == "" {
		return
	}
	_ = r.ask(func(ctx context.Context, server *Server) error {
		if err := server.StartRebuild(ctx, s.name, true); err != nil {
			return err
		}
		r.produce(s)
		t := server.hosted()[s.name]
		t.jobs.Wait()
		if status := t.RebuildStatus(ctx); status.State != service.RebuildDone {
			return errors.New(status.Problem)
		}
		return nil
	})
}

// backUp works on a table between the capture and the writing. With lose, the disk is then lost, and the schedule goes on
// from the backup.
func (r *schedule) backUp(s *subject, lose bool) {
	r.begin(backingUp)
	var promised []promise
	r.set(func() {
		for _, s := range r.subjects {
			promised = append(promised, s.promise)
		}
	})
	var archive bytes.Buffer
	err := r.ask(func(ctx context.Context, server *Server) error {
		b, err := server.BeginBackup(ctx, nil)
		if err != nil {
			return err
		}
		defer b.Release()
		r.feed(s)
		_ = r.ask(func(ctx context.Context, _ *Server) error { return server.hosted()[s.name].Compact(ctx) })
		return b.Write(&archive, "test")
	})
	if err != nil || !lose && r.work.IntN(2) == 0 {
		return
	}
	r.archive = archive.Bytes()
	r.set(func() {
		r.wreck, r.rebooted, r.trace = vfs.NewMem(), true, append(r.trace, "[the disk is lost]")
		for i, s := range r.subjects {
			s.promise, s.exists = promised[i], false
		}
	})
}

// restart closes the server, and leaves the machine running.
func (r *schedule) restart() {
	r.begin(closing)
	r.stop()
	r.set(func() {
		if r.wreck == nil {
			r.wreck, r.rebooted = r.disk.Kill(), false
		}
	})
}

func (r *schedule) stop() {
	if server := r.server.Swap(nil); server != nil {
		_ = r.ask(func(context.Context, *Server) error { return server.Close() })
	}
	r.filling.Wait()
	r.set(func() {
		if r.disk != nil && r.disk.OpenHandles() > 0 {
			r.failLocked("%d files are left open", r.disk.OpenHandles())
		}
	})
}

// revive returns once a process runs with all the tables, or the schedule has failed.
func (r *schedule) revive() {
	for r.is(func() bool { return r.failure == nil }) {
		switch {
		case r.is(func() bool { return r.wreck != nil }):
			r.start()
		case r.server.Load() == nil:
			r.restart()
		case len(r.server.Load().hosted()) < len(r.subjects):
			r.provide()
		default:
			return
		}
		r.look()
	}
}

func (r *schedule) start() {
	r.stop()
	r.set(func() {
		r.disk, r.wreck, r.lasts, r.troubled, r.hurt = r.wreck, nil, 0, false, false
		r.disk.SetSize(diskSize)
		r.disk.SetHook(r.hook)
	})
	r.begin(recovering)
	_ = r.ask(func(context.Context, *Server) error {
		server, err := tryOpen(r.wrap(r.disk))
		r.server.Store(server)
		return err
	})
}

// provide tries once to create or restore the tables that are missing.
func (r *schedule) provide() {
	r.begin(map[bool]activity{true: creating, false: restoring}[r.archive == nil])
	_ = r.ask(func(ctx context.Context, server *Server) error {
		if r.archive != nil {
			return restoreInto(server, r.archive)
		}
		s := r.subjects[slices.IndexFunc(r.subjects, func(s *subject) bool { return server.hosted()[s.name] == nil })]
		return server.Store(ctx, define.CreateConfigs(define.Configs{Schema: s.schema(), Tables: []*schema.Table{s.config()}}))
	})
	r.filling.Wait()
}

// mend ends the faults, and wants every table to catch up: by itself, unless an I/O error has hurt it.
func (r *schedule) mend() {
	var calm bool
	r.set(func() { calm, r.calm, r.armed, r.lasts = r.calm, true, nil, 0 })
	defer r.set(func() { r.calm = calm })
	r.filling.Wait()
	if r.revive(); r.is(func() bool { return r.failure != nil }) {
		return
	}
	if r.is(func() bool { return r.hurt }) && r.work.IntN(2) == 0 {
		r.restart()
		r.revive()
	}
	for _, s := range r.subjects {
		for began := time.Now(); r.is(func() bool { return r.failure == nil }); time.Sleep(2 * time.Millisecond) {
			err := r.ask(func(ctx context.Context, server *Server) error {
				if r.is(func() bool { return r.hurt }) {
					if err := server.Store(ctx, define.UpdateTable(s.config())); err != nil {
						return err
					}
				}
				r.look()
				return r.catchUp(ctx, server, s)
			})
			if r.look(); err == nil {
				break
			} else if time.Since(began) > hangsAfter {
				r.set(func() { r.failLocked("table %s does not come back: %w", s.name, err) })
			}
		}
	}
}

func (r *schedule) look() { r.set(r.lookLocked) }

// lookLocked holds each table to its promise, to which it adds what the table shows.
func (r *schedule) lookLocked() {
	server := r.server.Load()
	if server == nil || r.wreck != nil {
		return
	}
	for _, s := range r.subjects {
		t := server.hosted()[s.name]
		if t == nil {
			if s.exists {
				r.failLocked("table %s is gone", s.name)
			}
			continue
		}
		now := t.current.Load()
		if now.store != nil && now.store.Err() != nil && !r.hurt {
			r.failLocked("a full disk has stopped a table: %w", now.store.Err())
		}
		s.unproven = s.unproven && (now.store == nil || now.store.Full() != nil || now.store.Err() != nil)
		at, broken, unreadable := s.locate(t)
		switch {
		case broken != nil:
			r.failLocked("table %s: %w", s.name, broken)
		case unreadable == nil && s.unproven:
			s.at, s.exists = at, true
		case unreadable == nil:
			s.at, s.floor, s.exists = at, at, true
		case errors.Is(unreadable, syscall.EIO) && r.hurt, vfs.IsFull(now.fault) && r.troubled: // it could not be opened
		case errors.Is(unreadable, table.ErrClosed) && r.hurt: // it is being opened again
		default:
			r.failLocked("table %s does not answer: %w", s.name, unreadable)
		}
	}
}
