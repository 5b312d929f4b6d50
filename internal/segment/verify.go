package segment

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
)

// A file is the bytes that some blocks were read from.
type file struct {
	path   string
	data   []byte
	damage atomic.Pointer[error] // the first that was found
}

// checkEnd notices a file that was cut after it was mapped. Whole pages beyond the cut fault, but the rest of the page
// that it falls in reads as zeros, which a chunk that has passed its checksum would hand out as values.
func (f *file) checkEnd() error {
	if f != nil && string(f.data[len(f.data)-len(magic):]) != magic {
		return codec.Damage(f.path, len(f.data), "it does not end with %q, so it may have been cut short", magic)
	}
	return nil
}

// firstUse runs a check whose result is kept for all later uses, so a fault in it must be a result too.
func (f *file) firstUse(check func() error) error {
	err := bug.Guard(check)
	if f != nil && err != nil {
		f.damage.CompareAndSwap(nil, &err)
	}
	return err
}

// CheckLength fails if the block's file has been cut short since it was read. Column and Index do this themselves:
// it is for a caller that has kept their results.
func (b *Block) CheckLength() error { return b.file.checkEnd() }

// Damage returns what is known to be wrong with the block's file. It reads no column.
func (b *Block) Damage() error {
	if b.file == nil {
		return nil
	} else if known := b.file.damage.Load(); known != nil {
		return *known
	}
	return bug.Guard(b.file.checkEnd)
}

// Checksum tells an encoded block from one with other values: it is that of its chunks' checksums.
func (b *Block) Checksum() uint32 {
	sums := make([]byte, 0, 4*len(b.chunks))
	for i := range b.chunks {
		sums = binary.LittleEndian.AppendUint32(sums, b.chunks[i].checksum)
	}
	return codec.Checksum(sums)
}

// Verify checks all of a block's columns and indexes now, and not on their first use.
func (b *Block) Verify() error {
	for i := range b.chunks {
		if _, err := b.open(i); err != nil {
			return err
		}
	}
	for _, x := range b.indexes {
		if _, err := b.openIndex(x); err != nil {
			return err
		}
	}
	return nil
}
