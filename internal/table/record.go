package table

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/segment"
	"github.com/gamay-db/gamay/upsert"
)

// A recordKind is the first byte of a record in a frame. Each stands for one change of a state.
type recordKind uint8

const (
	paddingRecord recordKind = iota
	beginSegmentRecord
	beginBlockRecord
	appendRowsRecord
	changeRecord
	endBlockRecord
	endSegmentRecord
	rejectRecord
	advanceRecord
	removeRecord
	floorRecord
	unresolvedRecord
	voidRecord
)

// A change is stored as one number: its kind in the lowest bits, then its row, then its block.
const (
	changeRowShift   = 2
	changeBlockShift = 18
)

// A frame is the records that one sync commits, after room for the header that the log gives them.
type frame struct{ data []byte }

// newFrame returns an empty frame in the memory of an earlier one.
func newFrame(reuse []byte) frame { return frame{data: vector.Resize(reuse, frameHeaderSize)} }

func (f *frame) empty() bool { return len(f.data) == frameHeaderSize }

// record begins a record, and returns the data to go on from.
func (f *frame) record(kind recordKind) []byte {
	f.data = append(f.data, byte(kind))
	return f.data
}

func (f *frame) beginSegment(sequence uint64, at time.Time) {
	f.data = codec.AppendInt(codec.AppendUint(f.record(beginSegmentRecord), sequence), at.UnixMicro())
}

func (f *frame) beginBlock(layout *segment.Layout) {
	f.data = layout.Append(f.record(beginBlockRecord))
}

func (f *frame) appendRows(rows *vector.Batch) {
	data := codec.Pad(codec.AppendUint(f.record(appendRowsRecord), rows.Rows))
	for _, v := range rows.Columns {
		start := len(data) + 8
		data = column.Encode(binary.LittleEndian.AppendUint64(data, 0), v, column.Quick)
		binary.LittleEndian.PutUint64(data[start-8:], uint64(len(data)-start))
	}
	f.data = data
}

func (f *frame) change(changes []upsert.Change) {
	if len(changes) == 0 {
		return
	}
	data := codec.AppendUint(f.record(changeRecord), len(changes))
	for _, c := range changes {
		data = codec.AppendUint(data, uint64(c.Block)<<changeBlockShift|uint64(c.Row)<<changeRowShift|uint64(c.Kind))
	}
	f.data = data
}

func (f *frame) reject(count int64, latest []Rejection) {
	f.data = appendRejections(f.record(rejectRecord), count, latest)
}

func (f *frame) advance(cursors []Cursor) { f.data = appendCursors(f.record(advanceRecord), cursors) }

func (f *frame) remove(number uint32, rows *roaring.Bitmap) {
	f.data = appendBitmap(codec.AppendUint(f.record(removeRecord), number), rows)
}

func (f *frame) setFloor(floor upsert.Position) {
	f.data = appendPosition(f.record(floorRecord), floor)
}

func (f *frame) countUnresolved(n int64) { f.data = codec.AppendUint(f.record(unresolvedRecord), n) }

func (f *frame) voidColumn(name string) { f.data = codec.AppendBytes(f.record(voidRecord), name) }

// A replayer makes a state do what frames recorded. It trusts nothing: a record that the state could not have
// made is damage.
type replayer struct {
	*state
	readers []column.Reader
	changes []upsert.Change
}

func (p *replayer) replay(r *codec.Reader) error {
	for len(r.Rest()) > 0 {
		inSegment, inBlock := p.consuming() != nil, p.builder != nil
		switch kind := recordKind(r.Take(1)[0]); {
		case kind == paddingRecord:
		case kind == beginSegmentRecord && !inSegment:
			p.beginSegment(r.Uint(), time.UnixMicro(r.Int()))
		case kind == beginBlockRecord && inSegment && !inBlock:
			p.beginBlock(segment.ReadLayout(r))
		case kind == appendRowsRecord && inBlock:
			p.replayRows(r)
		case kind == changeRecord:
			p.replayChanges(r)
		case kind == endBlockRecord && inBlock && p.hasRows():
			p.endBlock()
		case kind == endSegmentRecord && inSegment && p.hasRows():
			p.endSegment()
		case kind == rejectRecord:
			p.reject(readRejections(r))
		case kind == advanceRecord:
			p.advance(readCursors(r))
		case kind == removeRecord:
			p.replayRemoval(r)
		case kind == floorRecord:
			p.floor = new(readPosition(r))
		case kind == unresolvedRecord:
			p.unresolved += int64(r.UpTo(math.MaxInt))
		case kind == voidRecord && !inBlock:
			p.voidColumn(r.Text())
		default:
			r.Fail("a record of kind %d is out of place", kind)
		}
	}
	if p.consuming() != nil && !p.hasRows() {
		r.Fail("a segment or a block is left without rows")
	}
	return r.Err()
}

// hasRows reports whether the consuming segment's last block has.
func (p *replayer) hasRows() bool { return len(p.consuming().blocks) > 0 && p.lastBlock().data != nil }

func (p *replayer) replayRows(r *codec.Reader) {
	inBlock, _ := p.consumed()
	rows, fields := &vector.Batch{Rows: r.UpTo(column.MaxRows - inBlock.rows)}, p.builder.Layout().Fields()
	if rows.Rows == 0 || len(fields) == 0 {
		r.Fail("a record of rows is empty")
		return
	}
	r.Align()
	p.readers = vector.Resize(p.readers, len(fields))
	for i, f := range fields {
		v := readChunk(r, &p.readers[i], rows.Rows)
		if v == nil || v.Type != f.Type {
			r.Fail("column %q is malformed", f.Name)
			return
		}
		rows.Columns = append(rows.Columns, v)
	}
	p.appendRows(rows)
}

// readChunk returns nil unless a chunk of so many rows follows.
func readChunk(r *codec.Reader, reader *column.Reader, rows int) *vector.Vector {
	length := r.Take(8)
	if length == nil {
		return nil
	}
	data := r.Take(int(min(binary.LittleEndian.Uint64(length), math.MaxInt)))
	chunk, err := column.Open(data)
	if err != nil || chunk.Rows() != rows || len(data)%8 != 0 {
		return nil
	}
	v, err := reader.Read(chunk, column.Run(0, rows))
	if err != nil {
		return nil
	}
	return v
}

func (p *replayer) replayRemoval(r *codec.Reader) {
	number := r.Uint()
	if number >= uint64(len(p.blocks)) {
		r.Fail("a removal names block %d, which is not there", number)
	} else if rows := readBitmap(r, extentOf(p.blocks[number].data).rows); rows != nil {
		p.remove(uint32(number), rows)
	}
}

func (p *replayer) replayChanges(r *codec.Reader) {
	p.changes = p.changes[:0]
	for range r.Count() {
		x := r.Uint()
		number, row, kind := x>>changeBlockShift, uint16(x>>changeRowShift), upsert.ChangeKind(x%(1<<changeRowShift))
		if number >= uint64(len(p.blocks)) || int(row) >= extentOf(p.blocks[number].data).rows {
			r.Fail("a change names row %d of block %d, which is not there", row, number)
			return
		}
		p.changes = append(p.changes, upsert.Change{Place: upsert.Place{Block: uint32(number), Row: row}, Kind: kind})
	}
	p.change(p.changes)
}
