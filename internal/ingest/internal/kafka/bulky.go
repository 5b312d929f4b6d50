package kafka

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
)

const (
	// bulkyRecords is the most that are held at once. franz-go takes some 300 bytes for each, however short.
	bulkyRecords = 16 << 10
	recordsAt    = 57 // their number, in the header of a batch
	checkedFrom  = 21

	codecBits        = 0b111
	appendTimeBit    = 1 << 3
	transactionalBit = 1 << 4
	controlBit       = 1 << 5
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func hasManyRecords(batch []byte) bool {
	return hasHeader(batch) && binary.BigEndian.Uint32(batch[recordsAt:]) > bulkyRecords
}

// streamBatch is unpackBatch for one that is too large to hold. It reads a record at a time, and keeps only the start
// of one that is over the limit, for its rejection. The offset that it returns is right even beside an error.
func (u *unpacker) streamBatch(partition int32, raw []byte, next, limit int64) (int64, error) {
	var batch kmsg.RecordBatch
	if batch.ReadFrom(raw) != nil || uint32(batch.CRC) != crc32.Checksum(raw[checkedFrom:], castagnoli) || batch.Attributes&controlBit != 0 {
		return next, errDamagedBatch
	}
	after, aborted := min(lastOffsetOf(raw)+1, limit), u.aborted[batch.ProducerID]
	if !u.uncommitted && batch.Attributes&transactionalBit != 0 && len(aborted) > 0 && batch.FirstOffset >= aborted[0] {
		return max(next, after), nil
	}
	err := withInflated(batch.Records, kgo.CompressionCodecType(batch.Attributes&codecBits), func(inflated io.Reader) error {
		in := bufio.NewReader(inflated)
		for range batch.NumRecords {
			m, err := u.readRecord(in, &batch)
			if err != nil {
				return errors.Join(errDamagedBatch, err)
			}
			if m.Offset >= after {
				break
			} else if m.Offset < next {
				*u.writer.Buffer() = (*u.writer.Buffer())[:u.recordAt]
				continue
			}
			m.Partition = partition
			if err = u.writer.Write(&m); err == nil && u.writer.IsFull() {
				err = u.writer.Flush()
			}
			if err != nil {
				return err
			}
			next = m.Offset + 1
		}
		return nil
	})
	if err != nil {
		return next, err
	}
	return max(next, after), nil
}

// readRecord reads one into the pipeline's buffer, where it begins at u.recordAt.
func (u *unpacker) readRecord(in *bufio.Reader, batch *kmsg.RecordBatch) (m decode.Message, err error) {
	length, err := binary.ReadVarint(in)
	if err != nil || length < 0 || length > 1<<31 {
		return m, errors.Join(errors.New("a record has no length"), err)
	}
	kept, buffer := int(length), u.writer.Buffer()
	if kept > u.longest {
		kept = keptOfTooLong
	}
	if cap(*buffer)-len(*buffer) < kept { // the records before it keep the old one
		*buffer = make([]byte, 0, kept+pipeline.JobBytes)
	}
	u.recordAt, *buffer = len(*buffer), (*buffer)[:len(*buffer)+kept]
	r := kbin.Reader{Src: (*buffer)[u.recordAt:]}
	if _, err = io.ReadFull(in, r.Src); err == nil {
		_, err = in.Discard(int(length) - kept)
	}
	if err != nil {
		return m, err
	}
	r.Int8() // its attributes
	if m.Millis = batch.FirstTimestamp + r.Varlong(); batch.Attributes&appendTimeBit != 0 {
		m.Millis = batch.MaxTimestamp
	}
	if m.Offset = batch.FirstOffset + int64(r.Varint()); kept < int(length) {
		m.Key, m.Value, m.Size = startOfRecord(&r, int(length), u.longest-recordSlack)
		return m, nil
	}
	m.Key, m.Value = r.VarintBytes(), r.VarintBytes()
	var record kgo.Record
	for headers := r.Varint(); headers > 0 && r.Ok(); headers-- {
		record.Headers = append(record.Headers[:0], kgo.RecordHeader{Key: r.VarintString(), Value: r.VarintBytes()})
		m.Headers = append(m.Headers, u.headers(&record)...)
	}
	return m, r.Complete()
}

// startOfRecord returns what there is of a record that was cut short, and the size for which it is to be rejected.
func startOfRecord(r *kbin.Reader, length, messageBytes int) (key, value []byte, size int) {
	key = r.VarintBytes()
	if size = int(r.Varint()); !r.Ok() || size <= messageBytes { // the excess is in its key or its headers
		return nil, []byte{}, length
	}
	return key, r.Src, size
}
