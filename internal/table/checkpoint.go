package table

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/vfs"
)

// A checkpointResult hands over the files of newly sealed segments. Their mappings need closing even after an error.
type checkpointResult struct {
	files []segmentFile
	err   error
}

// checkpointNow returns once a checkpoint that began after the call has ended.
func (t *Table) checkpointNow(ctx context.Context) error {
	asked := t.checkpointsAsked.Add(1)
	turn.Nudge(t.wake)
	return t.awaitUnlessStuck(ctx, func() bool { return t.checkpointsDone.Load() >= asked })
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

// writeCheckpoint makes a manifest the table's new base: it writes the closed segments that have no file yet, then the
// manifest, and then removes the logs and files that this replaces. Until the manifest is renamed into place the old one
// and its logs stand, and the new files are orphans. It waits for room on a full disk, until the table closes.
func (t *Table) writeCheckpoint(m *manifest) (result checkpointResult) {
	defer t.noteRefusal(theCheckpoint, nil)
	// A step is done again whole, but never an earlier one: a manifest whose last sync failed may name the segments.
	for _, step := range []func() error{
		func() (err error) { result.files, err = t.dir.writeSegments(m); return err },
		func() error { return vfs.StreamAtomic(t.dir.fs, t.dir.manifestPath(), m.write) },
		func() error { return t.dir.removeReplaced(m) },
	} {
		for r := (retry{}); ; {
			began := time.Now()
			if result.err = bug.Guard(step); !vfs.IsFull(result.err) {
				break
			}
			t.noteRefusal(theCheckpoint, result.err)
			if r.failed(began); t.sleep(context.Background(), time.Until(r.at)) != nil {
				break
			}
		}
		if result.err != nil {
			break
		}
	}
	return result
}

// writeSegments gives each closed segment that lacks one a durable file, or else gives none any.
func (d directory) writeSegments(m *manifest) (files []segmentFile, err error) {
	var begun []*manifestSegment
	for i := range m.closed() {
		if s := &m.segments[i]; s.fileSize == 0 && err == nil {
			var file segmentFile
			begun = append(begun, s)
			if file, err = d.writeSegment(s, m.indexes); err == nil {
				files = append(files, file)
			}
		}
	}
	if err == nil {
		err = d.fs.SyncDir(d.path)
	}
	if err == nil {
		return files, nil
	}
	for _, file := range files {
		err = errors.Join(err, file.mapping.Close())
	}
	for _, s := range begun {
		s.fileSize = 0
		_ = d.fs.RemoveAll(d.numbered(s.sequence, segmentSuffix)) // only to give the space back
	}
	return nil, err
}

func (d directory) removeReplaced(m *manifest) error {
	err := d.removeLogsBefore(m.firstFrame)
	for _, file := range m.obsolete {
		if err == nil {
			err = d.fs.RemoveAll(d.numbered(file.sequence, segmentSuffix))
		}
	}
	return err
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
