package table

import (
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vfs"
)

// An Image is a table between two batches, as the files that a checkpoint would leave: a manifest, and one for each
// closed segment. Taking it writes nothing and copies no rows, and whatever the table does next leaves it as it is.
type Image struct {
	Rows    int64    // live
	Cursors []Cursor // read-only

	manifest *manifest
	pinned   *Snapshot // is no newer than the manifest, so it keeps all of that one's files mapped
}

// An ImageFile is lent until the call that was given it returns. Write produces exactly Size bytes.
type ImageFile struct {
	Name   string
	Size   int64
	Sealed SealedID // zero if the file was made for this image
	Write  func(io.Writer) error
}

// A SealedID stands for the bytes of a sealed file for as long as its table is open. Names do not: another replica, or
// this one after a restore, has other bytes under the same.
type SealedID struct{ mapping vfs.Mapping }

// Image captures all that has been applied. The caller must Release it.
func (t *Table) Image() (*Image, error) {
	pinned, err := t.Pin()
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.Err(); err != nil { // under the lock, since the state may hold half a batch
		pinned.Release()
		return nil, err
	}
	m := t.state.manifest(keyOf(t.Definition()))
	m.salt = rand.Uint64()
	return &Image{Rows: m.liveRows(), Cursors: m.cursors, manifest: m, pinned: pinned}, nil
}

// Release lets go of the table's files. A second call does nothing.
func (im *Image) Release() {
	im.pinned.Release()
	im.manifest = nil
}

// Files hands over the files, the manifest last, and may be called once. It checks each sealed one first, so that
// damage is found while the original may still be mended.
func (im *Image) Files(take func(ImageFile) error) error {
	return im.FilesExcept(func(string, SealedID) bool { return false }, take)
}

// FilesExcept is Files, but passes over the sealed files that the caller has, and reads nothing of those.
func (im *Image) FilesExcept(has func(name string, id SealedID) bool, take func(ImageFile) error) error {
	t, m := im.pinned.table, im.manifest
	return bug.Guard(func() error {
		for i := range m.segments {
			if s := &m.segments[i]; s.fileSize == 0 {
				s.encode() // once, though it is written twice
			}
		}
		for i := range m.closed() {
			s := &m.segments[i]
			if s.fileSize > 0 && has(numberedName(s.sequence, segmentSuffix), t.sealedID(s)) {
				continue
			}
			file, err := t.imageOf(s)
			if err == nil {
				err = take(file)
			}
			if err != nil {
				return err
			}
		}
		var size byteCount
		if err := m.write(&size); err != nil {
			return err
		}
		return take(ImageFile{Name: ManifestName, Size: int64(size), Write: m.write})
	})
}

// imageOf returns a closed segment's file. If that has not been written yet, it gives the segment the size of this one.
func (t *Table) imageOf(s *manifestSegment) (ImageFile, error) {
	path := t.dir.numbered(s.sequence, segmentSuffix)
	file := ImageFile{Name: filepath.Base(path), Size: s.fileSize}
	if s.fileSize == 0 {
		file.Write = func(w io.Writer) (err error) {
			s.fileSize, err = segment.Write(w, s.data())
			return err
		}
		err := file.Write(io.Discard)
		file.Size = s.fileSize
		return file, err
	}
	file.Sealed = t.sealedID(s)
	data := file.Sealed.mapping.Bytes()
	file.Write = func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
	blocks, err := segment.Read(path, data) // afresh: a chunk may have gone bad since a query checked it
	if err != nil {
		return file, err
	}
	return file, verifyBlocks(blocks)
}

func (t *Table) sealedID(s *manifestSegment) SealedID {
	t.shelf.mu.Lock()
	defer t.shelf.mu.Unlock()
	return SealedID{t.shelf.mappings[s.sequence]}
}

func (s *manifestSegment) encode() {
	for i := range s.blocks {
		s.blocks[i].data = s.blocks[i].data.Encode()
	}
}

func (m *manifest) liveRows() (rows int64) {
	for _, s := range m.segments {
		for _, b := range s.blocks {
			rows += int64(b.rows - count(b.hidden))
		}
	}
	return rows
}

type byteCount int64

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}

func verifyBlocks(blocks []*segment.Block) error {
	for _, b := range blocks {
		if err := b.Verify(); err != nil {
			return err
		}
	}
	return nil
}

// IsImageFile reports whether an image can have a file of this name.
func IsImageFile(name string) bool {
	_, isSegment := numberOf(name, segmentSuffix)
	return isSegment || name == ManifestName
}

// CompleteImage makes a directory that holds an image's files, each synced, one that Open takes. It checks every
// column and index in them, and returns the live rows. It needs no definition.
func CompleteImage(fs vfs.FS, dir string) (rows int64, err error) {
	d := directory{fs: fs, path: dir}
	data, err := d.mapFile(d.manifestPath())
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	var m *manifest
	err = bug.Guard(func() (err error) {
		if m, err = readManifest(d.manifestPath(), data.Bytes()); err != nil {
			return err
		}
		return d.verifyImage(m)
	})
	if err != nil {
		return 0, err
	}
	log, err := d.createLog(m.firstFrame) // which makes all the names durable
	if err != nil {
		return 0, err
	}
	return m.liveRows(), log.Close()
}

func (d directory) verifyImage(m *manifest) error {
	present, err := d.list(segmentSuffix)
	if err != nil {
		return err
	}
	for i := range m.closed() {
		file, err := d.openSegment(&m.segments[i])
		if err == nil {
			err = errors.Join(verifyBlocks(file.blocks), file.mapping.Close())
		}
		if err != nil {
			return err
		}
		present = slices.DeleteFunc(present, func(sequence uint64) bool { return sequence == file.sequence })
	}
	if len(present) > 0 {
		return codec.Damage(d.numbered(present[0], segmentSuffix), 0, "the manifest does not know it")
	}
	if m.consuming {
		return verifyBlocks(m.segments[len(m.segments)-1].data())
	}
	return nil
}
