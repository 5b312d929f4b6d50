package registry

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/ingest/internal/avro"
	"github.com/gamay-db/gamay/internal/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newClient(settings map[string]string) (*Client, error) {
	stream := &schema.Stream{ConfigKey: "streamConfigs", Properties: map[string]string{}}
	for key, value := range settings {
		stream.Properties[prefix+key] = value
	}
	return New(stream)
}

// mock wants the password hunter2, and repeats any other in its answer.
func mock(requests *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, password, _ := r.BasicAuth()
		status, answer := http.StatusOK, map[string]any{}
		switch {
		case password != "hunter2" && r.Header.Get("Authorization") != "Bearer hunter2":
			status, answer = http.StatusUnauthorized, map[string]any{"error_code": 40101, "message": password}
		case r.URL.Path == "/schemas/ids/1":
			answer["schema"] = `{"type":"record","name":"a","fields":[{"name":"b","type":"b"}]}`
			answer["references"] = []any{map[string]any{"name": "b", "subject": "parts", "version": 3}}
		case r.URL.Path == "/subjects/parts/versions/3":
			answer["schema"] = `{"type":"record","name":"b","fields":[{"name":"n","type":"int"}]}`
		case r.URL.Path == "/schemas/ids/2":
			answer["schema"], answer["schemaType"] = "message A {}", "PROTOBUF"
		case r.URL.Path == "/schemas/ids/3":
			status, answer["error_code"] = http.StatusNotFound, 40403
		case r.URL.Path == "/schemas/ids/4":
			status, answer["error_code"] = http.StatusInternalServerError, 50001
		default:
			status, answer["error_code"] = http.StatusNotFound, 404
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func TestWorkersFetchASchemaOnce(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(mock(&requests))
	defer server.Close()
	c, err := newClient(map[string]string{"schema.registry.rest.url": server.URL + "/", "basic.auth.user.info": "me:hunter2"})
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			if s, err := c.Schema(t.Context(), 1); err != nil {
				t.Error(err)
			} else if got, _, _ := s.AppendJSON(nil, []byte{2}, avro.Bare); string(got) != `{"b":{"n":1}}` {
				t.Errorf("got %s", got)
			}
		})
	}
	if workers.Wait(); requests.Load() != 2 {
		t.Errorf("%d requests for a schema and its reference", requests.Load())
	}
}

func TestOutagesAreToldFromRejections(t *testing.T) {
	server, secure, gone := httptest.NewServer(mock(new(atomic.Int32))), httptest.NewUnstartedServer(mock(new(atomic.Int32))), httptest.NewServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer server.Close()
	defer secure.Close()
	gone.Close()
	as := func(password, url string) string { return strings.Replace(url, "://", "://me:"+password+"@", 1) }
	trust := map[string]string{
		"schema.registry.ssl.truststore.type":         "PEM",
		"schema.registry.ssl.truststore.certificates": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})),
	}
	for _, c := range []struct {
		url    string
		more   map[string]string
		id     uint32
		outage bool
		want   string
	}{
		{url: as("hunter2", gone.URL) + "," + server.URL, id: 1},
		{url: server.URL, more: map[string]string{"bearer.auth.token": "hunter2"}, id: 1},
		{url: as("hunter2", secure.URL), more: trust, id: 1},
		{url: as("hunter2", server.URL), id: 2, want: "is PROTOBUF"},
		{url: as("hunter2", server.URL), id: 3, want: "no schema with id 3"},
		{url: as("hunter2", server.URL), id: 4, outage: true, want: "500"},
		{url: as("hunter2", server.URL) + "/wrong", id: 1, outage: true, want: "rest.url"},
		{url: as("hunter3", server.URL), id: 1, outage: true, want: "401"},
		{url: as("hunter2", gone.URL), id: 1, outage: true, want: "refused"},
		{url: as("hunter2", secure.URL), id: 1, outage: true, want: "certificate"},
	} {
		settings := map[string]string{"schema.registry.rest.url": c.url}
		for key, value := range c.more {
			settings[key] = value
		}
		client, err := newClient(settings)
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.Schema(t.Context(), c.id)
		_, outage := errors.AsType[*Outage](err)
		if (err == nil) != (c.want == "") || outage != c.outage ||
			err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter")) {
			t.Errorf("schema %d at %s: got %v (outage: %t), want %q", c.id, c.url, err, outage, c.want)
		}
	}
}

func TestBadSettingsNameTheKeyAlone(t *testing.T) {
	for _, c := range [][2]string{
		{"schema.registry.rest.url", ""},
		{"schema.registry.rest.url", "me:hunter2@registry"},
		{"schema.registry.rest.url", "http://me:1/hunter2@registry"},
		{"basic.auth.user.info", "hunter2"},
		{"basic.auth.credentials.source", "SASL_INHERIT"},
		{"bearer.auth.credentials.source", "OAUTHBEARER"},
	} {
		_, err := newClient(map[string]string{"schema.registry.rest.url": "http://127.0.0.1", c[0]: c[1]})
		if err == nil || !strings.Contains(err.Error(), c[0]) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s = %q: got %v", c[0], c[1], err)
		}
	}
}

func TestRedirectNeverLeavesTLS(t *testing.T) {
	var requests atomic.Int32
	plain := httptest.NewServer(mock(&requests))
	defer plain.Close()
	secure := httptest.NewTLSServer(http.RedirectHandler(plain.URL+"/schemas/ids/2", http.StatusFound))
	defer secure.Close()
	c, err := newClient(map[string]string{
		"schema.registry.rest.url": secure.URL, "basic.auth.user.info": "me:hunter2",
		"schema.registry.ssl.truststore.certificates": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})),
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = c.Schema(t.Context(), 2)
	if _, outage := errors.AsType[*Outage](err); !outage || requests.Load() > 0 {
		t.Errorf("got %v, after %d requests in plain text", err, requests.Load())
	}
}

func TestFailingRegistryGivesWayToTheNext(t *testing.T) {
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer failing.Close()
	server := httptest.NewServer(mock(new(atomic.Int32)))
	defer server.Close()
	c, err := newClient(map[string]string{"schema.registry.rest.url": failing.URL + "," + server.URL, "basic.auth.user.info": "me:hunter2"})
	if err == nil {
		_, err = c.Schema(t.Context(), 1)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnswerIsBounded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"schema":"\"int\""}`+strings.Repeat(" ", 17<<20))
	}))
	defer server.Close()
	c, err := newClient(map[string]string{"schema.registry.rest.url": server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if _, err = c.Schema(t.Context(), 1); err == nil || !strings.Contains(err.Error(), "more than 16 MiB") {
		t.Errorf("got %v", err)
	}
}
