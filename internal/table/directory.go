package table

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vfs"
)

// ManifestName is the one file that every table has.
const ManifestName = "manifest"

const (
	logSuffix     = ".log"
	segmentSuffix = ".segment"
)

// A directory holds one table's files. They are named by numbers alone, and other files in it are left alone.
type directory struct {
	fs   vfs.FS
	path string
}

func (d directory) manifestPath() string { return filepath.Join(d.path, ManifestName) }

func (d directory) numbered(number uint64, suffix string) string {
	return filepath.Join(d.path, numberedName(number, suffix))
}

func numberedName(number uint64, suffix string) string { return fmt.Sprintf("%016d%s", number, suffix) }

// numberOf undoes numberedName, and reports false for any other name.
func numberOf(name, suffix string) (uint64, bool) {
	number, err := strconv.ParseUint(strings.TrimSuffix(name, suffix), 10, 64)
	return number, err == nil && numberedName(number, suffix) == name
}

// list returns the numbers of the files that have a suffix, in rising order.
func (d directory) list(suffix string) ([]uint64, error) {
	names, err := d.fs.List(d.path)
	var numbers []uint64
	for _, name := range names {
		if number, ok := numberOf(name, suffix); ok {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// createLog makes an empty log, durably.
func (d directory) createLog(firstFrame uint64) (vfs.File, error) {
	file, err := d.fs.Create(d.numbered(firstFrame, logSuffix))
	if err != nil {
		return nil, err
	}
	if err := d.fs.SyncDir(d.path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// mapFile maps a file that has to be there.
func (d directory) mapFile(path string) (vfs.Mapping, error) {
	mapping, err := d.fs.Map(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, codec.Damage(path, 0, "it is missing")
	} else if err != nil {
		return nil, err
	}
	forget := bug.ExplainFaults(mapping.Bytes(), func(offset int) error {
		return codec.Damage(path, offset, "it has been cut short, or the disk cannot read it")
	})
	return &namedMapping{Mapping: mapping, forget: forget}, nil
}

// A namedMapping is one whose faults name its file, wherever they are contained.
type namedMapping struct {
	vfs.Mapping
	forget func()
}

func (m *namedMapping) Close() error {
	m.forget()
	return m.Mapping.Close()
}

// A segmentFile is a sealed segment's blocks, and the mapping that they borrow.
type segmentFile struct {
	sequence uint64
	mapping  vfs.Mapping
	blocks   []*segment.Block
}

func (f segmentFile) size() int64 { return int64(len(f.mapping.Bytes())) }

// openSegment maps a segment's file, and checks that it is the one that the manifest means.
func (d directory) openSegment(s *manifestSegment) (segmentFile, error) {
	path := d.numbered(s.sequence, segmentSuffix)
	mapping, err := d.mapFile(path)
	if err != nil {
		return segmentFile{}, err
	}
	file := segmentFile{sequence: s.sequence, mapping: mapping}
	if file.blocks, err = segment.Read(path, mapping.Bytes()); err == nil && (file.size() != s.fileSize || !s.describes(file.blocks)) {
		err = codec.Damage(path, 0, "it is not the segment that the manifest describes")
	}
	if err != nil {
		return segmentFile{}, errors.Join(err, mapping.Close())
	}
	return file, nil
}

// removeWhere removes the numbered files of one kind that a manifest has no use for.
func (d directory) removeWhere(suffix string, unused func(number uint64) bool) error {
	numbers, err := d.list(suffix)
	for _, number := range numbers {
		if err == nil && unused(number) {
			err = d.fs.Remove(d.numbered(number, suffix))
		}
	}
	return err
}

func (d directory) removeLogsBefore(firstFrame uint64) error {
	return d.removeWhere(logSuffix, func(first uint64) bool { return first < firstFrame })
}
