package server

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

// life takes a table through every change. After step i the server is in state i+1.
var (
	life = []func(*Server) error{
		func(s *Server) error { return s.Store(background, define.PutSchema(schemaOf("t"), anyPut)) },
		func(s *Server) error { return s.Store(background, define.CreateTable(configOf("t", ""))) },
		func(s *Server) error { return push(s, "t", 1) },
		func(s *Server) error { return s.Store(background, define.PutSchema(schemaOf("t", "a"), anyPut)) },
		func(s *Server) error {
			return s.Store(background, define.UpdateTable(configOf("t", `,"query":{"timeoutMs":5}`)))
		},
		func(s *Server) error { return s.DeleteTable(background, "t") },
		func(s *Server) error { return s.Store(background, define.CreateTable(configOf("t", ""))) },
		func(s *Server) error { return s.DeleteTable(background, "t") },
		func(s *Server) error { return s.DeleteSchema(background, "t", false) },
		func(s *Server) error {
			return s.Store(background, define.CreateConfigs(define.Configs{Schema: schemaOf("t"), Tables: []*schema.Table{configOf("t", "")}}))
		},
		func(s *Server) error { return push(s, "t", 1) },
		rebuildEmpty,
		func(s *Server) error { return s.DeleteSchema(background, "t", true) },
	}
	states = []string{
		"[]", "[t]", "[t] columns=1 rows=0 timeout=0s", "[t] columns=1 rows=1 timeout=0s", "[t] columns=2 rows=1 timeout=0s",
		"[t] columns=2 rows=1 timeout=5ms", "[t]", "[t] columns=2 rows=0 timeout=0s", "[t]", "[]",
		"[t] columns=1 rows=0 timeout=0s", "[t] columns=1 rows=1 timeout=0s", "[t] columns=1 rows=0 timeout=0s", "[]",
	}
)

// rebuildEmpty rebuilds a table that has no stream.
func rebuildEmpty(s *Server) error {
	if err := s.StartRebuild(context.Background(), "t", true); err != nil {
		return err
	}
	table := must(s.table("t"))
	table.jobs.Wait()
	if status := table.RebuildStatus(context.Background()); status.State != service.RebuildDone {
		return errors.New(status.Problem)
	}
	return nil
}

func describe(s *Server) string {
	state := fmt.Sprint(catalog.Names(s.Catalog().Schemas))
	if def, found := s.Definition("t"); found {
		rows, err := rowsOf(s, "t")
		if err != nil {
			return err.Error()
		}
		state += fmt.Sprintf(" columns=%d rows=%d timeout=%v", len(def.Columns), rows, def.QueryTimeout)
	}
	return state
}

// wantRecovery opens what was left during a step, and wants the state before or after it, with no folder to spare.
func wantRecovery(t *testing.T, disk *vfs.Mem, step int) {
	t.Helper()
	s, err := tryOpen(disk)
	check(t, err)
	if got := describe(s); got != states[step] && got != states[min(step+1, len(life))] {
		t.Errorf("during step %d: recovered %q", step, got)
	}
	if folders := foldersOn(disk); len(folders) != len(s.TableNames()) {
		t.Errorf("during step %d: folders %v for tables %v", step, folders, s.TableNames())
	}
	check(t, s.Close())
	if n := disk.OpenHandles(); n != 0 {
		t.Errorf("during step %d: %d handles left open", step, n)
	}
}

func TestCrashAtEveryWrite(t *testing.T) {
	var (
		disk, luck = vfs.NewMem(), rand.New(rand.NewPCG(1, 2))
		mu         sync.Mutex
		step       int
		crashes    = make([][]*vfs.Mem, len(life)+1)
	)
	crash := func(vfs.Op, string) error {
		mu.Lock()
		defer mu.Unlock()
		crashes[step] = append(crashes[step], disk.Crash(nil), disk.Crash(luck), disk.Kill())
		return nil
	}
	disk.SetHook(crash)
	s := open(t, disk)
	for i, change := range life {
		check(t, change(s))
		if got := describe(s); got != states[i+1] {
			t.Fatalf("after step %d: %q", i, got)
		}
		mu.Lock()
		step++
		mu.Unlock()
		check(t, crash("", ""))
	}
	check(t, s.Close())
	for step, disks := range crashes {
		for _, crashed := range disks {
			wantRecovery(t, crashed, step)
		}
	}
}

// The first writes of a stream's table record where it starts, and no row comes after them to meet the fault again.
func TestNobodyWaitsForAStreamWhoseTableHasStoppedWriting(t *testing.T) {
	for good := range int64(2) {
		disk := vfs.NewMem()
		s := open(t, disk)
		var syncs atomic.Int64
		disk.SetHook(func(op vfs.Op, path string) error {
			if op == vfs.OpSync && strings.HasSuffix(path, ".log") && syncs.Add(1) > good+1 { // one is the opening's
				return syscall.EIO
			}
			return nil
		})
		counters(t, s, "t", true, "")
		ctx, cancel := context.WithTimeout(t.Context(), hangsAfter)
		if err := s.AwaitSource(ctx, "t"); !errors.Is(err, syscall.EIO) || ctx.Err() != nil {
			t.Errorf("after %d good writes: got %v", good, err)
		}
		cancel()
	}
}

// The disk fails at each write in turn, and stays failed until the process is restarted.
func TestFailureAtEveryWrite(t *testing.T) {
	broken := errors.New("disk broke")
	for good := int64(0); ; good++ {
		disk := vfs.NewMem()
		s := open(t, disk)
		var writes atomic.Int64
		disk.SetHook(func(vfs.Op, string) error {
			if writes.Add(1) > good {
				return broken
			}
			return nil
		})
		step := 0
		for ; step < len(life); step++ {
			if err := life[step](s); err != nil {
				if !strings.Contains(err.Error(), broken.Error()) {
					t.Errorf("step %d failed with %v", step, err)
				}
				break
			}
		}
		_ = s.Close()
		wantRecovery(t, disk.Kill(), step)
		wantRecovery(t, disk.Crash(nil), step)
		if writes.Load() <= good {
			return
		}
	}
}

func TestADroppedColumnComesBackEmptyWhereverTwoCrashesStrike(t *testing.T) {
	wide := define.PutSchema(schemaOf("t", "a"), anyPut)
	narrow := define.PutSchema(schemaOf("t"), define.PutOptions{Replace: true, Force: true})
	// crashesOf returns what a power cut leaves at each operation of a change.
	crashesOf := func(disk *vfs.Mem, s *Server, change define.Change) (left []*vfs.Mem) {
		var mu sync.Mutex
		disk.SetHook(func(vfs.Op, string) error {
			mu.Lock()
			defer mu.Unlock()
			left = append(left, disk.Crash(nil))
			return nil
		})
		check(t, s.Store(background, change))
		check(t, s.Close())
		return left
	}
	columnsOf := func(s *Server) []schema.Column {
		def, _ := s.Definition("t")
		return def.Columns
	}

	disk := vfs.NewMem()
	s := open(t, disk)
	check(t, s.Store(background, wide))
	check(t, s.Store(background, define.CreateTable(configOf("t", ""))))
	_, _, err := must(s.table("t")).Push(background, strings.NewReader(`{"id":1,"a":7}`), ingest.PushOptions{})
	check(t, err)
	checked := 0
	for _, disk := range crashesOf(disk, s, narrow) {
		if s = open(t, disk); len(columnsOf(s)) == 2 {
			continue
		}
		for _, disk := range crashesOf(disk, s, wide) {
			s := open(t, disk)
			if columns := columnsOf(s); len(columns) == 2 {
				checked++
				check(t, must(s.table("t")).Read(background, func(_ context.Context, snapshot *table.Snapshot) error {
					if snapshot.Segments[0].Blocks[0].Has(&columns[0]) { // in alphabetical order
						return errors.New("the dropped column's values are back")
					}
					return nil
				}))
			}
		}
	}
	if checked == 0 {
		t.Error("no crash came after both changes to the catalog")
	}
}
