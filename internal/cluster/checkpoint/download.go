package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

// Download makes dir a copy of a checkpoint, checks all of it, and returns its live rows. Only after that may dir be
// opened as a table, so a caller that can crash downloads beside the table's folder and renames.
//
// Files in dir that the checkpoint has too are kept, and all others are removed. So if the cause of an error is
// deepstore.ErrNotFound, because newer checkpoints have replaced this one, a call with the latest goes on from there.
func (a *Archive) Download(ctx context.Context, key string, fs vfs.FS, dir string) (rows int64, err error) {
	shard, name, err := a.split(key)
	if err != nil {
		return 0, err
	}
	x, err := a.readIndex(ctx, shard, name)
	if err != nil {
		return 0, err
	}
	if err := removeOthers(fs, dir, x.Files); err != nil {
		return 0, err
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for _, f := range slices.Backward(x.Files) { // the newest are the first to be replaced
		group.Go(func() error {
			path := filepath.Join(dir, f.Name)
			if err := running.Err(); err != nil {
				return err
			}
			if holds(fs, path, f) {
				return syncFile(fs, path)
			}
			return vfs.WriteSynced(fs, path, func(w io.Writer) error { return a.copyPieces(running, shard, f.Pieces, w) })
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	if rows, err = table.CompleteImage(fs, dir); err != nil {
		return 0, fmt.Errorf("checkpoint %s: %w", key, err)
	}
	return rows, nil
}

func (a *Archive) copyPieces(ctx context.Context, shard string, pieces []piece, w io.Writer) error {
	for _, p := range pieces {
		if err := a.memory.Acquire(ctx, p.Size); err != nil {
			return err
		}
		data, err := a.get(ctx, shard, p.Object, p.Size)
		if err == nil {
			_, err = w.Write(data)
		}
		if a.memory.Release(p.Size); err != nil {
			return err
		}
	}
	return nil
}

func removeOthers(fs vfs.FS, dir string, files []file) error {
	if err := fs.MkdirAll(dir); err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, f := range files {
		wanted[f.Name] = true
	}
	names, err := fs.List(dir)
	for _, name := range names {
		if err == nil && !wanted[name] {
			err = fs.RemoveAll(filepath.Join(dir, name))
		}
	}
	return err
}

// holds reports whether a file on disk has exactly the bytes of f.
func holds(fs vfs.FS, path string, f file) (same bool) {
	mapping, err := fs.Map(path)
	if err != nil {
		return false
	}
	defer mapping.Close()
	_ = bug.Guard(func() error { // a page that cannot be read leaves it false
		data := mapping.Bytes()
		for _, p := range f.Pieces {
			if int64(len(data)) < p.Size || hashOf(data[:p.Size]) != p.Object.hash() {
				return nil
			}
			data = data[p.Size:]
		}
		same = len(data) == 0
		return nil
	})
	return same
}

// syncFile is for a file whose writer may have been killed before it could sync.
func syncFile(fs vfs.FS, path string) error {
	file, err := fs.OpenAt(path, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
