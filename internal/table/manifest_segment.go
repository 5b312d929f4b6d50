package table

import (
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A manifestSegment is a segment as a manifest or the record of a merge describes it.
type manifestSegment struct {
	sequence uint64
	begun    time.Time
	fileSize int64
	blocks   []frozenBlock
}

// A frozenBlock is a block in a form that no later change reaches.
type frozenBlock struct {
	number                   uint32
	rows                     int
	checksum                 uint32         // only in a description that was read, of a segment that has a file
	data                     *segment.Block // nil in a description that was read, until its file is opened
	hidden, markers, removed *roaring.Bitmap
	void                     []string
}

func (b *block) freeze() frozenBlock {
	return frozenBlock{
		number: b.number, rows: b.data.Rows(), data: b.data, void: b.void,
		hidden: b.hidden.freeze(), markers: b.markers.freeze(), removed: b.removed.freeze(),
	}
}

// live returns the rows that are not hidden, or nil for none.
func (b *frozenBlock) live() *roaring.Bitmap { return difference(firstRows(b.rows), b.hidden) }

// newPart takes a described segment's blocks into use, and leaves it to the caller to place it.
func (s *state) newPart(stored *manifestSegment) *part {
	p := &part{sequence: stored.sequence, begun: stored.begun, fileSize: stored.fileSize}
	s.nextSequence = max(s.nextSequence, p.sequence+1)
	for _, from := range stored.blocks {
		b := s.addBlock(p, from.number)
		b.hidden, b.markers, b.removed, b.void = setOf(from.hidden), setOf(from.markers), setOf(from.removed), from.void
		s.setData(b, from.data)
		if s.index != nil && from.removed != nil {
			s.index.Forget(b.number, from.removed)
		}
	}
	return p
}

func (s *manifestSegment) data() []*segment.Block {
	data := make([]*segment.Block, len(s.blocks))
	for i, b := range s.blocks {
		data[i] = b.data
	}
	return data
}

// describes reports whether a file's blocks are those that are expected. Sound files can be mixed up, and neighbours
// often have the same rows and size.
func (s *manifestSegment) describes(blocks []*segment.Block) bool {
	return slices.EqualFunc(blocks, s.blocks, func(b *segment.Block, want frozenBlock) bool {
		return b.Rows() == want.rows && (s.fileSize == 0 || b.Checksum() == s.checksumOf(&want))
	})
}

// checksumOf returns 0 for a block of the consuming segment, which the manifest's own checksum covers.
func (s *manifestSegment) checksumOf(b *frozenBlock) uint32 {
	if s.fileSize == 0 || b.data == nil {
		return b.checksum
	}
	return b.data.Checksum()
}

func (s *manifestSegment) attach(blocks []*segment.Block) {
	for i, b := range blocks {
		s.blocks[i].data = b
	}
}

func (s *manifestSegment) append(dst []byte) []byte {
	dst = codec.AppendUint(codec.AppendInt(codec.AppendUint(dst, s.sequence), s.begun.UnixMicro()), s.fileSize)
	dst = codec.AppendUint(dst, len(s.blocks))
	for _, b := range s.blocks {
		dst = codec.AppendUint(codec.AppendUint(codec.AppendUint(dst, b.number), b.rows), s.checksumOf(&b))
		dst = codec.AppendUint(appendBitmap(appendBitmap(appendBitmap(dst, b.hidden), b.markers), b.removed), len(b.void))
		for _, name := range b.void {
			dst = codec.AppendBytes(dst, name)
		}
	}
	return dst
}

func readManifestSegment(r *codec.Reader) manifestSegment {
	s := manifestSegment{sequence: readSequence(r), begun: time.UnixMicro(r.Int()), fileSize: int64(r.UpTo(math.MaxInt))}
	for range r.Count() {
		b := frozenBlock{number: uint32(r.UpTo(upsert.MaxBlocks - 1)), rows: r.UpTo(column.MaxRows), checksum: uint32(r.UpTo(math.MaxUint32))}
		b.hidden, b.markers, b.removed = readBitmap(r, b.rows), readBitmap(r, b.rows), readBitmap(r, b.rows)
		for range r.Count() {
			b.void = append(b.void, r.Text())
		}
		s.blocks = append(s.blocks, b)
	}
	if len(s.blocks) == 0 {
		r.Fail("segment %d has no blocks", s.sequence)
	}
	return s
}

// readSequence leaves room to count on from any number.
func readSequence(r *codec.Reader) uint64 { return uint64(r.UpTo(math.MaxInt)) }

func appendBitmap(dst []byte, rows *roaring.Bitmap) []byte {
	if rows == nil {
		return codec.AppendBytes(dst, "")
	}
	data, _ := rows.ToBytes() // it writes to memory
	return codec.AppendBytes(dst, data)
}

func readBitmap(r *codec.Reader, rows int) *roaring.Bitmap {
	data := r.Bytes()
	if len(data) == 0 {
		return nil
	}
	listed := listRows(data, rows)
	if len(listed) == 0 || int(slices.Max(listed)) >= rows {
		r.Fail("a bitmap is malformed")
		return nil
	}
	bitmap := roaring.BitmapOf(listed...)
	bitmap.RunOptimize()
	return bitmap
}

// listRows returns nil for a bitmap that is malformed or too large. roaring takes the counts and the order in what it
// reads on trust, and panics later if they are wrong, so its bitmap is used for nothing else.
func listRows(data []byte, most int) []uint32 {
	defer func() { _ = recover() }()
	stored := roaring.New()
	if stored.UnmarshalBinary(data) != nil || stored.GetCardinality() > uint64(most) {
		return nil
	}
	return stored.ToArray()
}
