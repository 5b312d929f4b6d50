package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// oneBatch produces records as a single batch.
func (b *broker) oneBatch(client *kgo.Client, records []*kgo.Record) {
	for _, r := range records {
		client.Produce(b.t.Context(), r, nil)
	}
	b.check(client.Flush(b.t.Context()))
}

func TestABulkyBatchIsReadARecordAtATime(t *testing.T) {
	long := func(id, size int) *kgo.Record {
		return &kgo.Record{Key: []byte("k"), Value: fmt.Appendf(nil, `{"id":%d,"pad":"%s"}`, id, strings.Repeat("x", size))}
	}
	for name, codec := range map[string]kgo.Opt{
		"gzip": kgo.ProducerBatchCompression(kgo.GzipCompression()), "lz4": kgo.ProducerBatchCompression(kgo.Lz4Compression()),
		"zstd": kgo.ProducerBatchCompression(kgo.ZstdCompression()), "snappy": kgo.ProducerBatchCompression(kgo.SnappyCompression()),
		"Java's snappy": kgo.WithCompressor(javaSnappy{}),
	} {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t).create(1)
			client := b.client(codec, kgo.ProducerLinger(time.Minute))
			defer client.Close()
			last := long(5, 1)
			last.Headers, last.Timestamp = []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}, time.UnixMilli(7000)
			batch := []*kgo.Record{long(1, 1), long(2, 3<<20), long(3, 1000), {Key: make([]byte, 2<<20), Value: []byte(`{"id":4}`)}, {Key: []byte("gone")}, last}
			for _, r := range batch[:5] {
				r.Timestamp = time.UnixMilli(5000)
			}
			b.oneBatch(client, batch)
			rules := []string{"h = __header$h", "at = now()"}
			r := newRig(t, must(define("id:INT h:STRING at:LONG", rules, b.settings(object{"stream.kafka.metadata.populate": "true"}))), Limits{MessageBytes: 2000})
			r.want("1 | NULL | 5000", "3 | NULL | 5000", "5 | v | 7000")
			got := r.rejections()
			if len(got) != 2 || got[0].Offset != 1 || got[0].Size != len(batch[1].Value) || string(got[0].Key) != "k" ||
				!strings.HasPrefix(string(got[0].Value), `{"id":2`) || !strings.Contains(got[1].Reason, "--max-message-size") {
				t.Errorf("%.400v", got)
			}
		})
	}
}

func TestABatchOfVeryManyRecordsKeepsItsTransaction(t *testing.T) {
	b := newBroker(t).create(1)
	client := b.client(kgo.TransactionalID("tx"), kgo.ProducerLinger(time.Minute), kgo.MaxBufferedRecords(1<<20))
	defer client.Close()
	var want []string
	for round, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		var ids []int
		for want = nil; len(ids) < 17_000; {
			id := round*100_000 + len(ids)
			ids, want = append(ids, id), append(want, fmt.Sprint(id))
		}
		b.check(client.BeginTransaction())
		b.oneBatch(client, records(0, ids...))
		b.check(client.EndTransaction(t.Context(), end))
	}
	if got := b.follow(nil).rows(); !slices.Equal(got, want) {
		t.Errorf("the %d rows differ from the %d that were committed", len(got), len(want))
	}
}

// Together they come to more than a batch of computed text may, for which the later ones were once rejected.
func TestMessagesThatGrowAreDecodedInParts(t *testing.T) {
	b := newBroker(t).create(1)
	var ids []int
	var want []string
	for id := range 60 {
		ids, want = append(ids, id), append(want, fmt.Sprint(id, " | true"))
	}
	b.produce(records(0, ids...))
	r := newRig(t, must(define("id:INT ok:BOOLEAN", []string{"ok = startsWith(repeat('" + strings.Repeat("x", 1000) + "', 10000 + id), 'x')"}, b.settings(nil))), Limits{})
	if got := r.rows(); !slices.Equal(got, want) {
		t.Errorf("got %q and the rejections %.200v", got, r.rejections())
	}
}
