package table

import (
	"context"
	"io"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/schema"
	"github.com/gamay-db/gamay/segment"
)

// A checkpointResult hands over the files of newly sealed segments. Their mappings need closing even after an error.
type checkpointResult struct {
	files []segmentFile
	err   error
}

// checkpointNow returns once a checkpoint that began after the call has ended.
func (t *Table) checkpointNow(ctx context.Context) error {
	asked := t.checkpointsAsked.Add(1)
	nudge(t.wake)
	return t.await(ctx, func() bool { return t.checkpointsDone.Load() >= asked })
}

// manifest captures the state. It copies no rows, and no bitmap that has not changed.
func (s *state) manifest(key *segment.Layout) *manifest {
	m := &manifest{
		key: key, nextSequence: s.nextSequence, consuming: s.consuming() != nil, blockOpen: s.builder != nil,
		cursors: slices.Clone(s.cursors), rejected: s.rejected, rejections: s.rejections,
		floor: s.floor, unresolved: s.unresolved, milestones: s.milestones, forgot: s.forgot,
	}
	for _, p := range s.parts {
		stored := manifestSegment{sequence: p.sequence, begun: p.begun, fileSize: p.fileSize}
		for _, b := range p.blocks {
			stored.blocks = append(stored.blocks, b.freeze())
		}
		m.segments = append(m.segments, stored)
	}
	return m
}

// checkpoint makes a manifest the table's new base: it writes the closed segments that have no file yet, then the
// manifest, and then removes the logs and files that this replaces. Until the manifest is renamed into place the old one
// and its logs stand, and the new files are orphans.
func (d directory) checkpoint(m *manifest) (result checkpointResult) {
	for i := range m.closed() {
		if s := &m.segments[i]; s.fileSize == 0 {
			file, err := d.writeSegment(s, m.indexes)
			if err != nil {
				result.err = err
				return result
			}
			result.files = append(result.files, file)
		}
	}
	if result.err = d.fs.SyncDir(d.path); result.err == nil {
		result.err = vfs.StreamAtomic(d.fs, d.manifestPath(), m.write)
	}
	if result.err == nil {
		result.err = d.removeLogsBefore(m.firstFrame)
	}
	for _, file := range m.obsolete {
		if result.err == nil {
			result.err = d.fs.Remove(d.numbered(file.sequence, segmentSuffix))
		}
	}
	return result
}

func (d directory) writeSegment(s *manifestSegment, indexes []schema.Index) (segmentFile, error) {
	err := vfs.WriteSynced(d.fs, d.numbered(s.sequence, segmentSuffix), func(w io.Writer) (err error) {
		defer bug.Contain(&err) // it builds the indexes
		s.fileSize, err = segment.Write(w, s.data(), indexes...)
		return err
	})
	if err != nil {
		return segmentFile{}, err
	}
	return d.openSegment(s)
}
