package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gamay-db/gamay/internal/datadir"
	"github.com/gamay-db/gamay/internal/vfs"
)

// identityVersion is the version of the file that this release writes, and the newest that it reads.
const identityVersion = 1

// An identity is who the owner of a data folder is. It is written once, before the member first registers.
type identity struct {
	Version int    `json:"version"`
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
	switch err := json.Unmarshal(text, &id); {
	case id.Version > identityVersion:
		return id, fmt.Errorf("%s has format version %d, from a later release; this one reads up to %d", path, id.Version, identityVersion)
	case err != nil || id.Version < 1 || id.Member == "" || id.Cluster == "":
		return id, fmt.Errorf("%s is damaged; empty the data folder, and the member joins as a new one", path)
	}
	return id, nil
}

func (id identity) write(disk vfs.FS, dir string) error {
	text, err := json.Marshal(id)
	if err == nil {
		err = vfs.WriteAtomic(disk, datadir.Member.File(dir), append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot store the member's identity: %w", err)
	}
	return nil
}
