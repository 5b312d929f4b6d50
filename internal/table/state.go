package table

import (
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// A state is the table as applied, which is ahead of what is durable and published. Its methods are the records
// of the log: Apply calls them and writes them down, and recovery calls them again. They decide nothing.
type state struct {
	parts        []*part
	sealed       int // parts[:sealed] are in files
	closed       int // parts[:closed] take no more rows; one after them is the consuming segment
	nextSequence uint64

	blocks    []*block         // by number; nil where a merge has replaced one
	free      []uint32         // the numbers that may be used again
	last      *block           // the latest of the consuming segment
	builder   *segment.Builder // of the last block while it is open, else nil
	model     *segment.Builder // the one before, by which to size the next
	encodings []encoding       // of the blocks before, as far as those are under way
	encoder   encoder

	index *upsert.Index // to tell when a block's rows move; nil until it is loaded

	merges      int            // since the table was opened
	nextMerge   *mergeNote     // see comingMerge
	mergedBytes int64          // of the files that they have replaced
	mergedAway  int            // by how many parts they have made fewer
	obsolete    []obsoleteFile // what they have replaced since the last checkpoint began
	voided      int            // the columns that were made void since the table was opened
	milestones  milestones
	forgot      bool // a merge has dropped a marker

	cursors    []Cursor // by topic and partition
	rejected   int64
	rejections []Rejection // only appended to and cut at the front, so snapshots can share it

	floor      *upsert.Position // of the highest truncate; nil if there has been none
	unresolved int64

	touched    []*part // since the last cut
	renumbered bool    // blocks have come or gone since then
}

// A part is a segment: consuming, closed or sealed.
type part struct {
	extent
	sequence uint64
	begun    time.Time
	blocks   []*block
	fileSize int64 // 0 until it is sealed
	touched  bool
	view     *SegmentView // as of the last cut; the committer's own
}

// An extent is an amount of rows. Those of an open block count with their size before encoding.
type extent struct{ rows, bytes int }

func extentOf(b *segment.Block) extent {
	if b == nil {
		return extent{}
	}
	return extent{rows: b.Rows(), bytes: b.Size()}
}

func (e extent) plus(f extent) extent  { return extent{e.rows + f.rows, e.bytes + f.bytes} }
func (e extent) minus(f extent) extent { return extent{e.rows - f.rows, e.bytes - f.bytes} }
func (e extent) exhausted() bool       { return e.rows <= 0 || e.bytes <= 0 }

type block struct {
	number uint32
	part   *part
	data   *segment.Block // a builder's view, then on the heap, then in a file
	void   []string       // the stored columns that were dropped; never changed in place

	hidden  rowSet // replaced rows, rows that lost, and deletes
	markers rowSet // the deletes that are still their keys' latest versions
	removed rowSet // the hidden rows that are no versions either: truncated, expired, or stored again by Rewrite

	swept sweepMemo
}

// consuming returns the segment that takes rows, or nil if the next row will begin one.
func (s *state) consuming() *part {
	if s.closed < len(s.parts) {
		return s.parts[s.closed]
	}
	return nil
}

// consumed returns what the open block and the consuming segment hold.
func (s *state) consumed() (inBlock, inSegment extent) {
	if s.builder != nil {
		inBlock = extentOf(s.last.data)
	}
	if p := s.consuming(); p != nil {
		inSegment = p.extent
	}
	return inBlock, inSegment
}

// backlog returns the number of closed segments that are not sealed yet, and the bytes of all but the first:
// however large one segment is, ingest goes on while it is written.
func (s *state) backlog() (count, bytes int) {
	for _, p := range s.parts[min(s.sealed+1, s.closed):s.closed] {
		bytes += p.bytes
	}
	return s.closed - s.sealed, bytes
}

// nextNumber returns the number that the next block will have.
func (s *state) nextNumber() uint32 {
	if len(s.free) > 0 {
		return s.free[len(s.free)-1]
	}
	return uint32(len(s.blocks))
}

// block returns nil for a number that is not in use.
func (s *state) block(number uint64) *block {
	if number < uint64(len(s.blocks)) {
		return s.blocks[number]
	}
	return nil
}

// allBlocks returns the blocks in the order of the table.
func (s *state) allBlocks() (blocks []*block) {
	for _, p := range s.parts {
		blocks = append(blocks, p.blocks...)
	}
	return blocks
}

// nextPlace returns where the next row will be.
func (s *state) nextPlace() upsert.Place {
	if s.builder == nil {
		return upsert.Place{Block: s.nextNumber()}
	}
	return upsert.Place{Block: s.last.number, Row: uint16(s.last.data.Rows())}
}

func (s *state) beginSegment(sequence uint64, at time.Time) {
	s.parts = append(s.parts, &part{sequence: sequence, begun: at})
	s.nextSequence = max(s.nextSequence, sequence+1)
}

// addBlock takes nextNumber, or in recovery any number that is not in use.
func (s *state) addBlock(p *part, number uint32) *block {
	if len(s.free) > 0 {
		s.free = s.free[:len(s.free)-1]
	}
	for int(number) >= len(s.blocks) {
		s.blocks = append(s.blocks, nil)
	}
	b := &block{number: number, part: p}
	s.blocks[number], p.blocks, s.renumbered = b, append(p.blocks, b), true
	return b
}

func (s *state) beginBlock(number uint32, layout *segment.Layout) {
	s.last = s.addBlock(s.consuming(), number)
	s.builder, s.model = segment.NewBuilder(layout, s.model), nil
}

func (s *state) appendRows(rows *vector.Batch) {
	s.builder.Append(rows)
	s.setData(s.last, s.builder.View())
}

func (s *state) change(changes []upsert.Change) {
	for _, c := range changes {
		b := s.blocks[c.Block]
		switch c.Kind {
		case upsert.Hide:
			b.hidden.add(c.Row)
		case upsert.Mark:
			b.hidden.add(c.Row)
			b.markers.add(c.Row)
		case upsert.Unmark:
			b.markers.remove(c.Row)
		case upsert.Remove:
			b.hidden.add(c.Row)
			b.removed.add(c.Row)
		}
		s.touch(b.part)
	}
}

// remove takes rows of a block out of the table, be they live, replaced or markers. It keeps the bitmap.
func (s *state) remove(number uint32, rows *roaring.Bitmap) {
	b := s.blocks[number]
	b.hidden.addAll(rows)
	b.removed.addAll(rows)
	b.markers.removeAll(rows)
	s.touch(b.part)
	if s.index != nil {
		s.index.Forget(number, rows)
	}
}

func (s *state) endBlock() {
	s.encode(s.last)
	s.builder, s.model = nil, s.builder
}

func (s *state) endSegment() {
	if s.builder != nil {
		s.endBlock()
	}
	s.closed, s.last = s.closed+1, nil
}

// seal moves the first closed segment's blocks from the heap to its file.
func (s *state) seal(file segmentFile) {
	p := s.parts[s.sealed]
	for i, b := range p.blocks {
		s.setData(b, file.blocks[i])
	}
	p.fileSize = file.size()
	s.sealed++
}

func (s *state) setData(b *block, data *segment.Block) {
	if len(b.void) > 0 {
		data = data.Without(b.void)
	}
	b.part.extent = b.part.minus(extentOf(b.data)).plus(extentOf(data))
	b.data = data
	s.touch(b.part)
	if s.index != nil {
		s.index.Attach(b.number, data)
	}
}

func (s *state) touch(p *part) {
	if !p.touched {
		p.touched, s.touched = true, append(s.touched, p)
	}
}
