package table

import (
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/segment"
	"github.com/gamay-db/gamay/upsert"
)

// A state is the table as applied, which is ahead of what is durable and published. Its methods are the records
// of the log: Apply calls them and writes them down, and recovery calls them again. They decide nothing.
type state struct {
	parts        []*part
	sealed       int // parts[:sealed] are in files
	closed       int // parts[:closed] take no more rows; one after them is the consuming segment
	nextSequence uint64

	blocks  []*block         // by number
	builder *segment.Builder // of the last block while it is open, else nil
	model   *segment.Builder // the one before, by which to size the next

	index *upsert.Index // to tell when a block's rows move; nil in recovery

	cursors    []Cursor // by topic and partition
	rejected   int64
	rejections []Rejection // only appended to and cut at the front, so snapshots can share it

	floor      *upsert.Position // of the highest truncate; nil if there has been none
	unresolved int64
	voids      []void // only appended to

	views   []*SegmentView // of parts, as of the last cut
	live    int64          // in views
	touched []*part        // since the last cut
}

// A part is a segment: consuming, closed or sealed.
type part struct {
	extent
	place    int // in state.parts
	sequence uint64
	begun    time.Time
	blocks   []*block
	fileSize int64 // 0 until it is sealed
	touched  bool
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
		inBlock = extentOf(s.lastBlock().data)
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

func (s *state) lastBlock() *block { return s.blocks[len(s.blocks)-1] }

// nextPlace returns where the next row will be.
func (s *state) nextPlace() upsert.Place {
	if s.builder == nil {
		return upsert.Place{Block: uint32(len(s.blocks))}
	}
	return upsert.Place{Block: s.lastBlock().number, Row: uint16(s.lastBlock().data.Rows())}
}

func (s *state) beginSegment(sequence uint64, at time.Time) {
	s.parts = append(s.parts, &part{place: len(s.parts), sequence: sequence, begun: at})
	s.nextSequence = sequence + 1
}

func (s *state) addBlock() *block {
	b := &block{number: uint32(len(s.blocks)), part: s.consuming()}
	s.blocks, b.part.blocks = append(s.blocks, b), append(b.part.blocks, b)
	return b
}

func (s *state) beginBlock(layout *segment.Layout) {
	s.addBlock()
	s.builder, s.model = segment.NewBuilder(layout, s.model), nil
}

func (s *state) appendRows(rows *vector.Batch) {
	s.builder.Append(rows)
	s.setData(s.lastBlock(), s.builder.View())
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
	s.setData(s.lastBlock(), s.lastBlock().data.Encode())
	s.builder, s.model = nil, s.builder
}

func (s *state) endSegment() {
	if s.builder != nil {
		s.endBlock()
	}
	s.closed++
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
	if names := s.voidIn(b.number); len(names) > 0 {
		data = data.Without(names)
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

// stored returns a segment's blocks in a form that no later change reaches.
func (p *part) stored() []upsert.Stored {
	blocks := make([]upsert.Stored, len(p.blocks))
	for i, b := range p.blocks {
		blocks[i] = upsert.Stored{Block: b.data, Hidden: b.hidden.freeze(), Markers: b.markers.freeze()}
	}
	return blocks
}
