package host

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

const (
	recordFile  = "replica.json"
	copyPrefix  = "copy-"
	incomingDir = "incoming"
)

// A folder is a replica on disk: a record, and the copy of the table that it names.
//
// A new copy is whole before the record names it, and the record is replaced in one step, so after a crash there is
// either the old copy or the new. Whatever else is in the folder is a download, or a copy that was given up, and
// stays until the present one has caught up.
type folder struct {
	fs   vfs.FS
	path string
}

// A record is what a replica must know before it opens its copy.
type record struct {
	Copy string `json:"copy"` // empty if there is none
	// Step is the one whose definition the copy is opened with: under an earlier one it would lose columns. It is
	// raised before a step is done, and the copy's own afterwards, so a step that a crash cut short is done again.
	Step     uint64 `json:"step"`
	Job      uint64 `json:"job,omitempty"`      // the step whose reload or purge has yet to end, while the copy reads on
	Restored bool   `json:"restored,omitempty"` // the copy began as a checkpoint
	Whole    bool   `json:"whole,omitempty"`    // it has caught up once, or is one of the shard's first
	Revision int64  `json:"revision"`           // of a view that placed the replica here
}

func folderName(shard state.Shard) string { return shard.Generation + "." + strconv.Itoa(shard.Number) }

func shardOfFolder(name string) (shard state.Shard, ok bool) {
	generation, digits, _ := strings.Cut(name, ".")
	number, err := strconv.Atoi(digits)
	shard = state.Shard{Generation: generation, Number: number}
	return shard, err == nil && number >= 0 && folderName(shard) == name
}

func (f folder) join(name string) string { return filepath.Join(f.path, name) }

func newCopyName() string { return copyPrefix + state.NewID() }

// read returns the zero record if there is none.
func (f folder) read() (r record, err error) {
	path := f.join(recordFile)
	text, err := f.fs.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if r, err = codec.DecodeJSON[record](path, text); err == nil && (!strings.HasPrefix(r.Copy, copyPrefix) || filepath.Base(r.Copy) != r.Copy) {
		return record{}, codec.Damage(path, 0, "it names no copy")
	}
	return r, err
}

func (f folder) write(r record) error {
	text, err := codec.EncodeJSON(r)
	if err != nil {
		return err
	}
	return vfs.WriteAtomic(f.fs, f.join(recordFile), text)
}

// unmake turns a copy that could not be taken into use back into a download, so that the next attempt has its files.
func (f folder) unmake(copyName string) {
	if f.fs.RemoveAll(f.join(incomingDir)) != nil || f.fs.Rename(f.join(copyName), f.join(incomingDir)) != nil {
		_ = f.fs.RemoveAll(f.join(copyName)) // or else once a copy has caught up
	}
}

// keepOnly removes, durably, all but the record and one copy.
func (f folder) keepOnly(copyName string) error {
	names, err := f.fs.List(f.path)
	names = slices.DeleteFunc(names, func(name string) bool { return name == recordFile || name == copyName })
	for _, name := range names {
		err = errors.Join(err, f.fs.RemoveAll(f.join(name)))
	}
	if err != nil || len(names) == 0 {
		return err
	}
	return f.fs.SyncDir(f.path)
}

// remove takes the record first, so that what a crash leaves of the copy never passes for the whole.
func (f folder) remove() error {
	err := f.fs.Remove(f.join(recordFile))
	if err == nil {
		err = f.fs.SyncDir(f.path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := f.fs.RemoveAll(f.path); err != nil {
		return err
	}
	return f.fs.SyncDir(filepath.Dir(f.path))
}
