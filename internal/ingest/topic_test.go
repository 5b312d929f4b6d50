package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func (b *broker) grow(partitions int) {
	client := b.client()
	defer client.Close()
	must(kadm.NewClient(client).UpdatePartitions(b.t.Context(), partitions, b.topic))
}

func TestSample(t *testing.T) {
	b := newBroker(t)
	def := must(define("id:INT", nil, b.settings(object{startKey: "largest"})))
	if _, err := Sample(t.Context(), def, Options{}, 10); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("got %v", err)
	}
	sample := func(n int, want string) {
		t.Helper()
		var keys []string
		for _, r := range must(Sample(t.Context(), def, Options{}, n)) {
			if keys = append(keys, string(r.Key)); string(r.Value) != fmt.Sprintf(`{"id":%s}`, r.Key) {
				t.Errorf("%+v", r)
			}
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%d records: got %q, want %q", n, got, want)
		}
	}
	b.create(3)
	sample(10, "")
	b.produce(slices.Concat(records(0, 1, 2, 3, 4, 5, 6, 7), records(2, 21, 22)))
	sample(1, "1")
	sample(4, "1 7 21 22")
	sample(7, "1 2 5 6 7 21 22")
	sample(9, "1 2 3 4 5 6 7 21 22")

	producer := b.client(kgo.TransactionalID("tx"))
	defer producer.Close()
	b.check(errors.Join(producer.BeginTransaction(), producer.ProduceSync(t.Context(), records(1, 11)...).FirstErr(),
		producer.EndTransaction(t.Context(), kgo.TryAbort),
		producer.BeginTransaction(), producer.ProduceSync(t.Context(), records(1, 12)...).FirstErr()))
	sample(100, "1 2 3 4 5 6 7 21 22")
}

func TestSampleOfMongoDB(t *testing.T) {
	b := newBroker(t).create(1)
	b.produce([]*kgo.Record{{Key: []byte(`{"id":"7"}`), Value: []byte(`{"op":"c","after":"{\"_id\":7}","source":{"connector":"mongodb"}}`)}, {Key: []byte("k")}})
	got := must(Sample(t.Context(), must(define("id:INT", nil, b.settings(nil))), Options{}, 10))
	if len(got) != 2 || string(got[0].Key) != `{"_id":7}` || !strings.Contains(string(got[0].Value), `"after":{"_id":7}`) || got[1].Value != nil {
		t.Errorf("%+v", got)
	}
}

func TestPreview(t *testing.T) {
	b := newBroker(t).create(2)
	def := must(define("id:INT* v:INT", nil, b.settings(nil)))
	preview := func(n, messages, rejected int, rows ...string) {
		t.Helper()
		stored, read, err := Preview(t.Context(), def, Options{}, n)
		b.check(err)
		defer stored.Close()
		r := &rig{t: t, def: def, Feed: &Feed{table: stored}}
		if r.want(rows...); read != messages || len(r.rejections()) != rejected {
			t.Errorf("%d messages, and %+v", read, r.rejections())
		}
	}
	preview(10, 0, 0)
	b.produce(slices.Concat(change(0, 1, 10, 1), change(1, 2, 20, 2), change(0, 1, 11, 3), []*kgo.Record{{Value: []byte("{")}}))
	preview(2, 2, 0, "1 | 10", "2 | 20")
	preview(10, 4, 1, "1 | 11", "2 | 20")
}
