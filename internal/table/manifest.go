package table

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
)

const (
	manifestMagic       = "GAMAYMAN"
	manifestTrailerSize = 12 // the length of the consuming segment, then the checksum of all before it
)

// A manifest is the whole state of a table between two frames of its log. Closed segments are in files of their
// own; the consuming one is inside it, in the same format.
type manifest struct {
	indexes []schema.Index // for the files of newly sealed segments; not stored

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
	milestones milestones
	forgot     bool

	obsolete []obsoleteFile // not stored: what to remove once the manifest is
}

func (m *manifest) closed() []manifestSegment {
	if m.consuming {
		return m.segments[:len(m.segments)-1]
	}
	return m.segments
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
		dst = s.append(dst)
	}
	dst = codec.AppendBool(appendRejections(appendCursors(dst, m.cursors), m.rejected, m.rejections), m.floor != nil)
	if m.floor != nil {
		dst = appendPosition(dst, *m.floor)
	}
	return codec.AppendBool(m.milestones.append(codec.AppendUint(dst, m.unresolved)), m.forgot)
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
		salt:      r.Uint(), firstFrame: r.Uint(), key: segment.ReadLayout(r), nextSequence: readSequence(r), blockOpen: r.Bool(),
	}
	for range r.Count() {
		m.segments = append(m.segments, readManifestSegment(r))
	}
	m.cursors = readCursors(r)
	m.rejected, m.rejections = readRejections(r)
	if r.Bool() {
		m.floor = new(readPosition(r))
	}
	m.unresolved, m.milestones, m.forgot = int64(r.UpTo(math.MaxInt)), readMilestones(r), r.Bool()
	if m.consuming && len(m.segments) == 0 || m.blockOpen && !m.consuming {
		r.Fail("it contradicts itself about the consuming segment")
	}
	if r.End(); r.Err() != nil || !m.consuming {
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
