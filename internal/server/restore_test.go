package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/gamay-db/gamay/internal/backup"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

func archiveOf(t *testing.T, s *Server, chosen ...string) []byte {
	t.Helper()
	b, err := s.BeginBackup(t.Context(), chosen)
	check(t, err)
	defer b.Release()
	var archive bytes.Buffer
	check(t, b.Write(&archive, "test"))
	return archive.Bytes()
}

// sampleArchive has a table with a sealed and a consuming segment, an empty one, a lone schema and a view.
func sampleArchive(t *testing.T) []byte {
	s := open(t, vfs.NewMem())
	create(t, s, "a", 1, 2)
	check(t, must(s.table("a")).Seal(t.Context()))
	check(t, errors.Join(push(s, "a", 2), push(s, "a", 3)))
	create(t, s, "b")
	check(t, errors.Join(s.Store(background, define.PutSchema(schemaOf("lone"), anyPut)), s.PutView("v", "CREATE VIEW v AS SELECT 1")))
	return archiveOf(t, s)
}

const (
	bystander = "[old] old=1 map[]"
	withAll   = "[a b lone old] a=3 b=0 old=1 map[v:CREATE VIEW v AS SELECT 1]"
)

func withBystander(t *testing.T) (*Server, *vfs.Mem) {
	disk := vfs.NewMem()
	s := open(t, disk)
	create(t, s, "old", 1)
	return s, disk
}

func inventory(s *Server) string {
	text := fmt.Sprint(catalog.Names(s.Catalog().Schemas))
	for _, name := range s.TableNames() {
		rows, err := rowsOf(s, name)
		if err != nil {
			return err.Error()
		}
		text += fmt.Sprintf(" %s=%d", name, rows)
	}
	return fmt.Sprint(text, " ", s.Views())
}

func wantInventory(t *testing.T, s *Server, want string) {
	t.Helper()
	if got := inventory(s); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	if folders := foldersOn(s.fs); len(folders) != len(s.TableNames()) {
		t.Fatalf("folders %v for tables %v", folders, s.TableNames())
	}
}

func restoreInto(s *Server, archive []byte, chosen ...string) error {
	_, err := s.Restore(context.Background(), bytes.NewReader(archive), chosen)
	return err
}

// bothWays runs a test with a restore into the running server, and with one into its folder.
func bothWays(t *testing.T, test func(t *testing.T, prepare func() (*vfs.Mem, func([]byte) error))) {
	for _, online := range []bool{true, false} {
		t.Run(fmt.Sprint("online ", online), func(t *testing.T) {
			test(t, func() (*vfs.Mem, func([]byte) error) {
				s, disk := withBystander(t)
				if online {
					return disk, func(archive []byte) error { return restoreInto(s, archive) }
				}
				check(t, s.Close())
				return disk, func(archive []byte) error {
					_, err := RestoreFolder(t.Context(), disk, dataDir, bytes.NewReader(archive), nil)
					return err
				}
			})
		})
	}
}

// wantAllOrNothing also wants that a restore which left nothing can be repeated.
func wantAllOrNothing(t *testing.T, disk *vfs.Mem, archive []byte, acknowledged bool) {
	t.Helper()
	s, err := tryOpen(disk)
	check(t, err)
	if !acknowledged && inventory(s) != withAll {
		wantInventory(t, s, bystander)
		check(t, restoreInto(s, archive))
	}
	wantInventory(t, s, withAll)
	check(t, s.Close())
}

func TestACrashAtEveryWriteOfARestoreLeavesAllOrNothing(t *testing.T) {
	archive, luck := sampleArchive(t), rand.New(rand.NewPCG(3, 4))
	bothWays(t, func(t *testing.T, prepare func() (*vfs.Mem, func([]byte) error)) {
		disk, restore := prepare()
		var mu sync.Mutex
		var crashes []*vfs.Mem
		disk.SetHook(func(vfs.Op, string) error {
			mu.Lock()
			defer mu.Unlock()
			crashes = append(crashes, disk.Crash(nil), disk.Crash(luck), disk.Kill())
			return nil
		})
		check(t, restore(archive))
		disk.SetHook(nil)
		wantAllOrNothing(t, disk.Crash(nil), archive, true)
		for _, crashed := range crashes {
			wantAllOrNothing(t, crashed, archive, false)
		}
	})
}

func TestAnErrorAtEveryWriteOfARestoreLeavesNothing(t *testing.T) {
	archive := sampleArchive(t)
	bothWays(t, func(t *testing.T, prepare func() (*vfs.Mem, func([]byte) error)) {
		for failAt := int64(1); ; failAt++ {
			for _, lasting := range []bool{false, true} {
				disk, restore := prepare()
				var writes atomic.Int64
				handles := disk.OpenHandles()
				disk.SetHook(func(vfs.Op, string) error {
					if n := writes.Add(1); n == failAt || lasting && n > failAt {
						return syscall.EIO
					}
					return nil
				})
				err := restore(archive)
				if disk.SetHook(nil); writes.Load() < failAt {
					check(t, err)
					return
				}
				if !errors.Is(err, syscall.EIO) || errors.Is(err, refusal.ErrInvalid) || disk.OpenHandles() != handles {
					t.Fatalf("write %d: got %v, and %d handles for %d", failAt, err, disk.OpenHandles(), handles)
				}
				if folders := foldersOn(disk); !lasting && len(folders) != 1 {
					t.Fatalf("write %d: left the folders %v", failAt, folders)
				}
				wantAllOrNothing(t, disk.Crash(nil), archive, false)
				wantAllOrNothing(t, disk.Kill(), archive, false)
				if !lasting {
					check(t, restore(archive))
				}
			}
		}
	})
}

func TestABadArchiveLeavesNothing(t *testing.T) {
	archive := sampleArchive(t)
	s, _ := withBystander(t)
	for at := 0; at < len(archive); at += 97 {
		damaged := bytes.Clone(archive)
		damaged[at] ^= 1
		for _, bad := range [][]byte{archive[:at], damaged} {
			if len(bad) == len(archive) && (archive[at] == 0 || archive[at] == ' ') {
				continue // it may be tar's padding
			}
			if err := restoreInto(s, bad); !errors.Is(err, refusal.ErrInvalid) {
				t.Fatalf("at byte %d of %d: got %v", at, len(bad), err)
			}
			wantInventory(t, s, bystander)
		}
	}
}

// repack writes an archive again with good checksums, after changes to its header and its files.
func repack(t *testing.T, archive []byte, header func(*backup.Header), file func(tableName *string, data []byte)) []byte {
	var out bytes.Buffer
	changed := must(backup.NewReader(bytes.NewReader(archive))).Header
	header(&changed)
	r, w := must(backup.NewReader(bytes.NewReader(archive))), must(backup.NewWriter(&out, changed))
	check(t, r.EachFile(func(tableName, name string) error {
		data := must(io.ReadAll(r))
		file(&tableName, data)
		return w.Add(tableName, table.ImageFile{Name: name, Size: int64(len(data)), Write: func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		}})
	}))
	check(t, w.Close())
	return out.Bytes()
}

func TestGoodChecksumsVouchForNothing(t *testing.T) {
	archive := sampleArchive(t)
	sameHeader, sameFile := func(*backup.Header) {}, func(*string, []byte) {}
	cases := map[string][]byte{
		"damaged table":     repack(t, archive, sameHeader, func(_ *string, data []byte) { data[20] ^= 1 }),
		"header says 4":     repack(t, archive, func(h *backup.Header) { h.Tables["a"] = backup.Table{Config: h.Tables["a"].Config, Rows: 4} }, sameFile),
		"or no schema":      repack(t, archive, func(h *backup.Header) { delete(h.Schemas, "a") }, sameFile),
		"another name":      repack(t, archive, func(h *backup.Header) { h.Schemas["../x"] = h.Schemas["a"] }, sameFile),
		"name for a view":   repack(t, archive, func(h *backup.Header) { h.Views["../v"] = h.Views["v"] }, sameFile),
		"the name of table": repack(t, archive, func(h *backup.Header) { h.Views["A"] = h.Views["v"] }, sameFile),
		"not a valid name": repack(t, archive, func(h *backup.Header) {
			h.Tables[".."] = backup.Table{Config: json.RawMessage(`{"tableName":"..","tableType":"REALTIME"}`)}
			delete(h.Tables, "b")
		}, func(name *string, _ []byte) { *name = strings.Replace(*name, "b", "..", 1) }),
	}
	bothWays(t, func(t *testing.T, prepare func() (*vfs.Mem, func([]byte) error)) {
		disk, restore := prepare()
		for text, bad := range cases {
			wantError(t, restore(bad), text)
		}
		if all := fmt.Sprint(must(disk.List("")), must(disk.List(dataDir)), len(foldersOn(disk))); all != "[data] [catalog.json catalog.json.spare lock tables] 1" {
			t.Errorf("the disk holds %s", all)
		}
		wantInventory(t, open(t, disk.Kill()), bystander)
	})
}

func TestARestoreReplacesNothing(t *testing.T) {
	archive := sampleArchive(t)
	for text, occupy := range map[string]func(*Server){
		"these exist: b":          func(s *Server) { create(t, s, "b", 7) },
		"could not tell the two":  func(s *Server) { create(t, s, "B") },
		"A view named b exists":   func(s *Server) { check(t, s.PutView("b", "CREATE VIEW b AS SELECT 2")) },
		"never replaces a view":   func(s *Server) { check(t, s.PutView("v", "CREATE VIEW v AS SELECT 2")) },
		"has the name of table V": func(s *Server) { create(t, s, "V") },
		"never replaces a schema": func(s *Server) {
			check(t, s.Store(background, define.PutSchema(must(schema.ParseSchema([]byte(`{"schemaName":"b","dimensionFieldSpecs":[{"name":"id","dataType":"STRING"}]}`))), anyPut)))
		},
	} {
		// The name is taken before the restore, or while its files arrive.
		for _, arrived := range []int{0, len(archive) - 1} {
			s, _ := withBystander(t)
			var before string
			meanwhile := readerFunc(func([]byte) (int, error) {
				occupy(s)
				check(t, errors.Join(s.Store(background, define.PutSchema(schemaOf("gone"), anyPut)), s.DeleteSchema(background, "gone", false))) // which removes discarded folders
				before = inventory(s)
				return 0, io.EOF
			})
			_, err := s.Restore(t.Context(), io.MultiReader(bytes.NewReader(archive[:arrived]), meanwhile, bytes.NewReader(archive[arrived:])), nil)
			if wantError(t, err, text); !errors.Is(err, refusal.ErrConflict) {
				t.Errorf("%v is no conflict", err)
			}
			wantInventory(t, s, before)
			check(t, restoreInto(s, archive, "a"))
			wantRows(t, s, "a", 3)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(dst []byte) (int, error) { return f(dst) }

func TestADeletedTableComesBackUnderItsWiderSchema(t *testing.T) {
	s := open(t, vfs.NewMem())
	create(t, s, "a", 1, 2)
	create(t, s, "b", 1)
	archive := archiveOf(t, s, "a_REALTIME")
	check(t, errors.Join(s.Store(background, define.PutSchema(schemaOf("a", "added"), anyPut)), s.DeleteTable(background, "a")))
	wantError(t, restoreInto(s, archive, "b"), `In the backup: Table "b" does not exist`)
	restored, err := s.Restore(t.Context(), iotest.OneByteReader(bytes.NewReader(archive)), nil)
	check(t, errors.Join(err, push(s, "a", 2), push(s, "a", 3)))
	wantInventory(t, s, "[a b] a=3 b=1 map[]")
	if got := fmt.Sprint(restored, len(must(s.table("a")).Definition().Columns)); got != "{map[a:2] [] []} 2" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyAServerNeedsTheVariablesOfAConfig(t *testing.T) {
	t.Setenv("GAMAY_SECRET_TOPIC", "topic")
	s := open(t, vfs.NewMem())
	create(t, s, "a", 1)
	check(t, s.Store(background, define.UpdateTable(configOf("a", `,"tableIndexConfig":{"streamConfigs":{"streamType":"kafka",
		"stream.kafka.topic.name":"${GAMAY_SECRET_TOPIC}","stream.kafka.broker.list":"`+kafkaAddress(t)+`"}}`))))
	check(t, s.Pause(background, "a", "why"))
	archive := archiveOf(t, s)
	check(t, os.Unsetenv("GAMAY_SECRET_TOPIC"))
	wantError(t, restoreInto(open(t, vfs.NewMem()), archive), "GAMAY_SECRET_TOPIC is not set")
	disk := vfs.NewMem()
	must(RestoreFolder(t.Context(), disk, dataDir, bytes.NewReader(archive), nil))
	t.Setenv("GAMAY_SECRET_TOPIC", "topic")
	offline, online := open(t, disk), open(t, vfs.NewMem())
	check(t, restoreInto(online, archive))
	for _, s := range []*Server{offline, online} {
		if wantRows(t, s, "a", 1); s.Catalog().Tables["a"].Pause.Comment != "why" || !must(s.table("a")).current.Load().paused {
			t.Error("the pause is lost")
		}
	}
}

func kafkaAddress(t *testing.T) string {
	cluster := must(kfake.NewCluster(kfake.NumBrokers(1)))
	t.Cleanup(cluster.Close)
	return cluster.ListenAddrs()[0]
}

// The archive is frozen. If it no longer restores, the code is what has to change.
func TestABackupOfFormatVersion1Restores(t *testing.T) {
	s, _ := withBystander(t)
	check(t, restoreInto(s, must(os.ReadFile("testdata/backup-v1.tar"))))
	wantInventory(t, s, withAll)
}
