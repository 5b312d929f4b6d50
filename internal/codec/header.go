package codec

import (
	"encoding/binary"
	"fmt"
	"hash"
	"hash/crc32"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

// HeaderSize is the length of a file's header: an 8-byte magic, the version and their checksum.
const HeaderSize = 16

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum returns the CRC-32C of data.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// NewChecksum returns a hash that computes Checksum piece by piece.
func NewChecksum() hash.Hash32 { return crc32.New(castagnoli) }

// A DamageError says that a file is missing or does not hold what was written to it.
type DamageError struct {
	Path    string
	Offset  int64
	Problem string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("file %s is damaged at offset %d: %s", e.Path, e.Offset, e.Problem)
}

// Damage returns a DamageError.
func Damage(path string, offset int, format string, args ...any) error {
	return &DamageError{Path: path, Offset: int64(offset), Problem: fmt.Sprintf(format, args...)}
}

// A VersionError says that a file was written by a later release.
type VersionError struct {
	Path    string
	Version uint32
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("file %s has format version %d, and this release reads up to version %d; run a newer Gamay",
		e.Path, e.Version, Version)
}

// Header returns the first bytes of a file.
func Header(magic string) []byte {
	header := binary.LittleEndian.AppendUint32([]byte(magic), Version)
	return binary.LittleEndian.AppendUint32(header, Checksum(header))
}

// CheckHeader tells a file of the given kind from a damaged one and from one of a later release.
func CheckHeader(path string, data []byte, magic string) error {
	switch {
	case len(data) < HeaderSize:
		return Damage(path, len(data), "it ends inside its header")
	case string(data[:8]) != magic:
		return Damage(path, 0, "it does not start with %q", magic)
	case Checksum(data[:12]) != binary.LittleEndian.Uint32(data[12:]):
		return Damage(path, 8, "its header fails its checksum")
	}
	return CheckVersion(path, 8, binary.LittleEndian.Uint32(data[8:]))
}

// CheckVersion accepts the format versions that this release reads.
func CheckVersion(path string, offset int, version uint32) error {
	switch {
	case version > Version:
		return &VersionError{Path: path, Version: version}
	case version == 0:
		return Damage(path, offset, "it has no format version")
	}
	return nil
}
