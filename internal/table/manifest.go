package table

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/segment"
	"github.com/gamay-db/gamay/upsert"
)

const (
	manifestMagic       = "GAMAYMAN"
	manifestTrailerSize = 12 // the length of the consuming segment, then the checksum of all before it
)

// A manifest is the whole state of a table between two frames of its log. Closed segments are in files of their
// own; the consuming one is inside it, in the same format.
type manifest struct {
	salt         uint64 // of the log's checksums
	firstFrame   uint64 // the first that came after
	key          *segment.Layout
	nextSequence uint64

	segments  []manifestSegment
	consuming bool // the last segment is
	blockOpen bool // and its last block takes more rows

	cursors    []Cursor
	rejected   int64
	rejections []Rejection
	floor      *upsert.Position
	unresolved int64
	voids      []void
}

type manifestSegment struct {
	sequence uint64
	begun    time.Time
	fileSize int64
	rows     []int             // of each block
	blocks   []upsert.Stored   // from readManifest, a closed segment's have only their bitmaps until its file is opened
	removed  []*roaring.Bitmap // of each block
}

func (m *manifest) closed() []manifestSegment {
	if m.consuming {
		return m.segments[:len(m.segments)-1]
	}
	return m.segments
}

func (s *manifestSegment) data() []*segment.Block {
	data := make([]*segment.Block, len(s.blocks))
	for i, b := range s.blocks {
		data[i] = b.Block
	}
	return data
}

// describes reports whether a file's blocks have the rows that the manifest expects.
func (s *manifestSegment) describes(blocks []*segment.Block) bool {
	return slices.EqualFunc(blocks, s.rows, func(b *segment.Block, rows int) bool { return b.Rows() == rows })
}

func (m *manifest) write(file io.Writer) error {
	out, checksum := bufio.NewWriter(file), codec.NewChecksum() // out remembers its first error for Flush
	w := io.MultiWriter(out, checksum)
	_, _ = w.Write(codec.Header(manifestMagic))
	var inline int64
	if m.consuming {
		inline, _ = segment.Write(w, m.segments[len(m.segments)-1].data())
	}
	_, _ = w.Write(binary.LittleEndian.AppendUint64(m.appendBody(nil), uint64(inline)))
	_, _ = out.Write(binary.LittleEndian.AppendUint32(nil, checksum.Sum32()))
	return out.Flush()
}

func (m *manifest) appendBody(dst []byte) []byte {
	dst = codec.AppendUint(codec.AppendUint(dst, m.salt), m.firstFrame)
	dst = codec.AppendBool(codec.AppendUint(m.key.Append(dst), m.nextSequence), m.blockOpen)
	dst = codec.AppendUint(dst, len(m.segments))
	for _, s := range m.segments {
		dst = codec.AppendUint(codec.AppendInt(codec.AppendUint(dst, s.sequence), s.begun.UnixMicro()), s.fileSize)
		dst = codec.AppendUint(dst, len(s.blocks))
		for i, b := range s.blocks {
			dst = codec.AppendUint(dst, s.rows[i])
			dst = appendBitmap(appendBitmap(appendBitmap(dst, b.Hidden), b.Markers), s.removed[i])
		}
	}
	dst = codec.AppendBool(appendRejections(appendCursors(dst, m.cursors), m.rejected, m.rejections), m.floor != nil)
	if m.floor != nil {
		dst = appendPosition(dst, *m.floor)
	}
	return appendVoids(codec.AppendUint(dst, m.unresolved), m.voids)
}

func appendBitmap(dst []byte, rows *roaring.Bitmap) []byte {
	if rows == nil {
		return codec.AppendBytes(dst, "")
	}
	data, _ := rows.ToBytes() // it writes to memory
	return codec.AppendBytes(dst, data)
}

// readManifest returns a manifest that borrows data.
func readManifest(path string, data []byte) (*manifest, error) {
	if err := codec.CheckHeader(path, data, manifestMagic); err != nil {
		return nil, err
	}
	end := len(data) - manifestTrailerSize
	if end < codec.HeaderSize || codec.Checksum(data[:end+8]) != binary.LittleEndian.Uint32(data[end+8:]) {
		return nil, codec.Damage(path, codec.HeaderSize, "what follows its header fails its checksum")
	}
	r := codec.NewReader(path, data, codec.HeaderSize, end)
	inline := r.Take(int(min(binary.LittleEndian.Uint64(data[end:]), math.MaxInt)))
	m := &manifest{
		consuming: len(inline) > 0,
		salt:      r.Uint(), firstFrame: r.Uint(), key: segment.ReadLayout(r), nextSequence: r.Uint(), blockOpen: r.Bool(),
	}
	for range r.Count() {
		m.segments = append(m.segments, readManifestSegment(r))
	}
	m.cursors = readCursors(r)
	m.rejected, m.rejections = readRejections(r)
	if r.Bool() {
		m.floor = new(readPosition(r))
	}
	m.unresolved, m.voids = int64(r.UpTo(math.MaxInt)), readVoids(r)
	if m.consuming && len(m.segments) == 0 || m.blockOpen && !m.consuming {
		r.Fail("it contradicts itself about the consuming segment")
	}
	if r.Err() != nil || !m.consuming {
		return m, r.Err()
	}
	blocks, err := segment.Read(path, inline)
	if err != nil {
		return nil, err
	}
	s := &m.segments[len(m.segments)-1]
	if !s.describes(blocks) {
		return nil, codec.Damage(path, codec.HeaderSize, "its consuming segment is not the one that it describes")
	}
	s.attach(blocks)
	return m, nil
}

func (s *manifestSegment) attach(blocks []*segment.Block) {
	for i, b := range blocks {
		s.blocks[i].Block = b
	}
}

func readManifestSegment(r *codec.Reader) manifestSegment {
	s := manifestSegment{sequence: r.Uint(), begun: time.UnixMicro(r.Int()), fileSize: int64(r.UpTo(math.MaxInt))}
	for range r.Count() {
		rows := r.UpTo(column.MaxRows)
		s.rows = append(s.rows, rows)
		s.blocks = append(s.blocks, upsert.Stored{Hidden: readBitmap(r, rows), Markers: readBitmap(r, rows)})
		s.removed = append(s.removed, readBitmap(r, rows))
	}
	if len(s.blocks) == 0 {
		r.Fail("segment %d has no blocks", s.sequence)
	}
	return s
}

func readBitmap(r *codec.Reader, rows int) *roaring.Bitmap {
	data := r.Bytes()
	if len(data) == 0 {
		return nil
	}
	bitmap := roaring.New()
	if err := bitmap.UnmarshalBinary(data); err != nil || bitmap.IsEmpty() || int(bitmap.Maximum()) >= rows {
		r.Fail("a bitmap is malformed")
		return nil
	}
	return bitmap
}
