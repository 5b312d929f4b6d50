package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vfs"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(began) > hangsAfter {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// wantAnswer wants a text in the response to a query.
func wantAnswer(t *testing.T, s *Server, sql, options, want string) {
	t.Helper()
	response := broker.New(s, s, broker.Settings{}, slog.New(slog.DiscardHandler)).Query(t.Context(), broker.Request{SQL: sql, Options: options})
	defer response.Release()
	var text strings.Builder
	if _, _ = response.WriteTo(&text); !strings.Contains(text.String(), want) {
		t.Fatalf("%s: got %s, want %s", sql, &text, want)
	}
}

const caughtUp = "waitForSource=true;timeoutMs=120000"

// A journal is a log that a test can read.
type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(line)
}

func (j *journal) count(text string) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Count(j.text.String(), text)
}

func smallDisk(size int64) *vfs.Mem {
	disk := vfs.NewMem()
	disk.SetSize(size)
	return disk
}

// counters makes a table whose column n adds up, and returns what sends it a message: through Kafka, or by a push.
func counters(t *testing.T, s *Server, name string, streamed bool, more string) (send func(string) error) {
	send = func(message string) error {
		_, _, err := must(s.table(name)).Push(t.Context(), strings.NewReader(message), ingest.PushOptions{})
		return err
	}
	var stream string
	if streamed {
		cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, name))
		t.Cleanup(cluster.Close)
		producer := must(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic(name), kgo.ProducerLinger(0)))
		t.Cleanup(producer.Close)
		send = func(message string) error {
			return producer.ProduceSync(t.Context(), kgo.StringRecord(message)).FirstErr()
		}
		stream = fmt.Sprintf(`,"streamConfigs":{"streamType":"kafka","stream.kafka.topic.name":%q,"stream.kafka.broker.list":%q}`, name, cluster.ListenAddrs()[0])
	}
	check(t, s.Store(background, define.PutSchema(schemaOf(name, "n"), anyPut)))
	check(t, s.Store(background, define.CreateTable(must(schema.ParseTable(fmt.Appendf(nil,
		`{"tableName":%q,"tableType":"REALTIME","upsertConfig":{"mode":"PARTIAL","partialUpsertStrategies":{"n":"INCREMENT"}},
		"tableIndexConfig":{"nullHandlingEnabled":true%s}%s}`, name, stream, more))))))
	return send
}

const one = `{"id":1,"n":1}`

func statusOf(t *testing.T, s *Server, name string) service.Status {
	return must(s.table(name)).Status(t.Context())
}

func wantFull(t *testing.T, err error) {
	t.Helper()
	if !vfs.IsFull(err) || !errors.Is(err, refusal.ErrUnavailable) || !strings.Contains(err.Error(), "the disk is full") {
		t.Fatalf("got %v, want a refusal for a full disk", err)
	}
}

func TestAFullDiskPausesIngestSaysSoAndResumes(t *testing.T) {
	disk, log := smallDisk(1<<20), &journal{}
	s := must(Open(disk, dataDir, ingest.Options{}, slog.New(slog.NewTextHandler(log, nil))))
	defer s.Close()
	produce, push := counters(t, s, "streamed", true, ""), counters(t, s, "pushed", false, "")
	check(t, errors.Join(produce(one), push(one), s.PutView("v", "CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS total FROM streamed")))
	wantAnswer(t, s, "SELECT CAST(total AS INT) FROM v", caughtUp, `"rows":[[1]]`)

	disk.Fill(0)
	check(t, errors.Join(produce(one), produce(one)))
	wantFull(t, push(one))
	for _, name := range s.TableNames() {
		if status := statusOf(t, s, name); !status.Full || status.Failed || status.Stopped || !strings.Contains(status.Problem, "resumes by itself") {
			t.Errorf("the status of %s is %+v", name, status)
		}
		wantAnswer(t, s, "SELECT n FROM "+name, "", `"rows":[[1]]`)
	}
	wantAnswer(t, s, "SELECT CAST(total AS INT) FROM v", "", `"rows":[[1]]`)
	waiting, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	wantFull(t, s.AwaitSource(waiting, "streamed"))
	must(0, restoreInto(open(t, vfs.NewMem()), archiveOf(t, s, "pushed")))

	disk.SetSize(1 << 20)
	check(t, push(one))
	wantAnswer(t, s, "SELECT n FROM pushed", "", `"rows":[[2]]`)
	wantAnswer(t, s, "SELECT CAST(total AS INT) FROM v", caughtUp, `"rows":[[3]]`)
	if status := statusOf(t, s, "streamed"); status.Full || status.Problem != "" || log.count("ingest is paused") != 2 || log.count("ingest resumes") != 2 {
		t.Errorf("the status is %+v, and the log\n%s", status, &log.text)
	}
}

// refuse has the disk say that a quota is used up, to some operation or to all, until the result is called.
func refuse(disk *vfs.Mem, refused func(op vfs.Op, path string) bool) (lift func()) {
	disk.SetHook(func(op vfs.Op, path string) error {
		if refused(op, path) {
			return syscall.EDQUOT
		}
		return nil
	})
	return func() { disk.SetHook(nil) }
}

func writes(op vfs.Op, _ string) bool { return op == vfs.OpWrite }

// No free space warns of a quota, so the first push is applied before the disk refuses it.
func TestAPushThatMeetsAQuotaWaitsAndLaterOnesAreRefused(t *testing.T) {
	disk := vfs.NewMem()
	s := open(t, disk)
	push := counters(t, s, "t", false, "")
	lift, first := refuse(disk, writes), make(chan error)
	go func() { first <- push(one) }()
	eventually(t, "the table says that it is full", func() bool { return statusOf(t, s, "t").Full })
	wantFull(t, push(one))
	wantRows(t, s, "t", 0)
	lift()
	check(t, <-first)
	wantAnswer(t, open(t, disk.Crash(nil)), "SELECT n FROM t", "", `"rows":[[1]]`)
}

func TestAServerThatStartsOnAFullDiskAnswersAndResumes(t *testing.T) {
	for name, fill := range map[string]func(*vfs.Mem) (lift func()){
		"to the last byte": func(disk *vfs.Mem) func() { disk.Fill(0); return func() { disk.SetSize(1 << 20) } },
		"and never overwrites": func(disk *vfs.Mem) func() {
			return refuse(disk, func(op vfs.Op, _ string) bool { return op == vfs.OpWrite || op == vfs.OpSync || op == vfs.OpCreate })
		},
	} {
		t.Run(name, func(t *testing.T) {
			disk := smallDisk(1 << 20)
			before := open(t, disk)
			produce := counters(t, before, "t", true, "")
			check(t, errors.Join(produce(one), before.AwaitSource(t.Context(), "t"), before.PutView("v", "CREATE MATERIALIZED VIEW v AS SELECT id, n FROM t")))
			disk = disk.Kill()
			check(t, errors.Join(before.Close(), produce(one)))
			lift := fill(disk)
			s := open(t, disk)
			wantAnswer(t, s, "SELECT t.n, v.n FROM t JOIN v ON t.id = v.id", "timeoutMs=120000", `"rows":[[1,1]]`)
			wantFull(t, push(s, "t", 2))
			lift()
			wantAnswer(t, s, "SELECT n FROM v", caughtUp, `"rows":[[2]]`)
			wantAnswer(t, open(t, disk.Crash(nil)), "SELECT n FROM t", "", `"rows":[[2]]`)
		})
	}
}

func TestATableThatCannotBeOpenedForLackOfRoomIsOpenedLater(t *testing.T) {
	disk := vfs.NewMem()
	before := open(t, disk)
	create(t, before, "t", 1)
	check(t, before.Close())
	lift := refuse(disk, func(_ vfs.Op, path string) bool { return strings.Contains(path, "/t-") })
	s := open(t, disk)
	if status := statusOf(t, s, "t"); !strings.Contains(status.Problem, "quota") {
		t.Errorf("the status is %+v", status)
	}
	lift()
	eventually(t, "the table answers", func() bool { rows, _ := rowsOf(s, "t"); return rows == 1 })
}

func TestATableCanBeDeletedFromADiskWithoutAFreeByte(t *testing.T) {
	disk := smallDisk(1 << 20)
	s := open(t, disk)
	create(t, s, "a", 1)
	create(t, s, "b", 1)
	for _, name := range []string{"a", "b"} {
		disk.Fill(0)
		if err := s.Store(background, define.PutSchema(schemaOf("more"), anyPut)); !vfs.IsFull(err) {
			t.Fatalf("a new schema: got %v", err)
		}
		disk.Fill(0)
		check(t, s.DeleteTable(background, name))
	}
	wantInventory(t, s, "[a b] map[]")
	wantInventory(t, open(t, disk.Crash(nil)), "[a b] map[]")
}

func TestCompactingGivesBackTheRoomThatATableHasFilled(t *testing.T) {
	synctest.Test(t, fillAndCompact) // in which no time passes, and so nothing is merged unasked
}

func fillAndCompact(t *testing.T) {
	const keys = 2000
	s, r := open(t, smallDisk(512<<10)), rand.New(rand.NewPCG(1, 1))
	push, total := counters(t, s, "t", false, ""), 0
	update := func() error {
		var body strings.Builder
		sum := 0
		for range 500 {
			n := r.IntN(1 << 16)
			sum += n
			fmt.Fprintf(&body, `{"id":%d,"n":%d}`, r.IntN(keys), n)
		}
		err := push(body.String())
		if err == nil {
			total += sum
		}
		return err
	}
	err := update()
	for i := 1; err == nil; i++ {
		if err = update(); err == nil && i%10 == 0 {
			err = must(s.table("t")).Seal(t.Context())
		}
	}
	wantFull(t, err)
	check(t, must(s.table("t")).Compact(t.Context()))
	check(t, update())
	wantAnswer(t, s, "SELECT CAST(sum(n) AS LONG) FROM t", "", fmt.Sprintf(`"rows":[[%d]]`, total))
}

func TestARebuildGivesWayOnAFullDisk(t *testing.T) {
	disk := smallDisk(1 << 20)
	s := open(t, disk)
	produce := counters(t, s, "t", true, "")
	check(t, errors.Join(produce(one), s.AwaitSource(t.Context(), "t")))
	disk.Fill(32 << 10)
	check(t, s.StartRebuild(t.Context(), "t", true))
	must(s.table("t")).jobs.Wait()
	if status := must(s.table("t")).RebuildStatus(t.Context()); status.State != service.RebuildFailed || !strings.Contains(status.Problem, "the disk is full") {
		t.Errorf("the rebuild is %+v", status)
	}
	wantInventory(t, s, "[t] t=1 map[]")
}

func TestAStreamWaitsForTheRoomToAddAColumn(t *testing.T) {
	disk := vfs.NewMem()
	s := open(t, disk)
	produce := counters(t, s, "t", true, `,"ingestionConfig":{"debeziumConfig":{"autoAddColumns":true}}`)
	lift := refuse(disk, func(_ vfs.Op, path string) bool { return strings.Contains(path, "catalog") })
	check(t, produce(`{"id":1,"n":1,"added":7}`))
	eventually(t, "the status names the quota", func() bool { return strings.Contains(statusOf(t, s, "t").Problem, "quota") })
	lift()
	wantAnswer(t, s, "SELECT n, added FROM t", caughtUp, `"rows":[[1,7]]`)
}

func TestAColumnThatIsDroppedOnAFullDiskDoesNotComeBack(t *testing.T) {
	disk := vfs.NewMem()
	s := open(t, disk)
	check(t, s.Store(background, define.PutSchema(schemaOf("t", "secret"), anyPut)))
	check(t, s.Store(background, define.CreateTable(configOf("t", `,"tableIndexConfig":{"nullHandlingEnabled":true}`))))
	_, _, err := must(s.table("t")).Push(t.Context(), strings.NewReader(`{"id":1,"secret":7}`), ingest.PushOptions{})
	check(t, err)
	lift := refuse(disk, func(_ vfs.Op, path string) bool { return strings.HasSuffix(path, ".log") })
	dropping := anyPut
	dropping.Force = true
	check(t, s.Store(background, define.PutSchema(schemaOf("t"), dropping)))
	addAgain := func() error { return s.Store(background, define.PutSchema(schemaOf("t", "secret"), anyPut)) }
	wantFull(t, addAgain())
	lift()
	eventually(t, "the column is added", func() bool { return addAgain() == nil })
	wantAnswer(t, open(t, disk.Crash(nil)), "SELECT secret FROM t", "", `"rows":[[null]]`)
}

// The catalog's file names the rebuilt table, its last sync fails, and so does taking that back.
func TestASwapThatMayHaveHappenedLeavesBothTablesAsTheyAre(t *testing.T) {
	disk := vfs.NewMem()
	s := open(t, disk)
	produce := counters(t, s, "t", true, "")
	check(t, errors.Join(produce(one), s.AwaitSource(t.Context(), "t")))
	var syncs atomic.Int64
	disk.SetHook(func(op vfs.Op, path string) error {
		if op == vfs.OpSyncDir && path == dataDir && syncs.Add(1) > 1 || strings.Contains(path, "catalog") && syncs.Load() > 1 {
			return syscall.EIO
		}
		return nil
	})
	table := must(s.table("t"))
	check(t, s.StartRebuild(t.Context(), "t", true))
	table.jobs.Wait()
	_, err := table.Purge(t.Context(), false) // which first removes the folders that are listed for that
	wantError(t, err, "may hold old rows")
	wantError(t, push(s, "t", 2), "takes no rows until the catalog can be written")
	wantRows(t, open(t, disk.Kill()), "t", 1)

	disk.SetHook(nil)
	eventually(t, "the table takes rows", func() bool { return push(s, "t", 2) == nil })
	wantInventory(t, open(t, disk.Crash(nil)), "[t] t=2 map[]")
}
