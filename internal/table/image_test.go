package table

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vfs"
)

// copyImage writes an image's files into a new file system.
func copyImage(image *Image) (*vfs.Mem, error) {
	defer image.Release()
	fs := vfs.NewMem()
	check(fs.MkdirAll(testDir))
	return fs, image.Files(func(file ImageFile) error {
		if err := vfs.WriteSynced(fs, testDir+"/"+file.Name, file.Write); err != nil {
			return err
		}
		if size := len(must(fs.ReadFile(testDir + "/" + file.Name))); int64(size) != file.Size || !IsImageFile(file.Name) {
			return fmt.Errorf("%s has %d bytes and claims %d", file.Name, size, file.Size)
		}
		return nil
	})
}

// Each image is written only after the table has gone through all later steps, merged, and closed.
func TestAnImageIsThePrefixAtWhichItWasTaken(t *testing.T) {
	for seed := range uint64(12) {
		w, fs := newWorkload(600+seed, 16, 16).eager(), vfs.NewMem()
		table, images := openTable(t, fs, w.def, w.limits), map[int]*Image{}
		for i, s := range w.steps {
			if w.r.IntN(4) == 0 {
				images[i] = must(table.Image())
			}
			must(s.run(table))
		}
		check(table.Compact(t.Context()))
		check(table.Close())
		for done, image := range images {
			restored := must(copyImage(image))
			equal(t, "rows", must(CompleteImage(restored, testDir)), image.Rows)
			copied := must(tryOpen(restored.Crash(nil), w.definitionAt(done), w.limits))
			equal(t, "steps held", must(w.holds(copied)), done)
			equal(t, "live rows", copied.shelf.latest().Rows, image.Rows)
			check(copied.Close())
			if err := w.survive(wreck{fs: restored, what: "an image", visible: done}, true); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		equal(t, "open handles", fs.OpenHandles(), 0)
	}
}

func TestDamageIsFoundOnTheWayOutAndOnTheWayIn(t *testing.T) {
	def, fs := forms(), vfs.NewMem()
	table := openTable(t, fs, def, defaultLimits)
	check(commit(table, formRows(def, 0, 3, "sealed", 1)))
	check(table.Seal(t.Context()))
	check(commit(table, formRows(def, 3, 4, "consuming", 1)))
	good := must(copyImage(must(table.Image())))
	check(table.Close())
	for _, name := range must(good.List(testDir)) {
		path, whole := testDir+"/"+name, must(good.ReadFile(testDir+"/"+name))
		for at := 0; at < len(whole); at += 3 {
			bad, data := good.Kill(), bytes.Clone(whole)
			data[at] ^= 4
			check(vfs.WriteAtomic(bad, path, data))
			_, err := CompleteImage(bad, testDir)
			wantError(t, err, name)
			equal(t, "open handles", bad.OpenHandles(), 0)
		}
		bad := good.Kill()
		check(bad.Remove(path))
		_, err := CompleteImage(bad, testDir)
		wantError(t, err, "missing")
	}
	check(vfs.WriteAtomic(good, table.dir.numbered(9, segmentSuffix), nil))
	_, err := CompleteImage(good, testDir)
	wantError(t, err, "the manifest does not know it")

	path := table.dir.numbered(0, segmentSuffix)
	check(vfs.WriteAtomic(fs, path, []byte(strings.Replace(string(must(fs.ReadFile(path))), "sealed-list", "Sealed-list", 1))))
	_, err = copyImage(must(openTable(t, fs, def, defaultLimits).Image()))
	wantError(t, err, `column "list" fails its checksum`)
}

func TestATableThatHasStoppedWritingGivesNoImage(t *testing.T) {
	def, fs := pairs(flushAt(0)), vfs.NewMem()
	table := openTable(t, failingSeals{fs}, def, defaultLimits)
	check(commit(table, span(def, 0, 1, "a")))
	wantError(t, table.Seal(t.Context()), "no sealing")
	_, err := table.Image()
	wantError(t, err, "stopped writing")
	check(table.Close())
	equal(t, "open handles", fs.OpenHandles(), 0)
}
