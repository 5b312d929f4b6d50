package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

const startKey = "stream.kafka.consumer.prop.auto.offset.reset"

// follow starts an append-only table, in which a record read twice would show.
func (b *broker) follow(settings object) *rig {
	return newRig(b.t, must(define("id:INT", nil, b.settings(settings))), Limits{})
}

func records(partition int32, ids ...int) (list []*kgo.Record) {
	for _, id := range ids {
		list = append(list, &kgo.Record{Partition: partition, Key: []byte(strconv.Itoa(id)), Value: fmt.Appendf(nil, `{"id":%d}`, id)})
	}
	return list
}

func (r *rig) wantProblem(parts ...string) {
	r.t.Helper()
	problem := r.Status(r.t.Context()).Problem
	for _, part := range parts {
		if !strings.Contains(problem, part) {
			r.t.Fatalf("the problem is %q; want %q in it", problem, part)
		}
	}
}

// javaSnappy frames its blocks as Kafka Connect's producer does.
type javaSnappy struct{}

func (javaSnappy) Compress(_ *bytes.Buffer, src []byte, _ ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	return xerial.Encode(nil, src), kgo.CodecSnappy
}

func TestEveryCodecKeepsOrderAndLargeMessages(t *testing.T) {
	codecs := map[string]kgo.Opt{
		"none": kgo.ProducerBatchCompression(kgo.NoCompression()), "gzip": kgo.ProducerBatchCompression(kgo.GzipCompression()),
		"lz4": kgo.ProducerBatchCompression(kgo.Lz4Compression()), "zstd": kgo.ProducerBatchCompression(kgo.ZstdCompression()),
		"snappy": kgo.ProducerBatchCompression(kgo.SnappyCompression()), "Java's snappy": kgo.WithCompressor(javaSnappy{}),
	}
	for name, codec := range codecs {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t).create(1)
			var all []*kgo.Record
			var want []string
			for id := range 20_000 {
				text := strings.Repeat(strconv.Itoa(id), 20)
				if id == 10_000 {
					text = strings.Repeat("large", 600_000)
				}
				all, want = append(all, &kgo.Record{Value: fmt.Appendf(nil, `{"id":%d,"text":%q}`, id, text)}), append(want, fmt.Sprint(id, " | ", text))
			}
			for chunk := range slices.Chunk(all[:9000], 1500) {
				b.produce(chunk, codec)
			}
			b.produce(all[9000:], codec)
			if got := newRig(t, must(define("id:INT text:STRING", nil, b.settings(nil))), Limits{}).rows(); !slices.Equal(got, want) {
				t.Fatalf("the %d rows differ from the %d written", len(got), len(want))
			}
		})
	}
}

func TestMessageOverTheLimitIsRejected(t *testing.T) {
	b := newBroker(t).create(1)
	b.produce(append([]*kgo.Record{{Key: []byte("k"), Value: []byte(`{"id":1,"pad":"` + strings.Repeat("x", 100) + `"}`)}}, records(0, 2)...))
	r := newRig(t, must(define("id:INT", nil, b.settings(nil))), Limits{MessageBytes: 50})
	r.want("2")
	if got := r.rejections(); len(got) != 1 || got[0].Topic != b.topic || string(got[0].Key) != "k" || !strings.Contains(got[0].Reason, "limit is 50") {
		t.Errorf("%+v", got)
	}
}

func TestResumesAfterReopening(t *testing.T) {
	b := newBroker(t, kfake.NumBrokers(3)).create(4)
	r := b.follow(nil)
	var want []string
	for id := range 12 {
		b.produce(records(int32(id%4), id))
		if want = append(want, strconv.Itoa(id)); id%3 == 0 {
			r.close()
			r.open()
		} else if id%3 == 1 {
			b.ShufflePartitionLeaders()
			r.want(want...)
		}
	}
	r.want(want...)
}

// Leaders move while several partitions are busy, so that runs of the pipeline end with jobs half written.
func TestMovingLeadersLoseAndRepeatNothing(t *testing.T) {
	b := newBroker(t, kfake.NumBrokers(3)).create(6)
	client := b.client(kgo.TransactionalID("tx"), kgo.RetryBackoffFn(func(int) time.Duration { return time.Millisecond }),
		kgo.MetadataMinAge(10*time.Millisecond))
	defer client.Close()
	r := b.follow(nil)
	var want []string
	for round := range 12 {
		var batch []*kgo.Record
		commit := round%3 != 1
		for id := round * 12_000; id < (round+1)*12_000; id++ {
			// Most go to one partition, whose batches then span jobs.
			if batch = append(batch, records(int32(min(id%50, 5)), id)...); commit {
				want = append(want, strconv.Itoa(id))
			}
		}
		if err := errors.Join(client.BeginTransaction(), client.ProduceSync(t.Context(), batch...).FirstErr(),
			client.EndTransaction(t.Context(), kgo.TransactionEndTry(commit))); err != nil {
			t.Fatal(err)
		}
		if b.ShufflePartitionLeaders(); round%4 == 3 {
			r.close()
			r.open()
		}
	}
	r.want(want...)
}

// Each partition takes several fetches, which are sent early and begin inside transactions.
func TestBacklogIsReadOnceWithoutItsAbortedRecords(t *testing.T) {
	b := newBroker(t).create(3)
	client := b.client(kgo.TransactionalID("tx"), kgo.ProducerBatchCompression(kgo.NoCompression()))
	defer client.Close()
	var want []string
	padding := bytes.Repeat([]byte(" "), 50_000)
	for round := range 8 {
		var batch []*kgo.Record
		commit := round%3 != 1
		for id := round * 40; id < (round+1)*40; id++ {
			record := records(int32(min(id%4, 2)), id)[0]
			if record.Value, batch = append(record.Value, padding...), append(batch, record); commit {
				want = append(want, strconv.Itoa(id))
			}
		}
		if err := errors.Join(client.BeginTransaction(), client.ProduceSync(t.Context(), batch...).FirstErr(),
			client.EndTransaction(t.Context(), kgo.TransactionEndTry(commit))); err != nil {
			t.Fatal(err)
		}
	}
	b.follow(nil).want(want...)
}

func TestOldBrokers(t *testing.T) {
	b := newBroker(t, kfake.MaxVersions(kversion.V2_1_0())).create(1)
	b.produce(records(0, 1))
	b.follow(nil).want("1")
}

func TestNewPartitionIsReadFromItsBeginning(t *testing.T) {
	b := newBroker(t).create(1)
	b.produce(records(0, 1))
	r := b.follow(object{startKey: "largest"})
	r.want()
	b.grow(3)
	b.produce(append(records(2, 2), records(0, 3)...))
	if err := r.await(surveyGap); err != nil {
		t.Fatal(err)
	}
	r.want("2", "3")
	if s := r.Status(t.Context()); s.Problem != "" || s.Lag != 0 || len(s.Partitions) != 3 || s.Partitions[0].Next != 2 || s.Partitions[0].End != 2 {
		t.Errorf("%+v", s)
	}
}

// surveyGap is less than the time between a source's own looks at its topic.
const surveyGap = 4 * time.Second

func TestStartIsResolvedOnce(t *testing.T) {
	b := newBroker(t).create(2)
	old := append(records(0, 1, 2), records(1, 3)...)
	old[0].Timestamp, old[1].Timestamp, old[2].Timestamp = time.Now().Add(-3*time.Hour), time.Now().Add(-time.Hour), time.Now().Add(-3*time.Hour)
	b.produce(old)
	b.follow(object{startKey: "2h"}).want("2")
	b.follow(object{startKey: time.Now().Add(-4 * time.Hour).UTC().Format(time.RFC3339)}).want("1", "2", "3")
	b.follow(object{"stream.kafka.partition.ids": "1"}).want("3")

	r := b.follow(object{startKey: "latest"})
	r.want()
	r.close()
	b.produce(records(0, 4))
	r.open()
	r.want("4")
}

func TestWaitsForItsTopic(t *testing.T) {
	b := newBroker(t)
	r := b.follow(object{startKey: "largest"})
	r.wantProblem("waiting for the topic", b.topic)
	r.want()
	b.create(1).produce(records(0, 1))
	r.want("1")
}

func TestTransactions(t *testing.T) {
	b := newBroker(t).create(1)
	client := b.client(kgo.TransactionalID("tx"))
	defer client.Close()
	begin := func(ids ...int) {
		if err := errors.Join(client.BeginTransaction(), client.ProduceSync(t.Context(), records(0, ids...)...).FirstErr()); err != nil {
			t.Fatal(err)
		}
	}
	end := func(how kgo.TransactionEndTry) {
		if err := client.EndTransaction(t.Context(), how); err != nil {
			t.Fatal(err)
		}
	}
	for id := 1; id <= 4; id++ {
		begin(id, -id)
		b.produce(records(0, 10*id))
		end(id%2 == 0)
	}
	begin(5)
	r := b.follow(nil)
	committed := []string{"10", "2", "-2", "20", "30", "4", "-4", "40"}
	r.want(committed...)
	end(kgo.TryAbort)
	r.want(committed...)
	if s := r.Status(t.Context()); s.Lag != 0 || s.Partitions[0].Next != 18 {
		t.Errorf("%+v", s)
	}
	b.follow(object{"stream.kafka.isolation.level": "read_uncommitted"}).want(append(committed, "1", "-1", "3", "-3", "5")...)
}

func TestCompactedTopic(t *testing.T) {
	b := newBroker(t)
	if err := b.CreateTopic(b.topic, 1, map[string]string{"cleanup.policy": "compact"}); err != nil {
		t.Fatal(err)
	}
	for _, ids := range [][]int{{1, 2, 3}, {3, 1}, {4}} {
		b.produce(records(0, ids...))
	}
	b.Compact()
	b.follow(nil).want("1", "2", "3", "4")
}

func TestStopsAtAGap(t *testing.T) {
	for want, damage := range map[string]func(*broker) error{
		"offsets 1 to 2 expired": func(b *broker) error {
			b.produce(records(0, 2, 3))
			return b.DeleteRecords(b.topic, 0, 3)
		},
		"deleted and created again": func(b *broker) error {
			err := b.DeleteTopic(b.topic)
			b.create(1).produce(records(0, 2, 3))
			return err
		},
	} {
		b := newBroker(t).create(1)
		b.produce(records(0, 1))
		r := b.follow(nil)
		r.want("1")
		r.close()
		if err := damage(b); err != nil {
			t.Fatal(err)
		}
		b.produce(records(0, 4))
		r.open()
		if err := r.await(time.Minute); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want %q", err, want)
		}
		if r.wantProblem("gap", want); !slices.Equal(r.visibleRows(), []string{"1"}) {
			t.Errorf("read past the gap: %v", r.visibleRows())
		}
	}
}

func TestOutage(t *testing.T) {
	b := newBroker(t).create(1)
	b.produce(records(0, 1))
	r := b.follow(nil)
	r.want("1")
	var down atomic.Bool
	down.Store(true)
	b.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		return nil, errors.New("down"), down.Load()
	})
	r.wantProblem("cannot reach Kafka", b.ListenAddrs()[0])
	if err := r.await(time.Second); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "cannot reach Kafka") {
		t.Errorf("got %v", err)
	}
	down.Store(false)
	b.produce(records(0, 2))
	r.want("1", "2")
}

func TestOneLateAnswerIsNoProblem(t *testing.T) {
	b := newBroker(t).create(1)
	b.produce(records(0, 1))
	r := b.follow(nil)
	r.want("1")
	late, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	if problem := r.Status(late).Problem; problem != "" {
		t.Errorf("after one late answer the problem is %q", problem)
	}
	if r.Status(late).Problem == "" {
		t.Error("a second late answer is no problem")
	}
}

func TestBrokerThatNeverAnswers(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	settings := object{"streamType": "kafka", "stream.kafka.topic.name": "t", "stream.kafka.broker.list": listener.Addr().String()}
	r := newRig(t, must(define("id:INT", nil, settings)), Limits{})
	done := make(chan string)
	go func() {
		problem := r.Status(context.Background()).Problem
		r.Close()
		done <- problem
	}()
	select {
	case problem := <-done:
		if !strings.Contains(problem, "cannot reach Kafka") || !strings.Contains(problem, "no answer in time") || strings.Contains(problem, "context") {
			t.Errorf("the problem is %q", problem)
		}
	case <-time.After(surveyGap):
		t.Errorf("Status and Close hang; the problem was at last %q", <-done)
	}
}
