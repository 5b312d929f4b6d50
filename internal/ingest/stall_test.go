package ingest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestRetriesFromItsCursorsWhileTheRegistryIsAway(t *testing.T) {
	var up atomic.Bool
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/2") && !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		w.Header().Set("Connection", "close")
		_, _ = w.Write([]byte(`{"schema":"{\"type\":\"record\",\"name\":\"r\",\"fields\":[{\"name\":\"id\",\"type\":\"int\"}]}"}`))
	}))
	t.Cleanup(registry.Close)
	framed := func(schemaID, id byte) *kgo.Record { return &kgo.Record{Value: []byte{0, 0, 0, 0, schemaID, 2 * id}} }
	b := newBroker(t).create(1)
	b.produce([]*kgo.Record{framed(1, 1), framed(2, 2), framed(1, 3)})
	r := b.follow(object{
		"stream.kafka.decoder.class.name":                    "org.apache.pinot.plugin.inputformat.avro.confluent.KafkaConfluentSchemaRegistryAvroMessageDecoder",
		"stream.kafka.decoder.prop.schema.registry.rest.url": registry.URL,
	})
	r.eventually(func(s Status) bool { return strings.Contains(s.Problem, "registry") && !s.Stopped })
	if _, err := Sample(t.Context(), r.def, Options{}, 10); err == nil {
		t.Error("a sample left out what the registry could not describe")
	}
	up.Store(true)
	r.want("1", "2", "3")
	if s := r.Status(t.Context()); s.Problem != "" || len(r.rejections()) > 0 {
		t.Errorf("%+v, %+v", s, r.rejections())
	}
	if got := must(Sample(t.Context(), r.def, Options{}, 10)); len(got) != 3 || !strings.Contains(string(got[1].Value), `{"id":2}`) {
		t.Errorf("%+v", got)
	}
}

func TestStopOnDecodeErrorNamesTheWayOn(t *testing.T) {
	b := newBroker(t).create(1)
	b.produce(append(records(0, 1), &kgo.Record{Value: []byte("{")}))
	r := b.follow(object{"stopOnDecodeError": "true"})
	r.wantStop("offset 1 of partition 0", "consumeFrom=largest")
	r.reposition(Largest)
	b.produce(records(0, 2))
	r.want("1", "2")
}

func TestPositionsThatRestartGoOnInANewEpoch(t *testing.T) {
	event := func(op string, id, position, millis int) *kgo.Record {
		return &kgo.Record{Value: fmt.Appendf(nil, `{"op":%q,"after":{"id":%d},"source":{"connector":"postgresql","sequence":"[\"%d\",\"%[3]d\"]","ts_ms":%d}}`,
			op, id, position, millis)}
	}
	b := newBroker(t).create(1)
	b.produce([]*kgo.Record{event("t", 0, 900, 1000), event("c", 1, 901, 2000), event("c", 2, 5, 3000)})
	r := newRig(t, must(define("id:INT*", nil, b.settings(nil))), Limits{})
	r.wantStop("at offset 2 of partition 0", "gamay rebuild t")
	r.reposition(Smallest)
	r.want("1", "2")
}

func TestAHeldPartitionIsNamed(t *testing.T) {
	t.Parallel()
	event := func(partition int32, op string, id, position int, headers ...kgo.RecordHeader) *kgo.Record {
		return &kgo.Record{Partition: partition, Headers: headers, Key: fmt.Appendf(nil, `{"id":%d}`, id), Value: fmt.Appendf(nil,
			`{"op":%q,"after":{"id":%d},"source":{"connector":"postgresql","sequence":"[\"%d\",\"%[3]d\"]","ts_ms":%[3]d}}`, op, id, position)}
	}
	b := newBroker(t).create(2)
	b.produce([]*kgo.Record{
		event(0, "c", 1, 10), event(0, "d", 1, 20, kgo.RecordHeader{Key: "__debezium.newkey", Value: []byte(`{"id":2}`)}), event(0, "c", 1, 30),
	})
	r := newRig(t, must(define("id:INT*", nil, b.settings(nil))), Limits{})
	const cause = "partition 0 has waited at offset 2"
	r.eventually(func(s Status) bool { return strings.Contains(s.Problem, cause) && !s.Stopped })
	if err := r.await(50 * time.Millisecond); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("waiting for the source gave %v", err)
	}
	b.produce([]*kgo.Record{event(1, "c", 2, 20, kgo.RecordHeader{Key: "__debezium.oldkey", Value: []byte(`{"id":1}`)})})
	r.eventually(func(s Status) bool { return s.Problem == "" && s.Lag == 0 })
	if rows := r.rows(); len(rows) != 2 {
		t.Errorf("got %q", rows)
	}
}
