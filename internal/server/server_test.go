package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/datadir"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

const catalogPath = dataDir + "/" + string(datadir.Alone)

func TestOneServerToAFolder(t *testing.T) {
	disk := vfs.NewMem()
	first := open(t, disk)
	create(t, first, "t", 1)
	_, err := tryOpen(disk)
	wantError(t, err, "the data folder data is locked by another process")
	check(t, first.Close())
	if err := errors.Join(first.DeleteTable(background, "t"), push(first, "t", 2)); !errors.Is(err, refusal.ErrUnavailable) {
		t.Errorf("after Close: got %v", err)
	}
	wantRows(t, open(t, disk), "t", 1)
}

func TestALostCatalogCostsNoRows(t *testing.T) {
	disk := vfs.NewMem()
	s := open(t, disk)
	older := must(disk.ReadFile(catalogPath))
	create(t, s, "t", 1, 2)
	check(t, s.Close())
	current := must(disk.ReadFile(catalogPath))

	check(t, disk.Remove(catalogPath))
	_, err := tryOpen(disk)
	wantError(t, err, "catalog.json is missing")
	check(t, vfs.WriteAtomic(disk, catalogPath, current[:len(current)/2]))
	_, err = tryOpen(disk)
	wantError(t, err, "catalog.json is damaged")
	check(t, vfs.WriteAtomic(disk, catalogPath, older))
	check(t, open(t, disk).Close())

	check(t, vfs.WriteAtomic(disk, catalogPath, current))
	wantRows(t, open(t, disk), "t", 2)
}

func TestABrokenTableFailsAlone(t *testing.T) {
	for cause, spoil := range map[string]func(*Server, vfs.FS){
		"its folder cannot be read": func(s *Server, disk vfs.FS) { check(t, disk.RemoveAll(folderOf(s, "bad"))) },
		"is damaged": func(s *Server, disk vfs.FS) {
			for _, name := range must(disk.List(folderOf(s, "bad"))) {
				check(t, vfs.WriteAtomic(disk, folderOf(s, "bad")+"/"+name, []byte("not what was written here")))
			}
		},
		"cannot read the stored config": func(s *Server, _ vfs.FS) {
			check(t, s.catalog.Update(func(state *catalog.State) {
				state.Tables["bad"] = catalog.Table{Folder: state.Tables["bad"].Folder, Config: []byte(`{"tableName":"bad","tableType":"LATER"}`)}
			}))
		},
	} {
		disk := vfs.NewMem()
		s := open(t, disk)
		create(t, s, "good", 1)
		create(t, s, "bad", 1)
		check(t, s.Close())
		spoil(s, disk)

		s = open(t, disk)
		wantRows(t, s, "good", 1)
		_, err := rowsOf(s, "bad")
		wantError(t, err, cause)
		wantError(t, push(s, "bad", 2), cause)
		wantError(t, s.AwaitSource(t.Context(), "bad"), cause)
		if problem := must(s.table("bad")).Status(t.Context()).Problem; !strings.Contains(problem, cause) {
			t.Errorf("status says %q, want %q", problem, cause)
		}
		if def, found := s.Definition("bad"); !found || len(def.Columns) != 1 {
			t.Errorf("a query could not be bound to %+v", def)
		}
		check(t, s.DeleteTable(background, "bad"))
		check(t, s.Store(background, define.CreateTable(configOf("bad", ""))))
		wantRows(t, s, "bad", 0)
	}
}

func TestATableWhoseVariableIsGoneCanBeMended(t *testing.T) {
	t.Setenv("GAMAY_SECRET_WORD", "x")
	disk := vfs.NewMem()
	s := open(t, disk)
	create(t, s, "t", 1)
	check(t, s.catalog.Update(func(state *catalog.State) {
		config := configOf("t", `,"tableIndexConfig":{"streamConfigs":{"stream.kafka.topic.name":"${GAMAY_SECRET_WORD}"}}`)
		state.Tables["t"] = catalog.Table{Folder: state.Tables["t"].Folder, Config: config.JSON()}
	}))
	check(t, s.Close())
	check(t, os.Unsetenv("GAMAY_SECRET_WORD"))

	s = open(t, disk)
	wantError(t, push(s, "t", 2), "GAMAY_SECRET_WORD is not set")
	if shown := string(must(define.MaskedConfig(s.Catalog(), "t"))); !strings.Contains(shown, "${GAMAY_SECRET_WORD}") {
		t.Errorf("shown as %s", shown)
	}
	check(t, s.Store(background, define.UpdateTable(configOf("t", ""))))
	wantRows(t, s, "t", 1)
}

func TestAnUpdateCuresAStorageFault(t *testing.T) {
	disk := vfs.NewMem()
	s := open(t, disk)
	create(t, s, "t", 1)
	disk.SetHook(func(vfs.Op, string) error { return errors.New("no space left") })
	wantError(t, push(s, "t", 2), "no space left")
	if status := must(s.table("t")).Status(t.Context()); !strings.Contains(status.Problem, "no space left") || status.Rows != 1 {
		t.Errorf("got status %+v", status)
	}
	disk.SetHook(nil)
	check(t, s.Store(background, define.UpdateTable(configOf("t", ""))))
	check(t, push(s, "t", 2))
	wantRows(t, s, "t", 2)
}

func TestUpdatesLoseAndFailNoPush(t *testing.T) {
	disk := vfs.NewMem()
	s := open(t, disk)
	create(t, s, "t")
	var pushed atomic.Int64
	var pushers sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	progress := make(chan struct{}, 1)
	for range 4 {
		pushers.Go(func() {
			for ctx.Err() == nil {
				if err := errors.Join(push(s, "t", int(pushed.Add(1))), s.AwaitSource(t.Context(), "t")); err != nil {
					t.Error(err)
				}
				if problem := must(s.table("t")).Status(t.Context()).Problem; problem != "" {
					t.Error(problem)
				}
				select {
				case progress <- struct{}{}:
				default:
				}
			}
		})
	}
	for i := range 40 { // each update adds a column and drops the one before
		<-progress
		if err := s.Store(background, define.PutSchema(schemaOf("t", fmt.Sprint("c", i)), define.PutOptions{Replace: true, Force: true})); err != nil {
			t.Error(err)
		}
	}
	stop()
	pushers.Wait()
	wantRows(t, open(t, disk.Crash(nil)), "t", pushed.Load())
}

// slowPush starts a push whose body the test writes.
func slowPush(t *testing.T, s *Server) (*io.PipeWriter, <-chan error) {
	body, client := io.Pipe()
	done := make(chan error, 1)
	go func(table *Table) {
		_, _, err := table.Push(t.Context(), body, ingest.PushOptions{})
		body.Close()
		done <- err
	}(must(s.table("t")))
	must(io.WriteString(client, `{"id":1}`+"\n"))
	return client, done
}

func TestAStalledPushHoldsNothingUp(t *testing.T) {
	s := open(t, vfs.NewMem())
	create(t, s, "t")
	client, done := slowPush(t, s)
	check(t, s.Store(background, define.PutSchema(schemaOf("t", "a"), anyPut)))
	check(t, push(s, "t", 2))
	must(io.WriteString(client, `{"id":3}`))
	check(t, errors.Join(client.Close(), <-done))
	wantRows(t, s, "t", 3)

	client, done = slowPush(t, s)
	check(t, s.DeleteTable(background, "t"))
	check(t, s.Store(background, define.CreateTable(configOf("t", ""))))
	check(t, client.Close())
	wantError(t, <-done, `table "t" was deleted`)
	wantRows(t, s, "t", 0)
}

func TestDeleteCancelsAReader(t *testing.T) {
	disk := vfs.NewMem()
	s := open(t, disk)
	create(t, s, "t", 1)
	check(t, must(s.table("t")).Seal(t.Context()))
	err := must(s.table("t")).Read(t.Context(), func(ctx context.Context, _ *table.Snapshot) error {
		check(t, s.DeleteTable(background, "t"))
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, refusal.ErrNotFound) || len(foldersOn(disk)) != 0 || disk.OpenHandles() != 1 {
		t.Errorf("got %v, folders %v and %d handles", err, foldersOn(disk), disk.OpenHandles())
	}
}

func TestNoTwoTablesAnswerToOneName(t *testing.T) {
	for _, other := range []string{"ORDERS", "orders_realtime", "default.orders", "Default.Orders_Realtime"} {
		for _, pair := range [][2]string{{"orders", other}, {other, "orders"}} {
			s := open(t, vfs.NewMem())
			create(t, s, pair[0])
			check(t, s.Store(background, define.PutSchema(schemaOf(pair[1]), anyPut)))
			if err := s.Store(background, define.CreateTable(configOf(pair[1], ""))); !errors.Is(err, refusal.ErrConflict) {
				t.Errorf("%s beside %s: got error %v", pair[1], pair[0], err)
			}
			create(t, s, "shop.orders")
		}
	}
}
