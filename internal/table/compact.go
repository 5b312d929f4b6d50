package table

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
)

// A compaction is a call of Compact, on its way to the merger.
type compaction struct {
	ctx  context.Context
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
	t.urgent.Add(1)
	defer t.urgent.Add(-1)
	c := compaction{ctx: ctx, done: make(chan error, 1)}
	select {
	case t.compactions <- c:
	case <-t.stop:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	err := <-c.done
	if err != nil && t.life.Err() != nil {
		return ErrClosed
	}
	return err
}

// compact runs while its caller holds the token for moving rows.
func (m *merger) compact(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()
	// A commit first, so that the snapshot has all that was applied.
	if err := m.commitApplied(ctx); err != nil {
		return err
	}
	clear(m.shunned)
	m.recounted = time.Time{}
	var damage error
	for {
		failed, err := m.mergeAll(ctx)
		switch {
		case err == nil:
			return errors.Join(damage, m.checkpointNow(ctx))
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
	return m.AwaitVisible(ctx, applied)
}

// mergeAll stops at the first merge that fails, and returns its segments.
func (m *merger) mergeAll(ctx context.Context) (failed []uint64, err error) {
	all := m.candidates()
	for _, v := range m.shelf.latest().Segments {
		at := slices.IndexFunc(all, func(c candidate) bool { return c.sequence == v.sequence })
		if at >= 0 && v.mayShrink() {
			all[at].stale = true
		}
	}
	for _, r := range m.limits.merge.chooseAll(all) {
		if err := m.merge(ctx, r.sequences(all)); err != nil {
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
