package table

import (
	"encoding/binary"
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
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
	mergeRecord
	milestoneRecord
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

func (f *frame) beginBlock(number uint32, layout *segment.Layout) {
	f.data = layout.Append(codec.AppendUint(f.record(beginBlockRecord), number))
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

func (f *frame) replace(r *replacement) { f.data = r.append(f.record(mergeRecord)) }

func (f *frame) passMilestone(m milestone) { f.data = m.append(f.record(milestoneRecord)) }
