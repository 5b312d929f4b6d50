package table

import (
	"bytes"
	"encoding/binary"

	"github.com/gamay-db/gamay/internal/codec"
)

// A frame's header, by offset. Frames are numbered without gaps across all logs, and a log is named by its first.
const (
	frameMagic       = "GLOG"
	frameVersionAt   = 4
	frameNumberAt    = 8
	frameLengthAt    = 16 // of the records
	frameChecksumAt  = 24 // of the records
	frameHeaderSumAt = 28
	frameHeaderSize  = 32
)

// headerSum covers a table's random salt and the frame's offset besides the header, so that neither users' bytes
// inside a torn frame nor a stale block of the disk can pass for a frame.
func headerSum(header []byte, salt uint64, offset int) uint32 {
	covered := binary.LittleEndian.AppendUint64(make([]byte, 0, 16+frameHeaderSumAt), salt)
	covered = binary.LittleEndian.AppendUint64(covered, uint64(offset))
	return codec.Checksum(append(covered, header[:frameHeaderSumAt]...))
}

// A logReader walks the frames of one log.
type logReader struct {
	path string
	data []byte
	salt uint64
	next uint64 // the number that the next frame must have

	last, end int // where the last good frame starts and ends
}

// frameEnd returns where the frame that starts at an offset ends, or 0 if no whole frame starts there.
func (l *logReader) frameEnd(offset int) int {
	rest := l.data[offset:]
	if len(rest) < frameHeaderSize || string(rest[:len(frameMagic)]) != frameMagic ||
		binary.LittleEndian.Uint32(rest[frameHeaderSumAt:]) != headerSum(rest, l.salt, offset) {
		return 0
	}
	length, records := binary.LittleEndian.Uint64(rest[frameLengthAt:]), rest[frameHeaderSize:]
	if length > uint64(len(records)) || codec.Checksum(records[:length]) != binary.LittleEndian.Uint32(rest[frameChecksumAt:]) {
		return 0
	}
	return offset + frameHeaderSize + int(length)
}

// read hands each frame's records to replay. A frame is written only after the one before it is synced, so a crash
// can tear the last frame of the newest log and no other: a bad frame anywhere else is damage.
func (l *logReader) read(newest bool, replay func(*codec.Reader) error) error {
	for l.end < len(l.data) {
		end := l.frameEnd(l.end)
		if end == 0 {
			if newest && !l.hasFrameAfter(l.end) {
				return nil
			}
			return codec.Damage(l.path, l.end, "frame %d fails its checksum, and later frames follow", l.next)
		}
		if err := codec.CheckVersion(l.path, l.end, binary.LittleEndian.Uint32(l.data[l.end+frameVersionAt:])); err != nil {
			return err
		}
		if number := binary.LittleEndian.Uint64(l.data[l.end+frameNumberAt:]); number != l.next {
			return codec.Damage(l.path, l.end, "frame %d stands where frame %d belongs", number, l.next)
		}
		if err := replay(codec.NewReader(l.path, l.data, l.end+frameHeaderSize, end)); err != nil {
			return err
		}
		l.last, l.end, l.next = l.end, end, l.next+1
	}
	return nil
}

func (l *logReader) hasFrameAfter(offset int) bool {
	for {
		skip := bytes.Index(l.data[offset+1:], []byte(frameMagic))
		if skip < 0 {
			return false
		}
		if offset += 1 + skip; l.frameEnd(offset) != 0 {
			return true
		}
	}
}
