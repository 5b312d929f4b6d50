package table

import (
	"context"
	"sync"

	"github.com/gamay-db/gamay/internal/turn"
)

// AwaitVisible returns once a batch is durable and every new snapshot shows it. It waits for room on a full disk: an
// applied batch is stored in the end, so an error would have its sender count it twice.
func (t *Table) AwaitVisible(ctx context.Context, ticket Ticket) error {
	return t.await(ctx, t.shows(ticket))
}

// shows returns the condition that a batch is visible, for a caller in a hurry.
func (t *Table) shows(ticket Ticket) func() bool {
	return func() bool {
		if t.shelf.latest().ticket >= ticket {
			return true
		}
		turn.Nudge(t.hurry)
		return false
	}
}

// AwaitCursors returns once every new snapshot has cursors at or past the given offsets of the table's topic.
func (t *Table) AwaitCursors(ctx context.Context, ends map[int32]int64) error {
	def := t.Definition()
	return t.AwaitCursorsThat(ctx, func(cursors []Cursor) bool { return reached(cursors, def.Stream, ends) })
}

// AwaitCursorsThat returns once every new snapshot has cursors that satisfy ready.
func (t *Table) AwaitCursorsThat(ctx context.Context, ready func([]Cursor) bool) error {
	return t.await(ctx, func() bool {
		if ready(t.shelf.latest().Cursors) {
			return true
		}
		if ready(t.Cursors()) {
			turn.Nudge(t.hurry) // no sooner, or a long catch-up would sync after every batch
		}
		return false
	})
}

// Await returns once the snapshot that Pin gives satisfies ready, which must not keep it or read its blocks. The caller is
// taken to be in no hurry: syncs keep their pace.
func (t *Table) Await(ctx context.Context, ready func(*Snapshot) bool) error {
	return t.await(ctx, func() bool { return ready(t.shelf.shown()) })
}

// await returns once ready does, or can no longer come to.
func (t *Table) await(ctx context.Context, ready func() bool) error {
	for {
		progress := t.progress.next()
		if ready() {
			return nil
		}
		if err := t.Err(); err != nil {
			return err
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		case <-t.done:
			if ready() {
				return nil
			}
			return ErrClosed
		}
	}
}

// A signal is a condition variable that a select can wait on. Take next before looking at the condition.
type signal struct {
	mu      sync.Mutex
	channel chan struct{} // nil while nobody has asked
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel == nil {
		s.channel = make(chan struct{})
	}
	return s.channel
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel != nil {
		close(s.channel)
		s.channel = nil
	}
}
