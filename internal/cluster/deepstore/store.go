package deepstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// ErrNotFound is the cause of a failed Get when the store answered that it has no such object.
var ErrNotFound = errors.New("no such object")

// A Store holds objects by key. A key is a clean relative path with slashes, and so is a folder. Its methods may be
// called at once, and their errors name the store and the key.
type Store interface {
	// Put stores an object durably, whole or not at all. After an error it may still be reading data, and the object may
	// still appear.
	Put(ctx context.Context, key string, data []byte) error
	// Get returns an object, or an error if it has more than limit bytes.
	Get(ctx context.Context, key string, limit int64) ([]byte, error)
	// Delete removes an object. One that is not there is no error.
	Delete(ctx context.Context, key string) error
	// List returns all objects under a folder, at any depth and in no order. That includes what an interrupted Put left,
	// under its key with a suffix.
	List(ctx context.Context, folder string) ([]Object, error)

	// String returns the store's address, which holds no secret.
	String() string
	// Close ends idle connections.
	Close()
}

// An Object is an entry of a listing.
type Object struct {
	Key  string
	Size int64
}

// Check tries everything that checkpoints need of a store, on an object of its own.
func Check(ctx context.Context, store Store) error {
	const folder = "probes"
	key, data := folder+"/"+rand.Text(), []byte("Gamay checks that it may write here.\n")
	if err := store.Put(ctx, key, data); err != nil {
		return err
	}
	read, err := store.Get(ctx, key, int64(len(data)))
	if err == nil && !bytes.Equal(read, data) {
		err = failure(store, "read", key, errors.New("it is not what was written"))
	}
	if err == nil {
		_, err = store.List(ctx, folder)
	}
	return errors.Join(err, store.Delete(ctx, key))
}

func failure(store Store, verb, key string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("deep store %s: %s %s: %w", store, verb, key, cause)
}

// checkKey keeps a call inside the store's folder or prefix.
func checkKey(key string) error {
	if !fs.ValidPath(key) || key == "." || strings.ContainsAny(key, "\\\x00") {
		return errors.New("that is not a valid key")
	}
	return nil
}

// readSized reads an object that is said to have size bytes, or -1 if the store has not said.
func readSized(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, fmt.Errorf("it has %d bytes, and at most %d were expected", size, limit)
	}
	data := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	read, err := data.ReadFrom(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if read > limit {
		return nil, fmt.Errorf("it has more than the %d bytes that were expected", limit)
	}
	return data.Bytes(), nil
}
