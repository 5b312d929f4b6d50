package table

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vfs"
)

const (
	// retryAfter is how long the segments of a merge that failed are left alone.
	retryAfter = time.Minute

	// retryDamagedAfter is the same for a damaged one, which can be merged out once none of its rows is needed.
	retryDamagedAfter = time.Hour
)

// readSources copies the rows, and contains what goes wrong. A merge reads files that no query may have touched for
// long, and begins again after every start: a crash here would take all tables down for good.
func (g *merge) readSources(ctx context.Context) error {
	return bug.Guard(func() error {
		if err := g.reopenSources(); err != nil {
			return err
		}
		return g.copyRows(ctx)
	})
}

// reopenSources has each chunk checked again. One that has gone bad since a query checked it would otherwise get a
// good checksum, and its file would be removed.
func (g *merge) reopenSources() error {
	needed := func(s *mergeSource) bool { return count(s.hidden)-count(s.markers) < s.rows }
	for rest := g.from; len(rest) > 0; {
		p := rest[0].block.part
		sources := rest[:len(p.blocks)]
		if rest = rest[len(sources):]; !slices.ContainsFunc(sources, needed) {
			continue
		}
		blocks, err := segment.Read(g.dir.numbered(p.sequence, segmentSuffix), g.shelf.bytes(p.sequence))
		if err != nil {
			return err
		}
		for i, source := range sources {
			source.data = blocks[i].Without(source.void)
		}
	}
	return nil
}

// shunDamaged sets aside the segment whose damage err names, so that its neighbours are merged without it.
func (m *merger) shunDamaged(err error, sequences []uint64) (found bool) {
	damage, ok := errors.AsType[*codec.DamageError](err)
	for _, sequence := range sequences {
		if ok && damage.Path == m.dir.numbered(sequence, segmentSuffix) {
			m.shunned[sequence] = time.Now().Add(retryDamagedAfter)
			return true
		}
	}
	return false
}

// noteFailure reports a merge that failed, and puts off the next attempt.
func (m *merger) noteFailure(err error, sequences []uint64) {
	log := m.log
	if panicked, ok := errors.AsType[*bug.Error](err); ok {
		log = log.With("stack", string(panicked.Stack))
	}
	log.Error("a merge failed, and its segments stay as they are", "error", err)
	m.report(func(a *Activity) { a.Problem = err.Error() })
	if !m.shunDamaged(err, sequences) {
		for _, sequence := range sequences {
			m.shunned[sequence] = time.Now().Add(retryAfter)
		}
		if vfs.IsFull(err) && len(m.retired) > 0 {
			m.cramped = append(m.cramped, sequences...)
		}
	}
}

// clearProblem withdraws the warning, unless some segment is still set aside.
func (m *merger) clearProblem() {
	if len(m.shunned) == 0 && m.Activity().Problem != "" {
		m.report(func(a *Activity) { a.Problem = "" })
	}
}
