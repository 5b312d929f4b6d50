package table

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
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

// A logWriter appends to the newest log.
type logWriter struct {
	dir  directory
	salt uint64
	file vfs.File
	size int    // of file
	next uint64 // the next frame's number

	sinceCheckpoint int // the bytes that a start would replay
}

// write appends a frame and syncs it.
func (w *logWriter) write(f *frame) error {
	f.data = codec.Pad(f.data)
	header, records := f.data[:frameHeaderSize], f.data[frameHeaderSize:]
	copy(header, frameMagic)
	binary.LittleEndian.PutUint32(header[frameVersionAt:], codec.Version)
	binary.LittleEndian.PutUint64(header[frameNumberAt:], w.next)
	binary.LittleEndian.PutUint64(header[frameLengthAt:], uint64(len(records)))
	binary.LittleEndian.PutUint32(header[frameChecksumAt:], codec.Checksum(records))
	binary.LittleEndian.PutUint32(header[frameHeaderSumAt:], headerSum(header, w.salt, w.size))
	if _, err := w.file.Write(f.data); err != nil {
		return err
	}
	w.next++
	w.size += len(f.data)
	w.sinceCheckpoint += len(f.data)
	return w.file.Sync()
}

// rotate sees to it that the next frame is the first of its log.
func (w *logWriter) rotate() error {
	if w.sinceCheckpoint = 0; w.size == 0 {
		return nil
	}
	file, err := w.dir.createLog(w.next)
	if err != nil {
		return err
	}
	old := w.file
	w.file, w.size = file, 0
	return old.Close()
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
		if version := binary.LittleEndian.Uint32(l.data[l.end+frameVersionAt:]); version > codec.Version {
			return &codec.VersionError{Path: l.path, Version: version}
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

// resume opens the newest log for writing after its last good frame, given as a copy of its bytes and its offset.
//
// That frame may be in the page cache alone: its writer may have been killed before the sync, or the sync may have
// failed, after which the system counts the pages as clean. So it is written again and synced before anything in
// it is published.
func (w *logWriter) resume(path string, lastFrame []byte, offset int) (err error) {
	if w.file, err = w.dir.fs.OpenAt(path, int64(offset)); err != nil {
		return err
	}
	w.size = offset + len(lastFrame)
	if _, err = w.file.Write(lastFrame); err == nil {
		err = w.file.Truncate(int64(w.size))
	}
	if err == nil {
		err = w.file.Sync()
	}
	if err != nil {
		return errors.Join(err, w.file.Close())
	}
	return nil
}
