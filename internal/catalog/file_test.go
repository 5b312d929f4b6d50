package catalog

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

const path = "catalog.json"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fill(s *State) {
	s.Schemas["t"] = json.RawMessage(`{"schemaName":"t"}`)
	s.Tables["t"] = Table{Folder: "t-1", Config: json.RawMessage(`{"filterFunction":"a < 'é b'","n":9007199254740993}`)}
	s.Discard("t-0")
}

func filled() *State {
	state := new(State).Clone()
	fill(state)
	return state
}

func TestUpdateIsAtomicAndDurable(t *testing.T) {
	disk, luck := vfs.NewMem(), rand.New(rand.NewPCG(1, 2))
	if _, err := OpenFile(disk, path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("no file: got %v", err)
	}
	file := must(CreateFile(disk, path))
	before := file.State()
	var crashes []*vfs.Mem
	disk.SetHook(func(vfs.Op, string) error {
		crashes = append(crashes, disk.Crash(nil), disk.Crash(luck), disk.Crash(luck), disk.Kill())
		return nil
	})
	if err := file.Update(fill); err != nil || len(crashes) == 0 || len(before.Tables) != 0 {
		t.Fatalf("error %v, %d crashes, earlier state %+v", err, len(crashes), before)
	}
	for _, crashed := range crashes {
		if got := must(OpenFile(crashed, path)).State(); !reflect.DeepEqual(got, before) && !reflect.DeepEqual(got, filled()) {
			t.Errorf("a crash left %+v", got)
		}
	}
	if got := must(OpenFile(disk.Crash(nil), path)).State(); !reflect.DeepEqual(got, filled()) {
		t.Errorf("after the update: %+v", got)
	}
}

func TestFailedUpdateChangesNothing(t *testing.T) {
	for _, failing := range []vfs.Op{vfs.OpCreate, vfs.OpWrite, vfs.OpSync, vfs.OpRename, vfs.OpSyncDir} {
		disk, full := vfs.NewMem(), errors.New("disk full")
		file := must(CreateFile(disk, path))
		disk.SetHook(func(op vfs.Op, _ string) error {
			if op == failing {
				return full
			}
			return nil
		})
		if err := file.Update(fill); !errors.Is(err, full) || len(file.State().Tables)+len(must(OpenFile(disk.Kill(), path)).State().Tables) != 0 {
			t.Errorf("failing %s: got %v and %+v", failing, err, file.State())
		}
	}
}

func TestViewsAreKeptAsTheyWereSent(t *testing.T) {
	disk, view := vfs.NewMem(), View{Statement: "CREATE VIEW v AS\n\tSELECT '<é  \"' -- why"}
	file := must(CreateFile(disk, path))
	before := file.State()
	if err := file.Update(func(s *State) { s.SetView("v", view) }); err != nil || len(before.Views) != 0 {
		t.Fatalf("got %v, and the older state has %v", err, before.Views)
	}
	if got := must(OpenFile(disk.Kill(), path)).State().Views; len(got) != 1 || got["v"] != view {
		t.Errorf("got %+v", got)
	}
}

func TestUntrustworthyFilesAreRefused(t *testing.T) {
	good := string(must(codec.EncodeJSON(filled())))
	for text, want := range map[string]string{
		"":                                     "is damaged",
		"{}":                                   "no format version",
		good[:len(good)/2]:                     "is damaged",
		strings.Replace(good, "t-1", "t-2", 1): "checksum",
		strings.Replace(good, `"version": 1`, `"version": 2`, 1): "format version 2",
	} {
		disk := vfs.NewMem()
		if err := vfs.WriteAtomic(disk, path, []byte(text)); err != nil {
			t.Fatal(err)
		}
		if _, err := OpenFile(disk, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	for _, folder := range []string{"", ".", "..", "a/b", "t-1"} {
		disk := vfs.NewMem()
		if err := must(CreateFile(disk, path)).Update(func(s *State) { fill(s); s.Discard(folder) }); err != nil {
			t.Fatal(err)
		}
		if _, err := OpenFile(disk, path); err == nil {
			t.Errorf("a catalog that discards %q was opened", folder)
		}
	}
}
