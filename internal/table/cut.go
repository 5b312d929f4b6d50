package table

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/segment"
)

// A cut is the state at one moment, as little as must be taken under the lock to make a snapshot of it afterwards.
type cut struct {
	snapshot *Snapshot // without its views
	parts    []*part   // nil if no segment has changed
	touched  []cutPart
	numbers  int // above all block numbers; -1 if no block has come or gone
}

type cutPart struct {
	part   *part
	view   *SegmentView // without its name and blocks
	blocks []cutBlock
}

type cutBlock struct {
	number                   uint32
	data                     *segment.Block
	hidden, markers, removed *edition
}

// A viewer turns cuts into snapshots, which share the views that did not change between them. It is the committer's.
type viewer struct {
	shard int
	views []*SegmentView
	live  int64
	homes []home
}

func (s *state) cut() *cut {
	c := &cut{numbers: -1, snapshot: &Snapshot{
		sealed: s.sealed + s.mergedAway, merges: s.merges, voided: s.voided, nextMerge: s.comingMerge(), mergedBytes: s.mergedBytes,
		Cursors: slices.Clone(s.cursors), Rejected: s.rejected, Rejections: slices.Clip(s.rejections), Unresolved: s.unresolved,
		Floor: s.knownFloor(),
	}}
	if len(s.touched) > 0 || s.renumbered {
		c.parts = append([]*part{}, s.parts...)
	}
	if s.renumbered {
		c.numbers = len(s.blocks)
	}
	for _, p := range s.touched {
		c.touched, p.touched = append(c.touched, p.cut()), false
	}
	s.touched, s.renumbered = nil, false
	return c
}

func (p *part) cut() cutPart {
	c := cutPart{
		part: p, blocks: make([]cutBlock, len(p.blocks)),
		view: &SegmentView{Sealed: p.fileSize > 0, Bytes: max(p.fileSize, int64(p.bytes)), sequence: p.sequence, rows: p.rows},
	}
	for i, b := range p.blocks {
		c.blocks[i] = cutBlock{b.number, b.data, b.hidden.edition(), b.markers.edition(), b.removed.edition()}
		c.view.stale = c.view.stale || len(b.void) > 0
	}
	return c
}

// snapshot finishes a cut. It must be given every cut, in order.
func (w *viewer) snapshot(table string, c *cut) *Snapshot {
	for _, p := range c.touched {
		p.part.view = p.finish(table, w.shard)
	}
	if c.parts != nil {
		w.views, w.live = make([]*SegmentView, len(c.parts)), 0
		for i, p := range c.parts {
			w.views[i] = p.view
			w.live += int64(p.view.live)
		}
	}
	if c.numbers >= 0 {
		w.homes = make([]home, c.numbers)
		for i, v := range w.views {
			for j := range v.Blocks {
				w.homes[v.Blocks[j].number] = home{int32(i), int32(j + 1)}
			}
		}
	}
	c.snapshot.Segments, c.snapshot.Rows, c.snapshot.homes = w.views, w.live, w.homes
	return c.snapshot
}

func (c *cutPart) finish(table string, shard int) *SegmentView {
	v := c.view
	// Pinot's form, which has the partition where this has the shard: one segment takes the rows of all of a shard's.
	v.Name = fmt.Sprintf("%s__%d__%d__%s", table, shard, v.sequence, c.part.begun.UTC().Format("20060102T1504Z"))
	v.Blocks = make([]BlockView, len(c.blocks))
	for i, b := range c.blocks {
		view := BlockView{Block: b.data, Hidden: b.hidden.rows(), number: b.number, markers: b.markers.rows(), removed: b.removed.rows()}
		view.Live = b.data.Rows() - count(view.Hidden)
		v.Blocks[i] = view
		v.live, v.markers, v.removed = v.live+view.Live, v.markers+count(view.markers), v.removed+count(view.removed)
	}
	return v
}
