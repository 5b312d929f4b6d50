package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

// The input is read both as a file, and as the state of one whose checksum is right.
func FuzzCatalog(f *testing.F) {
	f.Add([]byte(`{"schemas":{"t":{"a":"<é>"}},"tables":{"t":{"folder":"t-1","config":{"n":9007199254740993},"pause":{"since":"2024-02-29T00:00:00Z"}}},` +
		`"views":{"v":{"statement":"x"}},"discarded":["t-0"],"slotOwner":"o"}`))
	f.Add([]byte(`{"version":1,"checksum":0,"state":{}}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		wantRefusedOrKeptByAnUpdate(t, input)
		if state := new(bytes.Buffer); json.Compact(state, input) == nil {
			wantRefusedOrKeptByAnUpdate(t, fmt.Appendf(nil, `{"version":1,"checksum":%d,"state":%s}`, codec.Checksum(state.Bytes()), state))
		}
	})
}

func wantRefusedOrKeptByAnUpdate(t *testing.T, text []byte) {
	disk := vfs.NewMem()
	must(0, vfs.WriteAtomic(disk, path, text))
	file, err := OpenFile(disk, path)
	if err != nil {
		if !strings.Contains(err.Error(), path) {
			t.Fatalf("the error names no file: %v", err)
		}
		return
	}
	for _, folder := range file.State().Discarded { // which a start removes
		if filepath.Dir(filepath.Join("tables", folder)) != "tables" {
			t.Fatalf("%q is discarded", folder)
		}
	}
	want, err := json.Marshal(file.State().Clone())
	if err != nil {
		return // a time that JSON cannot hold
	}
	must(0, file.Update(func(*State) {}))
	if got := must(json.Marshal(must(OpenFile(disk, path)).State())); !bytes.Equal(got, want) {
		t.Fatalf("%s became %s", want, got)
	}
}
