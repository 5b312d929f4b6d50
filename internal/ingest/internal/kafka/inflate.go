package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
)

const (
	// bulkyBytes is the most of a batch that is unpacked at once. A megabyte from Kafka can stand for gigabytes.
	bulkyBytes = 4 * pipeline.JobBytes
	// recordSlack is what a record's key and headers may add to the longest message.
	recordSlack = 1 << 20
	// widestWindow is that of zstd's highest level.
	widestWindow = 128 << 20
)

var errBulky = errors.New("the record batch unpacks to more than there is room for; raise --max-message-size")

// The decoders are shared, so that a quiet table holds none.
var (
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
	lz4Readers  = sync.Pool{New: func() any { return lz4.NewReader(nil) }}
	zstdReaders = sync.Pool{New: func() any {
		// With these options it starts no goroutine, and so need not be closed.
		r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(widestWindow))
		return r
	}}
	wholeZstd = sync.OnceValue(func() *zstd.Decoder {
		r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxMemory(bulkyBytes))
		return r
	})
)

// inflate returns what src stands for, in the memory of the empty dst if it fits there, or errBulky if that is more
// than most bytes.
func inflate(dst, src []byte, codec kgo.CompressionCodecType, most int) ([]byte, error) {
	if codec == kgo.CodecZstd { // which is quicker in one piece
		if out, err := wholeZstd().DecodeAll(src, dst); err == nil && len(out) <= most {
			return out, nil
		}
	}
	out := bytes.NewBuffer(dst)
	err := withInflated(src, codec, func(r io.Reader) error {
		_, err := out.ReadFrom(io.LimitReader(r, int64(most)+1))
		return err
	})
	if err == nil && out.Len() > most {
		return nil, errBulky
	}
	return out.Bytes(), err
}

// withInflated lends a reader of what src stands for.
func withInflated(src []byte, codec kgo.CompressionCodecType, read func(io.Reader) error) error {
	switch packed := bytes.NewReader(src); codec {
	case kgo.CodecNone:
		return read(packed)
	case kgo.CodecSnappy:
		return read(newSnappyReader(src))
	case kgo.CodecGzip:
		r := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(r)
		if err := r.Reset(packed); err != nil {
			return err
		}
		return read(r)
	case kgo.CodecLz4:
		r := lz4Readers.Get().(*lz4.Reader)
		defer lz4Readers.Put(r)
		r.Reset(packed)
		return read(r)
	case kgo.CodecZstd:
		r := zstdReaders.Get().(*zstd.Decoder)
		defer zstdReaders.Put(r)
		if err := r.Reset(packed); err != nil {
			return err
		}
		return read(r)
	}
	return fmt.Errorf("the record batch has the unknown codec %d", codec)
}

// A snappyReader reads one block, or those that Java's producer writes: a header, then each after its length.
type snappyReader struct {
	rest     []byte
	isFramed bool
	block    []byte
	unread   bytes.Reader
}

func newSnappyReader(src []byte) io.Reader {
	const magic, headerBytes = "\x82SNAPPY\x00", 16
	r := &snappyReader{rest: src}
	if r.isFramed = len(src) > headerBytes && bytes.HasPrefix(src, []byte(magic)); r.isFramed {
		r.rest = src[headerBytes:]
	}
	return r
}

func (r *snappyReader) Read(dst []byte) (int, error) {
	const mostGain = 32 // three bytes of Snappy stand for at most 64
	for r.unread.Len() == 0 && len(r.rest) > 0 {
		packed := r.rest
		if r.rest = nil; r.isFramed {
			if len(packed) < 4 || int64(binary.BigEndian.Uint32(packed)) > int64(len(packed)-4) {
				return 0, errDamagedBatch
			}
			end := 4 + int(binary.BigEndian.Uint32(packed))
			packed, r.rest = packed[4:end], packed[end:]
		}
		size, err := s2.DecodedLen(packed)
		if err != nil || size > max(mostGain*len(packed), bulkyBytes) {
			return 0, errDamagedBatch
		}
		if r.block, err = s2.Decode(r.block[:cap(r.block)], packed); err != nil {
			return 0, err
		}
		r.unread.Reset(r.block)
	}
	return r.unread.Read(dst)
}

// A sparingInflater is a decompressor for one response that is unpacked whole. franz-go keeps the batches before the
// first that there is no room for.
type sparingInflater struct{ room int }

// Decompress implements kgo.Decompressor.
func (s *sparingInflater) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	out, err := inflate(nil, src, codec, s.room)
	s.room -= len(out)
	return out, err
}
