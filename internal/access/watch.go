package access

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const watchInterval = time.Second

// A Watched value is read from files, and again when they change. It compares their contents, since the times of a
// mounted secret say little.
type Watched[T any] struct {
	paths   []string
	parse   func(contents [][]byte) (*T, error)
	current atomic.Pointer[T]
	stale   atomic.Bool

	seen, settled reading // at the last look, and when the files were last parsed
}

// A reading is what the files held, or why they could not be read.
type reading struct {
	contents [][]byte
	err      error
}

func (r reading) equal(other reading) bool {
	return (r.err == nil) == (other.err == nil) && slices.EqualFunc(r.contents, other.contents, bytes.Equal)
}

// Fixed returns a value that has no files, and never changes.
func Fixed[T any](value *T) *Watched[T] {
	w := new(Watched[T])
	w.current.Store(value)
	return w
}

// WatchKeyring reads a file of credentials.
func WatchKeyring(path string) (*Watched[Keyring], error) {
	return watch(func(contents [][]byte) (*Keyring, error) { return ParseKeyring(string(contents[0])) }, path)
}

func watch[T any](parse func([][]byte) (*T, error), paths ...string) (*Watched[T], error) {
	w := &Watched[T]{paths: paths, parse: parse}
	w.seen = w.read()
	if err := w.adopt(); err != nil {
		return nil, err
	}
	return w, nil
}

// Current returns the last value that could be read.
func (w *Watched[T]) Current() *T { return w.current.Load() }

// IsStale reports whether the files have changed to something that cannot be used.
func (w *Watched[T]) IsStale() bool { return w.stale.Load() }

// Follow takes up changes until ctx ends. Only one may run.
func (w *Watched[T]) Follow(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for len(w.paths) > 0 {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			w.look(log)
		}
	}
}

// look takes up a change once it has seen it twice: half of a file could hold half of a password, and a certificate
// may be written before its key.
func (w *Watched[T]) look(log *slog.Logger) {
	before := w.seen
	if w.seen = w.read(); !w.seen.equal(before) || w.seen.equal(w.settled) {
		return
	}
	err := w.adopt()
	if w.stale.Store(err != nil); err != nil {
		log.Error("a changed file cannot be used, so what it held before stays in force", "error", err)
	} else {
		log.Info("took up a changed file", "path", w.paths[0])
	}
}

func (w *Watched[T]) read() (r reading) {
	for _, path := range w.paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return reading{err: err}
		}
		r.contents = append(r.contents, content)
	}
	return r
}

func (w *Watched[T]) adopt() error {
	if w.settled = w.seen; w.seen.err != nil {
		return w.seen.err
	}
	value, err := w.parse(w.seen.contents)
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(w.paths, " and "), err)
	}
	w.current.Store(value)
	return nil
}
