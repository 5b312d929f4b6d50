package table

import (
	"context"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A KeyTest looks at one row of columns, which are in the definition's order and nil but for the key's.
type KeyTest func(columns []*vector.Vector, row int) bool

// PurgeOptions say what becomes of the markers of deletes.
type PurgeOptions struct {
	// ForgetDeletes drops them, keys and all, so that nothing holds off an older version any more.
	ForgetDeletes bool
	// InTransit picks the markers that stay whole, because a row that is still to come needs their values. It is called
	// under the table's lock. It may be nil, and so may its result.
	InTransit func(*schema.Definition, []Cursor) KeyTest
}

// Purged is what a purge found and left.
type Purged struct {
	Rows       int64 // dead ones, erased
	Rejections int   // kept messages, erased
	Markers    int64 // left
	InTransit  int64 // of those, the ones that are whole
}

// A purge is one call of Purge.
type purge struct {
	Purged
	options PurgeOptions
}

// Purge erases from the table's files what no query could see at the call: dead and expired rows, dropped columns, the
// log, the kept rejections, and all of each marker but what upsert.MarkerFields needs. It returns once the removals are
// durable and no reader has an old file mapped. Ingest and queries go on meanwhile.
//
// It is made of a seal, merges and a checkpoint, so an error or a crash leaves an exact table that is purged in part.
func (t *Table) Purge(ctx context.Context, options PurgeOptions) (Purged, error) {
	p := &purge{options: options}
	merges, pinned, err := t.erase(ctx, p)
	if err == nil && pinned {
		err = t.awaitReaders(ctx, merges)
	}
	return p.Purged, err
}

// erase also returns the merges so far, and whether some reader has not seen them all.
func (t *Table) erase(ctx context.Context, p *purge) (merges int, pinned bool, err error) {
	if err := t.beginMoving(ctx); err != nil {
		return 0, false, err
	}
	defer t.endMoving()
	if err := t.expireAll(ctx); err != nil {
		return 0, false, err
	}
	if p.Rejections, err = t.dropRejections(ctx); err != nil {
		return 0, false, err
	}
	if err := t.Seal(ctx); err != nil {
		return 0, false, err
	}
	err = t.askMerger(ctx, func(ctx context.Context, m *merger) error {
		if err := m.compact(ctx, p); err != nil {
			return err
		}
		m.reclaim()
		latest := m.shelf.latest()
		for _, v := range latest.Segments {
			p.Markers += int64(v.markers)
		}
		merges, pinned = latest.merges, len(m.retired) > 0
		return m.removeStrays()
	})
	return merges, pinned, err
}

// expireAll removes the rows that have expired since the last sweep. The caller holds the token for moving rows.
func (t *Table) expireAll(ctx context.Context) error {
	def := t.Definition()
	e, expires := expiryOf(def, time.Now())
	if !expires {
		return nil
	}
	t.mu.Lock()
	blocks := t.state.allBlocks()
	t.mu.Unlock()
	for _, b := range blocks {
		err := t.whileWritable(ctx, func() error {
			if !b.mayExpire(def, &e) {
				return nil
			}
			return t.expire(b, def, &e)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// dropRejections forgets the kept messages, and leaves their count. That needs no record: the log that has them stands
// until the purge's checkpoint in any case.
func (t *Table) dropRejections(ctx context.Context) (dropped int, err error) {
	if err := t.lockWritable(ctx); err != nil {
		return 0, err
	}
	defer t.mu.Unlock()
	_, err = t.atomically(func() error {
		dropped, t.state.rejections = len(t.state.rejections), nil
		return nil
	})
	return dropped, err
}

// leavesTraces reports whether a sealed segment holds something to erase besides dead rows. One that cannot be read
// does, so that its merge names the damage.
func (p *purge) leavesTraces(v *SegmentView, def *schema.Definition) (traces bool) {
	layout, _ := layoutOf(def) // the table has taken it already
	err := bug.Guard(func() error {
		for _, b := range v.Blocks {
			// A column that was dropped while the table was not open is not void.
			traces = traces || storesMoreThan(b.Block, layout) || p.options.ForgetDeletes && b.markers != nil
			groups, err := groupMarkers(def, b.Block, b.markers, nil)
			if err != nil {
				return err
			}
			for kind, rows := range groups {
				traces = traces || rows != nil && storesMoreThan(b.Block, markerKind(kind).layout(def, layout))
			}
		}
		return nil
	})
	return traces || err != nil
}

func storesMoreThan(b *segment.Block, layout *segment.Layout) bool {
	return slices.ContainsFunc(b.StoredFields(), func(f segment.Field) bool {
		_, found := layout.Find(f.Name, f.Type)
		return !found
	})
}

// removeStrays removes the files that a failed merge could not, and makes all removals so far durable. It follows a
// checkpoint, and no merge has come since, so every file that is needed is a part's.
func (m *merger) removeStrays() error {
	m.mu.Lock()
	used, next := map[uint64]bool{}, m.state.nextSequence
	for _, p := range m.state.parts {
		used[p.sequence] = true
	}
	m.mu.Unlock()
	if err := m.dir.removeWhere(segmentSuffix, func(sequence uint64) bool { return sequence < next && !used[sequence] }); err != nil {
		return err
	}
	err := m.dir.fs.SyncDir(m.dir.path)
	if err != nil && !vfs.IsFull(err) {
		return m.fail(err) // a log's name may be what was lost
	}
	return err
}

// awaitReaders returns once what so many merges replaced is unmapped. Until then a removed file keeps its bytes.
func (t *Table) awaitReaders(ctx context.Context, merges int) error {
	for t.shelf.mergesSeen() < merges {
		if err := t.sleep(ctx, syncPace); err != nil {
			return err
		}
	}
	return t.askMerger(ctx, func(_ context.Context, m *merger) error {
		m.reclaim()
		return nil
	})
}
