package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/vfs"
)

// An errand is work that a caller waits for, on its way to the merger.
type errand struct {
	ctx  context.Context
	work func(context.Context, *merger) error
	done chan error
}

// Compact seals the consuming segment, and merges until no file holds a row that was dead at the call, or a dropped
// column. It returns once the replaced files and the log so far are removed. Ingest and queries go on meanwhile.
// The markers of deletes stay until their horizon.
func (t *Table) Compact(ctx context.Context) error {
	if err := t.Seal(ctx); err != nil {
		return err
	}
	if err := t.beginMoving(ctx); err != nil {
		return err
	}
	defer t.endMoving()
	return t.askMerger(ctx, func(ctx context.Context, m *merger) error { return m.compact(ctx, nil) })
}

// askMerger has the merger do work, without resting. The work's context also ends when the table closes.
func (t *Table) askMerger(ctx context.Context, work func(context.Context, *merger) error) error {
	t.urgent.Add(1)
	defer t.urgent.Add(-1)
	e := errand{ctx: ctx, work: work, done: make(chan error, 1)}
	select {
	case t.errands <- e:
	case <-t.stop:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	err := <-e.done
	if err != nil && t.life.Err() != nil {
		return ErrClosed
	}
	return err
}

func (m *merger) runErrand(e errand) {
	ctx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()
	var err error
	panicked := m.contain(func() { err = e.work(ctx, m) })
	e.done <- cmp.Or(panicked, err)
}

// compact runs while its caller holds the token for moving rows. p is nil unless it serves a purge.
func (m *merger) compact(ctx context.Context, p *purge) error {
	// A commit first, so that the snapshot has all that was applied.
	if err := m.commitApplied(ctx); err != nil {
		return err
	}
	clear(m.shunned)
	m.recounted = time.Time{}
	var damage error
	for frugal := m.Full() != nil; ; {
		failed, err := m.mergeAll(ctx, p, frugal)
		switch {
		case err == nil:
			return errors.Join(damage, m.checkpointNow(ctx))
		case vfs.IsFull(err) && !frugal:
			frugal = true
		case m.shunDamaged(err, failed): // the others still give their space back
			m.noteFailure(err, failed)
			damage = errors.Join(damage, err)
		case !errors.Is(err, errOvertaken):
			return err
		}
	}
}

func (m *merger) commitApplied(ctx context.Context) error {
	m.mu.Lock()
	applied := m.applied
	m.mu.Unlock()
	return m.awaitUnlessStuck(ctx, m.shows(applied))
}

// mergeAll stops at the first merge that fails, and returns its segments. If it has to be frugal with room, it
// joins no segments, and has the files that one merge replaced removed before the next.
func (m *merger) mergeAll(ctx context.Context, p *purge, frugal bool) (failed []uint64, err error) {
	all := m.candidates()
	for _, v := range m.shelf.latest().Segments {
		at := slices.IndexFunc(all, func(c candidate) bool { return c.sequence == v.sequence })
		if at >= 0 && (p == nil && v.mayShrink() || p != nil && p.leavesTraces(v, m.Definition())) {
			all[at].stale = true
		}
	}
	if p != nil {
		p.InTransit = 0 // their segments are merged in every round
	}
	runs := m.limits.merge.chooseAll(all)
	if frugal {
		runs = oneByOne(all, (*candidate).dirty)
	}
	for _, r := range runs {
		if frugal {
			if err := m.checkpointNow(ctx); err != nil {
				return nil, err
			}
			m.reclaim()
		}
		if err := m.merge(ctx, r.sequences(all), p); err != nil {
			return r.sequences(all), err
		}
	}
	return nil, nil
}

// mayShrink is true for a segment that cannot be read too, so that its merge names the damage.
func (v *SegmentView) mayShrink() (may bool) {
	err := bug.Guard(func() error {
		may = slices.ContainsFunc(v.Blocks, func(b BlockView) bool { return b.MayShrink() })
		return nil
	})
	return may || err != nil
}
