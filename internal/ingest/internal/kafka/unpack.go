package kafka

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/ingest/internal/pipeline"
	"github.com/gamay-db/gamay/internal/ingest/internal/unsnap"
	"github.com/gamay-db/gamay/internal/schema"
)

// Places in the header of a record batch. The first three are the same in the message sets of Kafka before 0.11.
const (
	lengthAt     = 8
	lengthEnd    = 12
	magicAt      = 16
	lastDeltaAt  = 23
	producerIDAt = 43
	headerBytes  = 61
)

var errDamagedBatch = errors.New("the record batch is damaged")

// An unpacker writes the records of a response to a pipeline, one batch at a time. It is also franz-go's pool and
// decompressor, so that batches inflate straight into the pipeline's buffers and nothing is allocated per record.
type unpacker struct {
	writer  *pipeline.Writer
	options kgo.ProcessFetchPartitionOpts
	records recordPool
	aborted map[int64][]int64 // by producer, the first offsets of its aborted transactions that have not ended yet

	allHeaders  bool // and not only those of key changes
	uncommitted bool
	longest     int // record that is read whole
	room        int // for the batch at hand; negative once that has not been enough
	recordAt    int // see readRecord
}

func newUnpacker(w *pipeline.Writer, stream *schema.Stream, messageBytes int) *unpacker {
	u := &unpacker{writer: w, allHeaders: stream.PopulateMetadata, aborted: map[int64][]int64{}}
	u.uncommitted, u.longest = stream.ReadUncommitted, messageBytes+recordSlack
	u.options = kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, IsolationLevel: recordIsolation(stream), Pools: []kgo.Pool{&u.records}}
	return u
}

// recordIsolation says whether franz-go is to leave out the records of aborted transactions.
func recordIsolation(stream *schema.Stream) kgo.IsolationLevel {
	if stream.ReadUncommitted {
		return kgo.ReadUncommitted()
	}
	return kgo.ReadCommitted()
}

// unpack returns the offset to fetch next, which is past control and aborted records and past what compaction
// has removed, but not past limit. It is right even beside an error.
func (u *unpacker) unpack(p *kmsg.FetchResponseTopicPartition, next, limit int64) (int64, error) {
	defer u.records.forget()
	clear(u.aborted)
	for _, t := range p.AbortedTransactions {
		u.aborted[t.ProducerID] = append(u.aborted[t.ProducerID], t.FirstOffset)
	}
	for _, firsts := range u.aborted {
		slices.Sort(firsts)
	}
	for batch := range wholeBatches(p.RecordBatches) {
		if next >= limit {
			break
		}
		after, err := u.unpackBatch(p.Partition, batch, next, limit)
		if err != nil {
			return max(next, after), err
		}
		next = after
		if u.writer.Advance(p.Partition, next); u.writer.IsFull() {
			if err := u.writer.Flush(); err != nil {
				return next, err
			}
		}
	}
	return next, nil
}

// wholeBatches leaves out the last if it is cut off, which a broker may do anywhere after the first.
func wholeBatches(batches []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := batches; len(rest) > magicAt; {
			size := lengthEnd + int64(binary.BigEndian.Uint32(rest[lengthAt:]))
			if size > int64(len(rest)) || !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func hasHeader(batch []byte) bool { return len(batch) >= headerBytes && batch[magicAt] == 2 }

func (u *unpacker) unpackBatch(partition int32, batch []byte, next, limit int64) (int64, error) {
	one := kmsg.FetchResponseTopicPartition{Partition: partition, RecordBatches: batch}
	last, producer := lastOffsetOf(batch), int64(-1)
	if u.room = u.longest; hasManyRecords(batch) {
		return u.streamBatch(partition, batch, next, limit)
	} else if hasHeader(batch) {
		producer, u.room = int64(binary.BigEndian.Uint64(batch[producerIDAt:])), bulkyBytes
	}
	aborted := u.aborted[producer]
	if len(aborted) > 0 {
		one.AbortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: producer, FirstOffset: aborted[0]}}
	}
	u.options.Offset = next
	fetched, after := kgo.ProcessFetchPartition(u.options, &one, u, nil)
	if u.room < 0 && hasHeader(batch) {
		return u.streamBatch(partition, batch, next, limit)
	}
	if fetched.Err != nil {
		return 0, fetched.Err
	} else if after <= last {
		return 0, errDamagedBatch
	}
	for _, r := range fetched.Records {
		if r.Offset >= limit {
			break
		}
		if !r.Attrs.IsControl() {
			m := decode.Message{Key: r.Key, Value: r.Value, Offset: r.Offset, Millis: r.Timestamp.UnixMilli(), Partition: partition}
			m.Headers = u.headers(r)
			if err := u.writer.Write(&m); err != nil {
				return 0, err
			}
		} else if len(aborted) > 0 && r.Offset >= aborted[0] && isAbortMarker(r.Key) {
			u.aborted[producer] = aborted[1:]
		}
	}
	return min(after, limit), nil
}

func (u *unpacker) headers(r *kgo.Record) (kept []decode.Header) {
	for _, h := range r.Headers {
		if u.allHeaders || h.Key == debezium.OldKeyHeader || h.Key == debezium.NewKeyHeader {
			kept = append(kept, decode.Header{Name: h.Key, Value: h.Value})
		}
	}
	return kept
}

// A control record's key is a version and a type, of two bytes each.
func isAbortMarker(key []byte) bool { return len(key) >= 4 && binary.BigEndian.Uint16(key[2:]) == 0 }

// Decompress keeps what it returns from being written over.
func (u *unpacker) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if buffer := u.writer.Buffer(); codec == kgo.CodecSnappy {
		room := (*buffer)[len(*buffer):cap(*buffer)]
		if n, ok := unsnap.Decode(room, src); ok {
			*buffer = (*buffer)[:len(*buffer)+n]
			return room[:n], nil
		}
	}
	buffer := u.writer.Buffer()
	out, err := inflate((*buffer)[len(*buffer):], src, codec, u.room)
	switch {
	case errors.Is(err, errBulky):
		u.room = -1
	case err != nil || len(out) == 0:
	case len(*buffer) < cap(*buffer) && &out[0] == &(*buffer)[:cap(*buffer)][len(*buffer)]:
		*buffer = (*buffer)[:len(*buffer)+len(out)]
	default:
		// It did not fit, and the collector has it. The next buffer takes a full job and a batch such as this.
		*buffer = make([]byte, 0, max(cap(*buffer), pipeline.JobBytes+min(len(out)+len(out)/4, 4*pipeline.JobBytes)))
	}
	return out, err
}

// A recordPool lends the same records for every batch, since each is copied out before the next is read.
type recordPool struct{ records []kgo.Record }

// GetRecords implements kgo.PoolRecords.
func (p *recordPool) GetRecords(n int) []kgo.Record {
	p.records = slices.Grow(p.records[:0], n)
	return p.records
}

// forget keeps a quiet table from holding its last batch.
func (p *recordPool) forget() {
	const fewRecords = 256
	if clear(p.records[:cap(p.records)]); cap(p.records) > fewRecords && responses.IsWanted() {
		p.records = nil
	}
}

// PutRecords implements kgo.PoolRecords.
func (*recordPool) PutRecords([]kgo.Record) {}
