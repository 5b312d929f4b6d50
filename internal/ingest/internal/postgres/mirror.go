package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// A mirror is the tables of one slot.
type mirror struct {
	all  *Mirrors
	name string
	log  *slog.Logger
	wake chan struct{}
	stop func() // nil while it is halted; under the lock of all

	mu              sync.Mutex
	changed         chan struct{} // closed and replaced after anything that a caller may be waiting for
	members         []*Member     // replaced only while it is halted, and never edited
	slot            string
	unavailable     string
	job             *job // nil unless a snapshot is under way
	problem         error
	streamProblem   error
	seen            survey    // the last that succeeded
	triedAt         time.Time // when the last began that has ended
	asked, answered uint64    // how many calls have wanted the log's end, and how many of those logEnd serves
	logEnd          uint64
}

func newMirror(all *Mirrors, name string) *mirror {
	return &mirror{all: all, name: name, log: all.log.With("mirror", name), wake: make(chan struct{}, 1), changed: make(chan struct{})}
}

// update changes the mirror under its lock, and wakes those who wait.
func (m *mirror) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	close(m.changed)
	m.changed = make(chan struct{})
}

// await returns once ready, which is called under the lock, does.
func (m *mirror) await(ctx context.Context, ready func() bool) error {
	for {
		m.mu.Lock()
		done, changed := ready(), m.changed
		m.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (m *mirror) setMembers(members []*Member) {
	m.update(func() { m.members, m.triedAt = members, time.Time{} })
}

func (m *mirror) resume() {
	if m.stop != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { (&keeper{mirror: m}).run(ctx) })
	m.stop = func() { cancel(); running.Wait() }
}

// halt leaves a snapshot running.
func (m *mirror) halt() {
	if m.stop != nil {
		m.stop()
		m.stop = nil
	}
}

// pauseLocked returns an error if a table is paused. The others cannot go on without leaving it at an older commit.
func (m *mirror) pauseLocked() error {
	for _, t := range m.members {
		if t.Paused {
			return fmt.Errorf("mirror %s is paused, until table %s is resumed", m.name, t.name())
		}
	}
	return nil
}

// absentLocked names a table that cannot take changes now, and may later.
func (m *mirror) absentLocked() string {
	for _, t := range m.members {
		if t.Store.Err() != nil {
			return t.name()
		}
	}
	return m.unavailable
}

// mayConfirm reports whether no table outside a stream needs the slot where it is. A snapshot that has yet to begin
// will be of a later place than any that has been read.
func (m *mirror) mayConfirm(streamed []*Member) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.job == nil && m.absentLocked() == "" && !slices.ContainsFunc(m.members, func(t *Member) bool {
		return t.gap == nil && t.progress().through > 0 && !slices.Contains(streamed, t)
	})
}

func (m *mirror) noteStream(err error) { m.note(&m.streamProblem, err) }

// note records how an attempt went, and logs when that changes.
func (m *mirror) note(problem *error, err error) {
	m.update(func() {
		if err != nil && *problem == nil {
			m.log.Warn("the source is retrying", "cause", err)
		} else if err == nil && *problem != nil {
			m.log.Info("the source has recovered")
		}
		*problem = err
	})
}
