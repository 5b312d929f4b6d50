package cluster

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/datadir"
	"github.com/gamay-db/gamay/internal/vfs"
)

// An identity is who the owner of a data folder is. It is written once, before the member first registers.
type identity struct {
	Member  string `json:"member"`
	Cluster string `json:"cluster"`
}

// readIdentity returns the zero identity for a folder that has none yet.
func readIdentity(disk vfs.FS, dir string) (id identity, err error) {
	path := datadir.Member.File(dir)
	text, err := disk.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return id, nil
	case err != nil:
		return id, err
	}
	id, err = codec.DecodeJSON[identity](path, text)
	if _, damaged := errors.AsType[*codec.DamageError](err); damaged {
		err = fmt.Errorf("%w; empty the data folder, and the member joins as a new one", err)
	}
	return id, err
}

func (id identity) write(disk vfs.FS, dir string) error {
	text, err := codec.EncodeJSON(id)
	if err == nil {
		err = vfs.WriteAtomic(disk, datadir.Member.File(dir), text)
	}
	if err != nil {
		return fmt.Errorf("cannot store the member's identity: %w", err)
	}
	return nil
}
