package web

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ordersSchema = `{"schemaName":"orders","enableColumnBasedNullHandling":true,"primaryKeyColumns":["id"],
		"dimensionFieldSpecs":[{"name":"id","dataType":"INT"},{"name":"status","dataType":"STRING"}]}`
	ordersTable = `{"tableName":"orders","tableType":"REALTIME","upsertConfig":{"mode":"FULL"}}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// with returns a JSON object with more members.
func with(object, members string) string {
	return strings.TrimSuffix(object, "}") + "," + members + "}"
}

// A site is a whole server behind HTTP.
type site struct {
	*testing.T
	http *httptest.Server
	stop func()
}

func start(t *testing.T, disk vfs.FS, limits Limits) *site {
	return startWith(t, disk, limits, Options{}, slog.New(slog.DiscardHandler))
}

func startWith(t *testing.T, disk vfs.FS, limits Limits, options Options, log *slog.Logger) *site {
	if isClustered(t) {
		return startCluster(t, disk, limits, options, log)
	}
	tables := must(server.Open(disk, "data", ingest.Options{}, log))
	handler := Prepare(options, log)
	handler.Open(tables, broker.New(tables, tables, broker.Settings{}, log), limits, Identity{})
	s := &site{T: t, http: httptest.NewServer(handler)}
	s.stop = func() {
		s.http.Close()
		if err := tables.Close(); err != nil {
			t.Error(err)
		}
	}
	t.Cleanup(s.stop)
	return s
}

func (s *site) api() *api { return s.http.Config.Handler.(*Handler).api.Load() }

func startWithOrders(t *testing.T, limits Limits) *site {
	s := start(t, vfs.NewMem(), limits)
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", ordersTable, 200, "")
	return s
}

type exchange struct {
	status int
	header http.Header
	body   string
}

// send makes a request such as "GET /tables", with headers such as "Name: value".
func (s *site) send(request, body string, headers ...string) exchange {
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequest(method, s.http.URL+path, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded") // what curl -d sends
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	r.Host = r.Header.Get("Host")
	if r.Header.Get("Transfer-Encoding") == "chunked" {
		r.ContentLength = -1
	}
	reply, err := s.http.Client().Do(r)
	if err != nil {
		s.Fatal(err)
	}
	defer reply.Body.Close()
	return exchange{reply.StatusCode, reply.Header, strings.TrimSpace(string(must(io.ReadAll(reply.Body))))}
}

// want checks a status, and that the answer holds a text.
func (s *site) want(request, body string, status int, text string, headers ...string) exchange {
	s.Helper()
	got := s.send(request, body, headers...)
	if got.status != status || !strings.Contains(got.body, text) {
		s.Errorf("%s: got %d %.600s\nwant %d %s", request, got.status, got.body, status, text)
	}
	if got.header.Get("X-Content-Type-Options") != "nosniff" || !strings.HasPrefix(got.header.Get("Content-Security-Policy"), "default-src 'none'") ||
		got.header.Get("Content-Type") == "application/json" && !json.Valid([]byte(got.body)) {
		s.Errorf("%s: got headers %v and body %.600s", request, got.header, got.body)
	}
	return got
}

func (s *site) wantRows(sql, rows string) {
	s.Helper()
	body := must(json.Marshal(map[string]string{"sql": sql, "queryOptions": "waitForSource=true"}))
	s.want("POST /query/sql", string(body), 200, `"rows":`+rows+"}")
}
