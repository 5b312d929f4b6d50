package ingest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gamay-db/gamay/internal/ingest/internal/kafka"
	"github.com/gamay-db/gamay/internal/table"
)

const pushTopic = "gamay-pushes-" + generation

func (r *rig) describeRejections() (list []string) {
	for _, x := range r.rejections() {
		list = append(list, fmt.Sprintf("%q %d %d %d %s %d %.40s", x.Topic, x.Partition, x.Offset, x.Size, x.Reason, len(x.Value), x.Value))
	}
	return slices.Sorted(slices.Values(list))
}

// One process is the plain twin. One replica is made to stop, and lose its memory, within the pushes.
func TestPushesThroughATopicEqualThoseOfOneProcess(t *testing.T) {
	for seed := range uint64(4) {
		dice, limits := rand.New(rand.NewPCG(seed, 4)), Limits{MessageBytes: 20_000, JSONNesting: 8}
		def := must(define("id:INT* n:INT body:STRING", nil, nil))
		f := newBroker(t).fleet(def, 1, limits)
		plain, steady, stopping := newRig(t, def, limits), f.join(0, nil), f.join(0, &table.Offsets{})
		d := &database{Rand: dice, bodies: map[int]string{}, touched: map[int]int{}, lsn: 100}
		for range 10 {
			var lines []string
			for _, r := range d.send(20) {
				if lines = append(lines, string(r.Value)); dice.IntN(8) == 0 {
					odd := []string{`{"id":"x"}`, `{"id":3,"n":1}`, `junk`, `null`, `{"id":4,"body":"` + strings.Repeat("long", 6000) + `"}`}
					lines = append(lines, odd[dice.IntN(len(odd))])
				}
			}
			body, o := strings.Join(lines, "\n"), PushOptions{Backfill: dice.IntN(4) == 0}
			if dice.IntN(5) == 0 {
				body = `[{"id":1,"n":1},{"id":"x"} {}]`
			}
			accepted, rejected, wantErr := plain.Push(t.Context(), strings.NewReader(body), o)
			receipt, err := f.pushes.Produce(t.Context(), generation, strings.NewReader(body), o)
			if broken, ok := errors.AsType[*BodyError](err); ok {
				broken.Accepted, broken.Rejected = accepted, rejected
			}
			if fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("seed %d: the push gave %v; want %v", seed, err, wantErr)
			}
			stopping.readUntil(&table.Offsets{Pushes: receipt.First + dice.Int64N(receipt.Messages)})
			stopping.check(stopping.AwaitHeld(stopping.patience()))
			stopping.until = &table.Offsets{Pushes: receipt.Next}
			stopping.reopen()
			for _, m := range []*member{steady, stopping} {
				m.wantCounts(receipt, accepted, rejected)
				m.wantVisible(plain.visibleRows()...)
				if got, want := m.describeRejections(), plain.describeRejections(); len(got) < 100 && !slices.Equal(got, want) || len(got) != len(want) {
					t.Fatalf("seed %d: the rejections are %q; want %q", seed, got, want)
				}
			}
			if !slices.EqualFunc(steady.rejections(), stopping.rejections(), func(a, b table.Rejection) bool { return a.At.Equal(b.At) }) {
				t.Fatalf("seed %d: the replicas date their rejections differently", seed)
			}
		}
	}
}

func TestLargeAndConcurrentPushesFromSeveralMembers(t *testing.T) {
	b := newBroker(t)
	def := must(define("id:INT size:INT", []string{"size = length(text)"}, nil))
	first, second := b.fleet(def, 1, Limits{}), b.fleet(def, 1, Limits{})
	m := first.join(0, nil)
	receipts := make([]Receipt, 4)
	var pushing sync.WaitGroup
	for i := range receipts {
		pushing.Go(func() {
			body := strings.Repeat(`{"id":1,"text":"some"}`+"\n", 20_000) + strings.Repeat("junk\n", i) + `{"id":2,"text":"` + strings.Repeat("x", 3<<20) + `"}`
			receipts[i] = []*fleet{first, second}[i%2].produce(body, PushOptions{})
		})
	}
	pushing.Wait()
	for i, receipt := range receipts {
		m.wantCounts(receipt, 20_001, int64(i))
	}
	if rows := m.rows(); len(rows) != 4*20_001 || !slices.Contains(rows, fmt.Sprint("2 | ", 3<<20)) {
		t.Errorf("the table has %d rows", len(rows))
	}
	restored := second.join(0, &table.Offsets{})
	restored.restoreFrom(m)
	restored.wantCounts(receipts[3], 20_001, 3)
}

func TestAReplicaThatNobodyAsksStillTakesPushes(t *testing.T) {
	b := newBroker(t)
	var fetches atomic.Int64
	b.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		fetches.Add(1)
		return nil, nil, false
	})
	looks := make(chan struct{}, 1)
	b.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		select {
		case looks <- struct{}{}:
		default:
		}
		return nil, nil, false
	})
	f := b.fleet(must(define("id:INT", nil, nil)), 1, Limits{})
	m := f.join(0, nil)
	f.produce(`{"id":1}`, PushOptions{})
	m.check(m.table.Await(m.patience(), func(s *table.Snapshot) bool { return s.Rows == 1 }))
	for range 4 {
		<-looks
	}
	if n := fetches.Load(); n != 1 {
		t.Errorf("one push and some idle time took %d fetches", n)
	}
}

func TestATrimmedOrLostPushTopicIsAGap(t *testing.T) {
	f := newBroker(t).fleet(must(define("id:INT", nil, nil)), 1, Limits{})
	m := f.join(0, nil)
	m.want()
	m.check(f.pushes.Trim(t.Context(), generation, 5))
	m.wantCounts(f.produce(`{"id":1} {"id":2}`, PushOptions{}), 2, 0)
	for _, before := range []int64{0, 2, 1} {
		m.check(f.pushes.Trim(t.Context(), generation, before))
	}
	empty := f.join(0, nil)
	empty.wantStopped(true, "trimmed past offset 0")
	empty.restoreFrom(m)
	f.produce(`{"id":3}`, PushOptions{})
	if empty.want("1", "2", "3"); must(f.pushes.End(t.Context(), generation)) != 3 {
		t.Error("the topic does not end at 3")
	}

	m.want("1", "2", "3")
	for range 2 {
		m.check(f.pushes.Delete(t.Context(), generation))
	}
	m.eventually(func(s Status) bool { return strings.Contains(s.Problem, "does not exist") })
	receipt := f.produce(`{"id":4}`, PushOptions{})
	if _, _, err := m.AwaitPush(m.patience(), receipt); !errors.Is(err, kafka.ErrGap) {
		t.Fatalf("a push at an offset that the old topic had gave %v", err)
	}
	m.wantStopped(true, "deleted and created again")
	m.Close()
	m.check(RepositionTo(t.Context(), m.table, m.options(), 1, table.Offsets{}))
	m.reopen()
	m.wantCounts(receipt, 1, 0)
	m.want("1", "2", "3", "4")
}

func TestARecordOfAnotherWriterOrReleaseStopsPushes(t *testing.T) {
	for key, want := range map[string]string{"": "Gamay did not write it", "\x02" + strings.Repeat("x", 30): "it has format 2"} {
		b := newBroker(t)
		f := b.fleet(must(define("id:INT", nil, nil)), 1, Limits{})
		f.produce(`{"id":1}`, PushOptions{})
		b.produce([]*kgo.Record{{Topic: pushTopic, Key: []byte(key), Value: []byte(`{"id":2}`)}})
		m := f.join(0, nil)
		m.wantStopped(false, want)
		m.check(m.Await(context.Background(), table.Offsets{Pushes: 1}))
		m.wantVisible("1")
	}
}

func TestOldCountsAreDroppedByName(t *testing.T) {
	f := newBroker(t).fleet(must(define("id:INT", nil, nil)), 1, Limits{})
	m := f.join(0, nil)
	var receipts []Receipt
	for range 257 {
		receipts = append(receipts, f.produce(`{"id":"x"}`, PushOptions{}))
	}
	m.wantCounts(receipts[256], 0, 1)
	m.wantCounts(receipts[1], 0, 1)
	if _, _, err := m.AwaitPush(m.patience(), receipts[0]); err == nil || !strings.Contains(err.Error(), "has been applied") {
		t.Errorf("the oldest push gave %v", err)
	}
}

// Whether a replica has forgotten a delete yet depends on its merges, so its age decides.
func TestAnOldTableRefusesBackfillsAlikeOnAllReplicas(t *testing.T) {
	b := newBroker(t).create(1)
	f := b.fleet(must(define("id:INT*", nil, b.settings(nil))), 1, Limits{})
	f.created = time.Now().Add(-8 * 24 * time.Hour)
	m := f.join(0, nil)
	m.wantCounts(f.produce(`{"id":1}`, PushOptions{Backfill: true}), 0, 1)
	m.wantCounts(f.produce(`{"id":2}`, PushOptions{Backfill: true, Recent: true}), 1, 0)
}

func TestPushesUseTheirProperties(t *testing.T) {
	b := newBroker(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "gamay", "secret"))
	for password, want := range map[string]string{"secret": "<nil>", "guess": "SASL"} {
		properties := "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=M required username=\"gamay\" password=\"" + password + "\";"
		p := must(OpenPushes(b.ListenAddrs()[0], []byte(properties), Options{}, quiet))
		_, err := p.Produce(t.Context(), generation, strings.NewReader(`{}`), PushOptions{})
		if p.Close(); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), password) {
			t.Errorf("the password %q gave %v", password, err)
		}
	}
}
