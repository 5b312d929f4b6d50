package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A log cannot tell the loss of its last frames from a crash before they were written. So a small file beside it
// counts the frames that have been synced. That file needs no sync of its own: a count that is late, torn or lost only
// says less.
const (
	committedName  = "committed"
	committedMagic = "GAMAYEND"
	committedSize  = codec.HeaderSize + 12
)

func (d directory) committedPath() string { return filepath.Join(d.path, committedName) }

// committedBytes covers the table's salt too, so that another table's count passes for none.
func committedBytes(salt, frames uint64) []byte {
	data := binary.LittleEndian.AppendUint64(codec.Header(committedMagic), frames)
	return binary.LittleEndian.AppendUint32(data, codec.Checksum(append(binary.LittleEndian.AppendUint64(nil, salt), data...)))
}

// noteCommitted writes over the count, once all frames so far are synced. On a full disk it may stay behind.
// The file stays open, so that a commit does not depend on a free descriptor.
func (w *logWriter) noteCommitted() (err error) {
	if w.count == nil {
		if w.count, err = w.dir.fs.OpenAt(w.dir.committedPath(), 0); errors.Is(err, fs.ErrNotExist) {
			w.count, err = w.dir.fs.Create(w.dir.committedPath())
		}
	}
	if err == nil {
		_, err = w.count.WriteAt(committedBytes(w.salt, w.next), 0)
	}
	if vfs.IsFull(err) {
		return nil
	}
	return err
}

// checkCommitted fails if the log, which ends in tail, has fewer frames than were synced.
func (t *Table) checkCommitted(salt, frames uint64, tail logTail) error {
	path := t.dir.committedPath()
	data, err := t.dir.fs.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil { // the count may be sound, and without it a damaged frame would be cut off as torn
		return fmt.Errorf("%w; to take the end of the log as it is, remove that file", err)
	}
	var synced uint64
	if len(data) >= committedSize {
		data = data[:committedSize] // nothing ever shortens the file
		synced = binary.LittleEndian.Uint64(data[codec.HeaderSize:])
	}
	const remedy = "to go on without what was lost, remove "
	switch end := tail.offset + len(tail.lastFrame); {
	case string(data) != string(committedBytes(salt, synced)):
		t.log.Warn("a file fails its checksum, so the end of the log is taken as it is", "file", path)
	case synced <= frames:
	case tail.torn > 0:
		return codec.Damage(tail.path, end, "frame %d was committed, and is cut short or fails its checksum; %s", frames, remedy+path)
	default:
		return codec.Damage(tail.path, end, "frame %d was committed, so it is cut short or %s is missing; %s",
			frames, t.dir.numbered(frames, logSuffix), remedy+path)
	}
	return nil
}
