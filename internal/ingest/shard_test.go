package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/schema"
)

// hashed has the producer pick partitions as Kafka Connect's does.
var hashed = kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil))

func versions(n, keys int) (list []*kgo.Record, rows []string) {
	for id := range keys {
		list, rows = append(list, &kgo.Record{Key: keyOf(id), Value: fmt.Appendf(nil, `{"id":%d,"n":%d}`, id, n)}), append(rows, fmt.Sprint(id, " | ", n))
	}
	return list, rows
}

func TestShardsKeepTheirKeysWhileThePartitionsAreAMultiple(t *testing.T) {
	b := newBroker(t).create(2)
	f := b.fleet(must(define("id:INT* n:INT", []string{`+table = {"upsertConfig":{"comparisonColumn":"n"}}`}, b.settings(nil))), 2, Limits{})
	even, odd := f.join(0, nil), f.join(1, nil)
	for n, partitions := range []int{2, 6} {
		if n > 0 {
			b.grow(partitions)
		}
		sent, want := versions(n, 2000)
		b.produce(sent, hashed)
		if got := slices.Concat(even.rows(), odd.rows()); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("with %d partitions the shards have %d rows: %.100q", partitions, len(got), strings.Join(got, ";"))
		}
	}
	if got := odd.Status(t.Context()).Partitions; len(got) != 3 || got[2].Partition != 5 {
		t.Errorf("shard 1 reads %+v", got)
	}
	odd.close()
	b.grow(7)
	even.Status(t.Context())
	even.wantStopped(false, "has had 7 partitions, which is no multiple of the table's 2 shards")

	// The other shard is away until the count is a multiple again, and meets a record of the time between.
	sent, _ := versions(2, 500)
	b.produce(sent, hashed)
	b.grow(8)
	even.reopen()
	even.wantStopped(false, "has had 7 partitions")
	odd.open()
	odd.wantStopped(false, "its key belongs to shard 0")
}

func TestAChangedPartitionerStopsAShard(t *testing.T) {
	b := newBroker(t).create(2)
	m := b.fleet(must(define("id:INT* n:INT", nil, b.settings(nil))), 2, Limits{}).join(0, nil)
	sent, _ := versions(1, 500)
	b.produce(sent, hashed)
	before := m.rows()
	m.reopen()
	moved := sent[slices.IndexFunc(sent, func(r *kgo.Record) bool { return r.Partition == 1 })]
	b.produce([]*kgo.Record{{Key: moved.Key, Value: moved.Value}})
	m.wantStopped(false, "its key belongs to shard 1")
	m.wantVisible(before...)
}

func TestAnAppendTableTakesAnyPartitionCount(t *testing.T) {
	b := newBroker(t).create(1)
	f := b.fleet(must(define("id:INT", nil, b.settings(nil))), 2, Limits{})
	even, odd := f.join(0, nil), f.join(1, nil)
	odd.want()
	b.grow(3)
	b.produce(slices.Concat(records(0, 1), records(1, 2), records(2, 3)))
	f.produce(`{"id":4}`, PushOptions{})
	even.want("1", "3", "4")
	odd.want("2")
	snapshot := must(odd.table.Pin())
	defer snapshot.Release()
	if name := snapshot.Segments[0].Name; !strings.HasPrefix(name, "t__1__0__") {
		t.Errorf("shard 1 has the segment %s", name)
	}
}

func TestRecordKeysThatCouldSplitAKeyStopAShard(t *testing.T) {
	wrapped := func(name, payload string) string {
		return `{"schema":{"type":"struct","fields":[{"type":"int32","field":"payload"}],"name":"` + name + `"},"payload":` + payload + `}`
	}
	const encoding, foreign = "is not encoded like the earlier ones", `has the field "customer"`
	for name, c := range map[string]struct{ rule, first, second, stop string }{
		"objects":           {first: `{"id":1}`, second: `{"id":-200}`},
		"strings":           {first: `{"ID":"a\":"}`, second: `{"ID":"{b},["}`},
		"wrapped":           {first: wrapped("a", `{"id":1}`), second: wrapped("a", `{"id":22}`)},
		"plain":             {first: `1`, second: `1`},
		"by value":          {first: `{"k":1}`, second: `{"k":1}`},
		"by a transform":    {rule: "id = k + 1", first: `{"k":0}`, second: `{"k":0}`},
		"routed":            {first: `{"id":1,"__dbz__physicalTableIdentifier":"a"}`, second: `{"id":2,"__dbz__physicalTableIdentifier":"b"}`},
		"no key":            {first: `1`, stop: "the record has no key"},
		"another field":     {first: `{"customer":7}`, second: `{"customer":8}`, stop: foreign},
		"a field more":      {first: wrapped("a", `{"id":1,"customer":7}`), second: `1`, stop: foreign},
		"another plain key": {first: `7`, second: `8`, stop: "has just come under another record key"},
		"schemas off":       {first: wrapped("a", `{"id":1}`), second: `{"id":1}`, stop: encoding},
		"a renamed schema":  {first: wrapped("a", `{"id":1}`), second: wrapped("b", `{"id":1}`), stop: encoding},
		"quoted":            {first: `{"id":1}`, second: `{"id":"1"}`, stop: encoding},
		"spaced":            {first: `{"id":1}`, second: `{"id": 1}`, stop: encoding},
		"extracted":         {first: `{"id":1}`, second: `1`, stop: encoding},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t).create(2)
			var sent []*kgo.Record
			for _, key := range []string{c.first, c.second} {
				if sent = append(sent, &kgo.Record{Value: []byte(`{"id":1,"k":0}`)}); key != "" {
					sent[len(sent)-1].Key = []byte(key)
				}
			}
			b.produce(sent)
			def := must(define("id:INT*", slices.DeleteFunc([]string{c.rule}, func(r string) bool { return r == "" }), b.settings(nil)))
			b.fleet(def, 1, Limits{}).join(0, nil).want("1")
			if m := b.fleet(def, 2, Limits{}).join(0, nil); c.stop == "" {
				m.want("1")
			} else {
				m.wantStopped(false, c.stop)
			}
		})
	}
}

func TestATruncateWithoutAPositionStopsAShard(t *testing.T) {
	b := newBroker(t).create(2)
	b.produce([]*kgo.Record{{Value: []byte(`{"op":"t","before":null,"after":null,"source":{"connector":"other"}}`)}})
	b.fleet(must(define("id:INT*", nil, b.settings(nil))), 2, Limits{}).join(0, nil).wantStopped(false, "this truncate has no source position")
}

func TestAKeyChangeKeepsLargeValuesWithinAShardAndCountsThemAcross(t *testing.T) {
	t.Parallel()
	b := newBroker(t).create(4)
	f := b.fleet(must(define("id:INT* n:INT body:STRING", nil, b.settings(nil))), 2, Limits{})
	d := &database{bodies: map[int]string{}, touched: map[int]int{}, lsn: 300}
	var sent []*kgo.Record
	add := func(id int, list ...*kgo.Record) {
		for _, r := range list {
			r.Partition, sent = int32(id%4), append(sent, r)
		}
	}
	for _, change := range [][2]int{{0, 2}, {4, 1}} {
		from, to := change[0], change[1]
		add(from, d.write(from, "c", "large"))
		d.lsn += 3
		add(from, d.remove(from, kgo.RecordHeader{Key: "__debezium.newkey", Value: keyOf(to)})...)
		add(to, d.write(to, "c", schema.DefaultPlaceholder, kgo.RecordHeader{Key: "__debezium.oldkey", Value: keyOf(from)}))
		d.lsn += 3
	}
	add(4, d.write(4, "c", "again")) // which would wait for the create, had that not gone to another shard
	b.produce(sent)
	even, odd := f.join(0, nil), f.join(1, nil)
	even.want("2 | 303 | large", "4 | 312 | again")
	odd.want("1 | 309 | NULL")
	snapshot := must(odd.table.Pin())
	defer snapshot.Release()
	if snapshot.Unresolved != 1 {
		t.Errorf("%d values are unresolved", snapshot.Unresolved)
	}
}

func TestAStoppedShardStillReachesAStep(t *testing.T) {
	b := newBroker(t).create(3)
	b.produce(records(0, 1, 2))
	m := b.fleet(must(define("id:INT*", nil, b.settings(nil))), 2, Limits{}).join(0, nil)
	m.wantStopped(false, "has had 3 partitions")
	m.readUntil(upTo(1))
	m.check(m.AwaitHeld(m.patience()))
	m.wantVisible("1")
}
