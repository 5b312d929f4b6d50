package table

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vfs"
)

// recover builds the state from the table's files, and returns the writer that continues its log.
// It removes nothing until all has been read, so a damaged directory stays as it was found.
func (t *Table) recover() (*logWriter, error) {
	m, err := t.dir.loadManifest(keyOf(t.Definition()))
	if err != nil {
		return nil, err
	}
	if err := checkKey(m.key, t.Definition()); err != nil {
		return nil, err
	}
	if err := t.restore(m); err != nil {
		return nil, err
	}
	writer := &logWriter{dir: t.dir, salt: m.salt, next: m.firstFrame}
	tail, err := t.replayLogs(writer)
	if err != nil {
		return nil, err
	}
	if err := t.checkCommitted(m.salt, writer.next, tail); err != nil {
		return nil, err
	}
	t.state.endRecovery()
	if t.state.rows() <= t.limits.loadAtOnce {
		if err := t.indexLoader()(); err != nil {
			return nil, err
		}
		close(t.loaded)
	}
	if err := t.dir.removeOrphans(t.state, m.firstFrame); err != nil {
		return nil, err
	}
	if tail.torn > 0 {
		t.log.Warn("dropping the end of the log, which a crash left unfinished", "file", tail.path, "bytes", tail.torn)
	}
	return writer, writer.resume(tail.path, tail.lastFrame, tail.offset)
}

// loadManifest reads the manifest, having written the first one if the table is new.
func (d directory) loadManifest(key *segment.Layout) (*manifest, error) {
	if err := d.fs.MkdirAll(d.path); err != nil {
		return nil, err
	}
	// A process that was killed may have left names that are there, but not yet durable.
	if err := d.fs.SyncDir(d.path); err != nil {
		return nil, err
	}
	data, err := d.fs.ReadFile(d.manifestPath())
	if errors.Is(err, fs.ErrNotExist) {
		return d.create(key)
	} else if err != nil {
		return nil, err
	}
	return readManifest(d.manifestPath(), data)
}

// create makes the empty log first, so that a manifest is never without its log.
func (d directory) create(key *segment.Layout) (*manifest, error) {
	segments, errSegments := d.list(segmentSuffix)
	logs, errLogs := d.list(logSuffix)
	if err := errors.Join(errSegments, errLogs); err != nil {
		return nil, err
	}
	used := len(segments) > 0 || slices.ContainsFunc(logs, func(first uint64) bool { return first > 0 })
	if !used && len(logs) > 0 {
		data, err := d.fs.ReadFile(d.numbered(0, logSuffix))
		if err != nil {
			return nil, err
		}
		used = len(data) > 0
	}
	if used {
		return nil, codec.Damage(d.manifestPath(), 0, "it is missing, though the table has other files")
	}
	file, err := d.createLog(0)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	m := &manifest{salt: rand.Uint64(), key: key}
	return m, vfs.StreamAtomic(d.fs, d.manifestPath(), m.write)
}

// restore sets the state to a manifest's.
func (t *Table) restore(m *manifest) (err error) {
	s := &state{floor: m.floor, unresolved: m.unresolved, milestones: m.milestones, forgot: m.forgot}
	s.encoder = encoder{atOnce: t.limits.encodeAtOnce, wake: t.wake}
	for i := range m.segments {
		stored := &m.segments[i]
		if misfit := s.misfit(stored); misfit != "" {
			return codec.Damage(t.dir.manifestPath(), 0, "%s", misfit)
		}
		if i < len(m.closed()) {
			if err := t.openSealed(stored); err != nil {
				return err
			}
			s.sealed, s.closed = i+1, i+1
		}
		s.parts = append(s.parts, s.newPart(stored))
	}
	if p := s.consuming(); p != nil {
		s.last = p.blocks[len(p.blocks)-1]
	}
	if m.blockOpen {
		if s.builder, err = segment.Reopen(s.last.data); err != nil {
			return err
		}
		s.setData(s.last, s.builder.View())
	}
	s.nextSequence = max(s.nextSequence, m.nextSequence)
	s.advance(m.cursors)
	s.reject(m.rejected, m.rejections)
	t.state = s
	return nil
}

// A logTail is how a log ends.
type logTail struct {
	path      string
	lastFrame []byte // a copy of the last good one
	offset    int    // where that starts
	torn      int    // the bytes after it
}

// replayLogs replays every frame from writer.next on, and moves the writer past them.
func (t *Table) replayLogs(writer *logWriter) (tail logTail, err error) {
	logs, err := t.dir.list(logSuffix)
	if err != nil {
		return logTail{}, err
	}
	replayer := &replayer{state: t.state, table: t}
	for {
		first := writer.next
		newest := len(logs) == 0 || logs[len(logs)-1] <= first
		if tail, err = t.replayLog(writer, newest, replayer); err != nil || newest {
			return tail, err
		}
		if !slices.Contains(logs, writer.next) || writer.next == first {
			return logTail{}, codec.Damage(tail.path, tail.offset+len(tail.lastFrame),
				"it ends before frame %d, and no log starts there", writer.next)
		}
	}
}

func (t *Table) replayLog(writer *logWriter, newest bool, replayer *replayer) (_ logTail, err error) {
	path := t.dir.numbered(writer.next, logSuffix)
	mapping, err := t.dir.mapFile(path)
	if err != nil {
		return logTail{}, err
	}
	defer func() { err = errors.Join(err, mapping.Close()) }()
	l := &logReader{path: path, data: mapping.Bytes(), salt: writer.salt, next: writer.next}
	// Guarded here, since a fault can only be named while its file is mapped.
	if err := bug.Guard(func() error { return l.read(newest, replayer.replay) }); err != nil {
		return logTail{}, err
	}
	writer.next = l.next
	writer.sinceCheckpoint += l.end
	return logTail{path: path, lastFrame: bytes.Clone(l.data[l.last:l.end]), offset: l.last, torn: len(l.data) - l.end}, nil
}

// openSealed maps a segment's file, and gives its blocks their rows.
func (t *Table) openSealed(stored *manifestSegment) error {
	file, err := t.dir.openSegment(stored)
	if err == nil {
		t.shelf.keep(file)
		stored.attach(file.blocks)
	}
	return err
}

// endRecovery frees the numbers that are not in use, which no reader or index can know yet.
func (s *state) endRecovery() {
	s.awaitEncodings()
	s.merges = 0
	for number, b := range slices.Backward(s.blocks) {
		if b == nil {
			s.free = append(s.free, uint32(number))
		}
	}
}

// removeOrphans removes what a checkpoint or a merge that was cut short had begun to write, or had yet to remove.
// What the log's merges replaced stays, since the next start would need it again.
func (d directory) removeOrphans(s *state, firstFrame uint64) error {
	used := map[uint64]bool{}
	for _, p := range s.parts[:s.sealed] {
		used[p.sequence] = true
	}
	for _, file := range s.obsolete {
		used[file.sequence] = true
	}
	if err := d.removeWhere(segmentSuffix, func(sequence uint64) bool { return !used[sequence] }); err != nil {
		return err
	}
	if err := d.removeLogsBefore(firstFrame); err != nil {
		return err
	}
	return d.fs.RemoveAll(d.manifestPath() + vfs.TempSuffix)
}
