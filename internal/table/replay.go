package table

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// A replayer makes a state do what frames recorded. It trusts nothing: a record that the state could not have
// made is damage.
type replayer struct {
	*state
	table   *Table // for the files of merges
	readers []column.Reader
	changes []upsert.Change
}

func (p *replayer) replay(r *codec.Reader) error {
	for len(r.Rest()) > 0 {
		inSegment, inBlock := p.consuming() != nil, p.builder != nil
		switch kind := recordKind(r.Take(1)[0]); {
		case kind == paddingRecord:
		case kind == beginSegmentRecord && !inSegment:
			sequence := readSequence(r)
			if p.hasSequence(sequence) {
				r.Fail("segment %d is begun twice", sequence)
			}
			p.beginSegment(sequence, time.UnixMicro(r.Int()))
		case kind == beginBlockRecord && inSegment && !inBlock:
			if number := uint32(r.UpTo(upsert.MaxBlocks - 1)); p.block(uint64(number)) == nil {
				p.beginBlock(number, segment.ReadLayout(r))
			} else {
				r.Fail("block %d is begun twice", number)
			}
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
		case kind == mergeRecord:
			if err := p.replayMerge(r); err != nil {
				return err
			}
		case kind == milestoneRecord:
			p.milestones.pass(readMilestone(r))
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
func (p *replayer) hasRows() bool { return len(p.consuming().blocks) > 0 && p.last.data != nil }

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
	if p.block(number) == nil {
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
		if p.block(number) == nil || int(row) >= extentOf(p.blocks[number].data).rows {
			r.Fail("a change names row %d of block %d, which is not there", row, number)
			return
		}
		p.changes = append(p.changes, upsert.Change{Place: upsert.Place{Block: uint32(number), Row: row}, Kind: kind})
	}
	p.change(p.changes)
}

func (p *replayer) replayMerge(r *codec.Reader) error {
	swap := readReplacement(r)
	place, fits := p.placeOf(swap.sources)
	if r.Err() == nil && (!fits || swap.merged != nil && p.misfit(swap.merged) != "") {
		r.Fail("a merge does not fit the table's segments")
	}
	if r.Err() != nil {
		return r.Err()
	}
	if swap.merged != nil {
		if err := p.table.openSealed(swap.merged); err != nil {
			return err
		}
	}
	p.replace(place, swap)
	return p.table.shelf.drop(swap.sources)
}
