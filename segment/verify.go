package segment

import "github.com/gamay-db/gamay/internal/codec"

// StoredFields returns every column that the block has bytes of, void ones too. The result is read-only.
func (b *Block) StoredFields() []Field { return b.layout.fields }

// Verify checks all of a block's columns and indexes now, and not on their first use.
func (b *Block) Verify() error {
	for i := range b.chunks {
		if _, err := b.open(i); err != nil {
			return err
		}
	}
	for _, x := range b.indexes {
		if codec.Checksum(x.file[x.offset:][:x.size]) != x.checksum {
			return codec.Damage(b.path, x.offset, "an index of column %q fails its checksum", b.layout.fields[x.field].Name)
		}
	}
	return nil
}
