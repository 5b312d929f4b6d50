package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](x T, err error) T {
	check(err)
	return x
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// contents describes a directory's files.
func contents(files FS, dir string) string {
	var all []string
	for _, name := range must(files.List(dir)) {
		all = append(all, fmt.Sprintf("%s=%q", name, must(files.ReadFile(filepath.Join(dir, name)))))
	}
	return strings.Join(all, " ")
}

func wantContents(t *testing.T, files FS, dir, want string) {
	t.Helper()
	if got := contents(files, dir); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestMemBehavesAsTheOSDoes(t *testing.T) {
	for name, files := range map[string]FS{"os": OS, "mem": NewMem()} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a", "b")
			x, y := filepath.Join(dir, "x"), filepath.Join(dir, "y")
			check(files.MkdirAll(dir))
			check(files.MkdirAll(dir))
			check(WriteAtomic(files, x, []byte("abcdef")))
			file := must(files.OpenAt(x, 2))
			must(file.Write([]byte("X")))
			must(file.WriteAt([]byte("A"), 0))
			must(file.Write([]byte("Y")))
			check(errors.Join(file.Truncate(5), file.Sync(), file.Close()))
			check(must(files.Create(y)).Close())
			wantContents(t, files, dir, `x="AbXYe" y=""`)

			full, empty := must(files.Map(x)), must(files.Map(y))
			check(files.Rename(y, x))
			wantContents(t, files, dir, `x=""`)
			if string(full.Bytes()) != "AbXYe" || len(empty.Bytes()) > 0 {
				t.Fatalf("mapped %q and %q", full.Bytes(), empty.Bytes())
			}
			check(errors.Join(full.Close(), empty.Close()))

			lock := must(files.Lock(y))
			if _, err := files.Lock(y); !errors.Is(err, ErrLocked) {
				t.Fatalf("a second lock gave %v", err)
			}
			check(lock.Close())
			check(must(files.Lock(y)).Close())

			if files.Remove(dir) == nil {
				t.Fatal("removed a directory with files in it")
			}
			check(errors.Join(files.Remove(y), files.RemoveAll(dir), files.RemoveAll(dir)))
			_, errCreate := files.Create(x)
			_, errOpen := files.OpenAt(x, 0)
			_, errRead := files.ReadFile(x)
			_, errMap := files.Map(x)
			_, errList := files.List(dir)
			for i, err := range []error{errCreate, errOpen, errRead, errMap, errList, files.Remove(x), files.Rename(x, y), files.SyncDir(dir)} {
				if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), dir) {
					t.Errorf("operation %d gave %v", i, err)
				}
			}
		})
	}
}

func TestACrashForgetsWhatWasNotSynced(t *testing.T) {
	m := NewMem()
	file := must(m.Create("f"))
	must(file.Write([]byte("one")))
	check(file.Sync())
	wantContents(t, m.Crash(nil), "/", "")
	check(m.SyncDir("/"))
	must(file.Write([]byte("two")))
	check(m.Rename("f", "g"))
	wantContents(t, m.Crash(nil), "/", `f="one"`)
	wantContents(t, m.Kill(), "/", `g="onetwo"`)
	wantContents(t, m.Kill().Crash(nil), "/", `f="one"`)

	check(m.SyncDir("/"))
	seen := map[string]bool{}
	for luck := rand.New(rand.NewPCG(1, 1)); len(seen) < 7; { // "one", then one to three bytes of "two" or of zeros
		left := string(must(m.Crash(luck).ReadFile("g")))
		if seen[left] = true; !strings.HasPrefix(left, "one") {
			t.Fatalf("synced bytes were lost: %q", left)
		}
	}
}

func TestAFailedSyncGivesUpItsBytes(t *testing.T) {
	m := NewMem()
	file := must(m.Create("f"))
	check(m.SyncDir("/"))
	must(file.Write([]byte("ab")))
	m.SetHook(func(Op, string) error { return errors.New("no") })
	if file.Sync() == nil {
		t.Fatal("the hook was ignored")
	}
	m.SetHook(nil)
	check(file.Sync())
	wantContents(t, m, "/", `f="ab"`)
	wantContents(t, m.Crash(nil), "/", `f="\x00\x00"`)
}

func TestWriteAtomicLeavesTheOldOrTheNew(t *testing.T) {
	m, luck := NewMem(), rand.New(rand.NewPCG(1, 1))
	check(WriteAtomic(m, "f", []byte("old")))
	m.SetHook(func(op Op, _ string) error {
		for range 20 {
			if left := string(must(m.Crash(luck).ReadFile("f"))); left != "old" && left != "newer" {
				t.Errorf("a crash before %s leaves %q", op, left)
			}
		}
		return nil
	})
	check(WriteAtomic(m, "f", []byte("newer")))
	wantContents(t, m.Crash(nil), "/", `f="newer"`)
	if m.OpenHandles() != 0 {
		t.Fatal("a file was left open")
	}
}
