package convert

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gamay-db/gamay/internal/ingest/internal/avro"
	"github.com/gamay-db/gamay/internal/schema"
)

func TestKeyMustFillItsSchema(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"schema":"\"int\""}`)
	}))
	defer server.Close()
	format, err := formatOf(&schema.Stream{Properties: map[string]string{
		classKey: "KafkaConfluentSchemaRegistryAvroMessageDecoder", "stream.kafka.decoder.prop.schema.registry.rest.url": server.URL,
	}}, avro.Wrapped)
	if err != nil {
		t.Fatal(err)
	}
	const long = "\x00\x00\x00\x00\x01\x02\x03\x04" // 16,909,060 as Kafka's LongSerializer writes it
	for key, want := range map[string]string{long[:6]: "1", long: long} {
		if got, _, err := (&Stage{format: format}).NewConverter().Convert(t.Context(), []byte(key), nil, true); string(got) != want || err != nil {
			t.Errorf("%q gives %q, %v", key, got, err)
		}
	}
}
