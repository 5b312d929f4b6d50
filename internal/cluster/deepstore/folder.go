package deepstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gamay-db/gamay/internal/vfs"
)

// folderCalls bounds the threads that a hung network file system can keep.
const folderCalls = 16

// A folderStore keeps each object in a file.
type folderStore struct {
	root    string
	timeout time.Duration
	calls   chan struct{} // holds a token for each call that is under way, even if nobody waits for it any more
}

func openFolder(root string, timeout time.Duration) *folderStore {
	return &folderStore{root: filepath.Clean(root), timeout: timeout, calls: make(chan struct{}, folderCalls)}
}

func (s *folderStore) String() string { return "file://" + s.root }
func (s *folderStore) Close()         {}

func (s *folderStore) Put(ctx context.Context, key string, data []byte) error {
	_, err := inFolder(ctx, s, "write", key, func(file string) (_ struct{}, err error) {
		for range 8 {
			// A Delete may take the folder away while it is still empty.
			if err = writeFile(file, data); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
		return struct{}{}, err
	})
	return err
}

func writeFile(file string, data []byte) error {
	dir, temp := filepath.Dir(file), file+"."+rand.Text()+vfs.TempSuffix // an abandoned Put of this key may still be writing
	if err := vfs.OS.MkdirAll(dir); err != nil {
		return err
	}
	err := vfs.WriteSynced(vfs.OS, temp, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if err != nil {
		return err
	}
	if err := os.Rename(temp, file); err != nil {
		_ = os.Remove(temp) // else a listing shows it
		return err
	}
	return vfs.OS.SyncDir(dir)
}

func (s *folderStore) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	return inFolder(ctx, s, "read", key, func(name string) ([]byte, error) {
		file, err := os.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, ErrNotFound
		}
		if err != nil {
			return nil, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		return readSized(file, info.Size(), limit)
	})
}

func (s *folderStore) Delete(ctx context.Context, key string) error {
	_, err := inFolder(ctx, s, "delete", key, func(file string) (struct{}, error) {
		if err := os.Remove(file); err != nil {
			return struct{}{}, unlessMissing(err)
		}
		dir := filepath.Dir(file)
		for dir != s.root && os.Remove(dir) == nil { // which takes only an empty one
			dir = filepath.Dir(dir)
		}
		return struct{}{}, unlessMissing(vfs.OS.SyncDir(dir)) // what a purge erased must not come back
	})
	return err
}

func (s *folderStore) List(ctx context.Context, folder string) ([]Object, error) {
	return inFolder(ctx, s, "list", folder, func(dir string) (objects []Object, err error) {
		err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return unlessMissing(err)
			}
			info, err := entry.Info()
			if err == nil {
				objects = append(objects, Object{Key: path.Join(folder, name), Size: info.Size()})
			}
			return unlessMissing(err)
		})
		return objects, err
	})
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// inFolder runs call on a key's path. A system call cannot be cancelled, so one that outlasts the wait is left to itself.
func inFolder[T any](ctx context.Context, s *folderStore, verb, key string, call func(path string) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	var none T
	if err := errors.Join(checkKey(key), ctx.Err()); err != nil {
		return none, failure(s, verb, key, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("no answer for %s", s.timeout))
	defer cancel()
	done := make(chan result, 1)
	select {
	case s.calls <- struct{}{}:
		go func() {
			value, err := call(filepath.Join(s.root, filepath.FromSlash(key)))
			<-s.calls
			done <- result{value, err}
		}()
	case <-ctx.Done():
	}
	select {
	case r := <-done:
		return r.value, failure(s, verb, key, r.err)
	case <-ctx.Done():
		return none, failure(s, verb, key, context.Cause(ctx))
	}
}
