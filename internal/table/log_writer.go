package table

import (
	"encoding/binary"
	"errors"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A logWriter appends to the newest log.
//
// After a failed sync the system may count pages as clean that never reached the disk, so a second sync proves
// nothing. A call that has failed for lack of room may be made again, and then writes all of its bytes again.
type logWriter struct {
	dir  directory
	salt uint64
	path string
	file vfs.File // nil until mend has opened it
	size int      // of the good frames in it
	next uint64   // the next frame's number

	count vfs.File // nil until noteCommitted has opened it

	unproven []byte // the frame that ends at size, if an earlier process wrote it and this one has not yet
	refused  error  // why resume could not write that

	sinceCheckpoint int // the bytes that a start would replay
}

// resume takes over the newest log after its last good frame, given as a copy of its bytes and its offset.
//
// That frame may be in the page cache alone: its writer may have been killed before the sync, or the sync may have
// failed. So it is written again and synced before anything in it is published. That needs room only where a file
// system never overwrites. If there is none the frame counts all the same, since it may have been acknowledged, and
// nothing is written behind it until mend has succeeded.
func (w *logWriter) resume(path string, lastFrame []byte, offset int) error {
	w.path, w.size, w.unproven = path, offset+len(lastFrame), lastFrame
	if w.refused = w.mend(); vfs.IsFull(w.refused) {
		return nil
	} else if w.refused != nil {
		return w.refused
	} else if err := w.noteCommitted(); err != nil {
		return errors.Join(err, w.close())
	}
	return nil
}

// mend opens the log if it is not, and leaves it with its good frames, durably, and nothing after them.
func (w *logWriter) mend() error {
	if w.file != nil {
		return nil
	}
	file, err := w.dir.fs.OpenAt(w.path, int64(w.size-len(w.unproven)))
	if err != nil {
		return err
	}
	if err = file.Truncate(int64(w.size)); err == nil && len(w.unproven) > 0 {
		_, err = file.Write(w.unproven)
	}
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	w.file, w.unproven = file, nil
	return nil
}

// write appends a frame and syncs it.
func (w *logWriter) write(f *frame) error {
	if err := w.mend(); err != nil {
		return err
	}
	f.data = codec.Pad(f.data)
	header, records := f.data[:frameHeaderSize], f.data[frameHeaderSize:]
	copy(header, frameMagic)
	binary.LittleEndian.PutUint32(header[frameVersionAt:], codec.Version)
	binary.LittleEndian.PutUint64(header[frameNumberAt:], w.next)
	binary.LittleEndian.PutUint64(header[frameLengthAt:], uint64(len(records)))
	binary.LittleEndian.PutUint32(header[frameChecksumAt:], codec.Checksum(records))
	binary.LittleEndian.PutUint32(header[frameHeaderSumAt:], headerSum(header, w.salt, w.size))
	_, err := w.file.Write(f.data)
	if err == nil {
		err = w.file.Sync()
	}
	if vfs.IsFull(err) {
		// The frame is cut off at once, for its room, and so that no later start has to prove it on a full disk.
		_ = closeIfOpen(&w.file)
		_ = w.mend() // or else before the next attempt
	}
	if err != nil {
		return err
	}
	w.next++
	w.size += len(f.data)
	w.sinceCheckpoint += len(f.data)
	return w.noteCommitted()
}

// rotate sees to it that the next frame is the first of its log. After an error no frame may be written until it has
// succeeded, since the new log may exist.
func (w *logWriter) rotate() error {
	if w.sinceCheckpoint = 0; w.size == 0 {
		return nil
	}
	path := w.dir.numbered(w.next, logSuffix)
	file, err := w.dir.createLog(w.next)
	if vfs.IsFull(err) {
		_ = w.dir.fs.Remove(path) // so that the next attempt makes the name again, and not only its sync
	}
	if err != nil {
		return err
	}
	err = closeIfOpen(&w.file)
	w.path, w.file, w.size = path, file, 0
	return err
}

func (w *logWriter) close() error { return errors.Join(closeIfOpen(&w.file), closeIfOpen(&w.count)) }

func closeIfOpen(slot *vfs.File) error {
	file := *slot
	if *slot = nil; file == nil {
		return nil
	}
	return file.Close()
}
