package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"

	"github.com/gamay-db/gamay/internal/cluster/deepstore"
	"github.com/gamay-db/gamay/internal/table"
)

// formatVersion is the version of the index that this release writes, and the newest that it reads.
const formatVersion = 1

// maxIndexSize has room for the pieces of several terabytes.
const maxIndexSize = 64 << 20

// ErrDamaged is the cause when the store holds other bytes than were put there.
var ErrDamaged = errors.New("damaged")

type index struct {
	Format   int        `json:"format"`
	Step     uint64     `json:"step,omitempty"`
	Previous objectName `json:"previous,omitempty"`
	Files    []file     `json:"files"`
}

type file struct {
	Name   string  `json:"name"`
	Pieces []piece `json:"pieces"`
}

type piece struct {
	Object objectName `json:"object"`
	Size   int64      `json:"size"`
}

func (x *index) eachPiece(visit func(piece)) {
	for _, f := range x.Files {
		for _, p := range f.Pieces {
			visit(p)
		}
	}
}

func (a *Archive) readIndex(ctx context.Context, shard string, name objectName) (*index, error) {
	data, err := a.get(ctx, shard, name, maxIndexSize)
	if err != nil {
		return nil, err
	}
	key, x := path.Join(shard, string(name)), &index{}
	err = json.Unmarshal(data, x) // which goes on past a field of another type, so a later format's number is seen
	if x.Format > formatVersion {
		return nil, fmt.Errorf("checkpoint %s has format version %d, and this release reads up to %d: upgrade Gamay", key, x.Format, formatVersion)
	}
	if err == nil {
		err = x.check()
	}
	if err != nil {
		return nil, a.damage(key, err.Error())
	}
	return x, nil
}

// readIndexIfSound returns nil for an index that is lost or damaged.
func (a *Archive) readIndexIfSound(ctx context.Context, shard string, name objectName) (*index, error) {
	x, err := a.readIndex(ctx, shard, name)
	if errors.Is(err, deepstore.ErrNotFound) || errors.Is(err, ErrDamaged) {
		return nil, nil
	}
	return x, err
}

// check keeps an index from leading outside the table's folder or the shard's objects.
func (x *index) check() error {
	if x.Format < 1 || x.Previous != "" && !x.Previous.isIndex() {
		return errors.New("it is not an index")
	}
	seen := map[string]bool{}
	for _, f := range x.Files {
		if !table.IsImageFile(f.Name) || seen[f.Name] {
			return fmt.Errorf("it lists a file %q, which does not belong or is there twice", f.Name)
		}
		seen[f.Name] = true
		for _, p := range f.Pieces {
			if _, ours := p.Object.age(); !ours || p.Size <= 0 || p.Size > maxPieceSize {
				return fmt.Errorf("%s has a piece %q of %d bytes, which cannot be", f.Name, p.Object, p.Size)
			}
		}
	}
	if !seen[table.ManifestName] {
		return errors.New("it lists no manifest")
	}
	return nil
}

func (a *Archive) damage(key, what string) error {
	return fmt.Errorf("deep store %s: %s is %w: %s", a.store, key, ErrDamaged, what)
}
