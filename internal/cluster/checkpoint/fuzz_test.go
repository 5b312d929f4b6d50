package checkpoint

import (
	"path"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/vfs"
)

// An index with a sound hash still leads to nothing but its shard's objects and the table's folder.
func FuzzIndex(f *testing.F) {
	piece := []byte("not a manifest")
	object := "9/1-" + hashOf(piece)
	f.Add(`{"format":1,"step":2,"previous":"` + object + indexSuffix + `","files":[{"name":"manifest","pieces":[{"object":"` + object + `","size":14}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		store := &memory{objects: map[string][]byte{}}
		a := New(store, "c") // with memory for the largest piece that an index may name
		key, neighbour := "c/g/0/9/2-"+hashOf([]byte(text))+indexSuffix, "c/g/1/"+object
		store.objects[key], store.objects["c/g/0/"+object], store.objects[neighbour] = []byte(text), piece, piece
		disk := vfs.NewMem()
		disk.SetHook(func(op vfs.Op, file string) error {
			if op == vfs.OpCreate && !strings.HasPrefix(path.Clean(file), "/t") {
				t.Errorf("it creates %s", file)
			}
			return nil
		})
		if _, err := a.Download(t.Context(), key, disk, "/t"); err == nil {
			t.Error("it restores a table without a manifest")
		}
		if _ = a.Clean(t.Context(), key); store.objects[neighbour] == nil || store.objects[key] == nil {
			t.Error("it has an object removed that is in use")
		}
	})
}
