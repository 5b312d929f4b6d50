package kv

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The limits of one transaction, which are etcd's defaults less a margin for its framing and the prefix.
const (
	MaxOps   = 128
	MaxBytes = 1400 << 10
)

// The errors of a store, for errors.Is.
var (
	// ErrUnavailable means that no answer came. A write may have been made all the same, or may yet be.
	ErrUnavailable = errors.New("etcd does not answer")
	ErrNoLease     = errors.New("the lease has ended")
	ErrCompacted   = errors.New("etcd no longer has the changes since the last one seen")
	ErrTooLarge    = errors.New("the change is too large for etcd")
)

// A Lease ends unless it is renewed, and takes its keys with it. 0 is none.
type Lease int64

// An Entry is a key as it stands. Created is 0 if the key does not exist.
type Entry struct {
	Key               string
	Value             []byte
	Created, Modified int64 // revisions; in a watch, Modified is also set for a removal
	Lease             Lease
}

// Exists reports whether the key has a value.
func (e Entry) Exists() bool { return e.Created != 0 }

// A Txn makes all of its writes at one revision if all of its conditions hold. It names no key in two writes.
type Txn struct {
	If   []Condition
	Then []Op
}

// A Condition holds if a key was last modified at a revision, which is 0 if the key must not exist.
type Condition struct {
	Key      string
	Modified int64
}

// An Op is one write.
type Op struct {
	Kind  OpKind
	Key   string
	Value []byte
	Lease Lease
}

// An OpKind says what an Op does with its key.
type OpKind uint8

// The kinds of write.
const (
	Put OpKind = iota
	Delete
	DeletePrefix
)

// A Store is a client of etcd. It is safe for concurrent use. All but Watch and Close need a context that ends.
type Store interface {
	// Get returns a key, and the store's revision. It sees every write that was answered before the call.
	Get(ctx context.Context, key string) (Entry, int64, error)
	// List is Get for all keys, in order.
	List(ctx context.Context) ([]Entry, int64, error)
	// Commit reports whether the conditions held, and the store's revision afterwards.
	Commit(ctx context.Context, txn Txn) (held bool, revision int64, err error)
	// Watch passes on every change after a revision, in order and whole revisions at a time, until it fails.
	Watch(ctx context.Context, after int64, changed func([]Entry)) error

	Grant(ctx context.Context, ttl time.Duration) (Lease, error)
	Renew(ctx context.Context, lease Lease) error
	// Revoke ends a lease, unless it has ended.
	Revoke(ctx context.Context, lease Lease) error

	Close() error
}

func (t Txn) checkSize() error {
	bytes := 0
	for _, op := range t.Then {
		bytes += len(op.Key) + len(op.Value)
	}
	if ops := max(len(t.If), len(t.Then)); ops > MaxOps || bytes > MaxBytes {
		return fmt.Errorf("%w: it has %d bytes in %d keys, and the limits are %d and %d", ErrTooLarge, bytes, ops, MaxBytes, MaxOps)
	}
	return nil
}
