package table

import (
	"errors"
	"fmt"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
)

// Err returns the fault that stopped writes, if any. Opening the table again is the only cure. A full disk is none:
// see Full.
func (t *Table) Err() error {
	if fault := t.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// fail stops writes, and returns the first fault.
func (t *Table) fail(cause error) error {
	log := t.log
	panicked, isBug := errors.AsType[*bug.Error](cause)
	if isBug {
		log = log.With("stack", string(panicked.Stack))
	}
	if isBug || errors.As(cause, new(*codec.DamageError)) {
		t.indexed.Store(false) // it may be half changed, so lookups scan from now on
	}
	fault := fmt.Errorf("table %s stopped writing: %w", t.Definition().Name, cause)
	if t.fault.CompareAndSwap(nil, &fault) {
		log.Error("storage fault: writes have stopped, queries go on", "error", cause)
		t.progress.raise()
	}
	return t.Err()
}

// contain runs work of one of the table's own goroutines. A panic in it stops this table's writes, and nothing else.
func (t *Table) contain(work func()) error {
	if err := bug.Guard(func() error { work(); return nil }); err != nil {
		return t.fail(err)
	}
	return nil
}

// underLock is contain for work on the state. Whoever takes the lock after a panic finds that writes have stopped.
func (t *Table) underLock(work func()) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.contain(work)
}
