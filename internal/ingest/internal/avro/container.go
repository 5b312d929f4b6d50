package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/machine"
)

// Magic starts a container file.
const Magic = "Obj\x01"

var maxFileBlockBytes = machine.Decoding.UpTo(256 << 20)

var errLargeBlock = fmt.Errorf("a block has more than %d bytes", maxFileBlockBytes)

// A container is a file that is being read.
type container struct {
	in     *bufio.Reader
	schema *Schema
	form   Form
	expand func([]byte) ([]byte, error)
	marker [16]byte

	block      []byte
	left, done int64 // records in the block, and records so far
}

// ReadFile reads the header of a container file, and returns its records as JSON Lines.
func ReadFile(in *bufio.Reader, form Form) (io.Reader, error) {
	if magic, _ := in.Peek(len(Magic)); string(magic) != Magic {
		return nil, errors.New("the file is not an Avro container: it does not start with Obj")
	}
	c := &container{in: in, form: form}
	if err := c.readHeader(); err != nil {
		return nil, fmt.Errorf("cannot read the header of the Avro file: %w", cutShort(err))
	}
	return jsontext.Lines(c.next), nil
}

func (c *container) readHeader() error {
	metadata, err := c.readMetadata()
	if err != nil {
		return err
	}
	codec := cmp.Or(metadata["avro.codec"], "null")
	if c.expand = codecs[codec]; c.expand == nil {
		return fmt.Errorf("the codec %.40q is not supported; null, deflate, snappy, zstandard and bzip2 are", codec)
	}
	if c.schema, err = Parse(metadata["avro.schema"]); err != nil {
		return err
	}
	if !c.schema.IsRecord() {
		return errors.New("its values are not records")
	}
	_, err = io.ReadFull(c.in, c.marker[:])
	return err
}

func (c *container) readMetadata() (map[string]string, error) {
	if _, err := c.in.Discard(len(Magic)); err != nil {
		return nil, err
	}
	metadata := map[string]string{}
	for {
		count, err := binary.ReadVarint(c.in)
		if count < 0 && err == nil {
			count = -count
			_, err = binary.ReadVarint(c.in)
		}
		if count == 0 || err != nil {
			return metadata, err
		}
		for range count {
			key, err := c.readBytes()
			if err != nil {
				return nil, err
			}
			value, err := c.readBytes()
			if err != nil {
				return nil, err
			}
			if name := string(key); name == "avro.codec" || name == "avro.schema" {
				metadata[name] = string(value)
			}
		}
	}
}

// readBytes allocates only as the bytes arrive, whatever length the file claims.
func (c *container) readBytes() ([]byte, error) {
	size, err := binary.ReadVarint(c.in)
	if err != nil {
		return nil, err
	}
	data, err := readAll(io.LimitReader(c.in, size))
	if err == nil && int64(len(data)) != size {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

func (c *container) next(dst []byte) (_ []byte, err error) {
	for c.left == 0 && err == nil {
		if _, err = c.in.Peek(1); errors.Is(err, io.EOF) && len(c.block) == 0 {
			return dst, io.EOF
		}
		err = c.readBlock()
	}
	if err == nil {
		dst, c.block, err = c.schema.AppendJSON(dst, c.block, c.form)
	}
	if err != nil {
		return dst, fmt.Errorf("the Avro file is damaged after %d records: %w", c.done, cutShort(err))
	}
	c.left, c.done = c.left-1, c.done+1
	return dst, nil
}

func (c *container) readBlock() (err error) {
	if len(c.block) > 0 {
		return errors.New("a block goes on past its last record")
	}
	if c.left, err = binary.ReadVarint(c.in); err != nil {
		return err
	}
	stored, err := c.readBytes()
	if err != nil {
		return err
	}
	var marker [len(c.marker)]byte
	if _, err = io.ReadFull(c.in, marker[:]); err != nil {
		return err
	}
	if marker != c.marker {
		return errors.New("a block does not end with the file's marker")
	}
	if c.block, err = c.expand(stored); err == nil && (c.left < 0 || c.left > int64(len(c.block))) {
		err = fmt.Errorf("a block of %d bytes claims %d records", len(c.block), c.left)
	}
	return err
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut short")
	}
	return err
}

var codecs = map[string]func([]byte) ([]byte, error){
	"null":      func(stored []byte) ([]byte, error) { return stored, nil },
	"deflate":   func(stored []byte) ([]byte, error) { return readAll(flate.NewReader(bytes.NewReader(stored))) },
	"bzip2":     func(stored []byte) ([]byte, error) { return readAll(bzip2.NewReader(bytes.NewReader(stored))) },
	"snappy":    expandSnappy,
	"zstandard": expandZstandard,
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(maxFileBlockBytes)+1))
	if len(data) > maxFileBlockBytes {
		return nil, errLargeBlock
	}
	return data, err
}

func expandSnappy(stored []byte) ([]byte, error) {
	end := len(stored) - crc32.Size
	if end < 0 {
		return nil, io.ErrUnexpectedEOF
	}
	if size, _ := snappy.DecodedLen(stored[:end]); size > maxFileBlockBytes {
		return nil, errLargeBlock
	}
	data, err := snappy.Decode(nil, stored[:end])
	if err == nil && crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(stored[end:]) {
		err = errors.New("a block's checksum is wrong")
	}
	return data, err
}

func expandZstandard(stored []byte) ([]byte, error) {
	r, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(uint64(maxFileBlockBytes)))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.DecodeAll(stored, nil)
}
