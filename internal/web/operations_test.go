package web

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/metrics"
	"github.com/gamay-db/gamay/internal/vfs"
)

var quiet = slog.New(slog.DiscardHandler)

func TestProbesFromOpeningToStopping(t *testing.T) {
	handler := Prepare(Options{}, quiet)
	s := &site{T: t, http: httptest.NewServer(handler)}
	defer s.http.Close()
	wantProbes := func(readiness int, text, gauge string) {
		t.Helper()
		s.want("GET /health/liveness", "", 200, "OK")
		s.want("GET /health?checkType=liveness", "", 200, "OK")
		s.want("GET /health/readiness", "", readiness, text)
		s.want("GET /health", "", readiness, text)
		s.want("GET /metrics", "", 200, "\ngamay_ready "+gauge)
	}
	wantProbes(503, "opening its tables", "0")
	for _, request := range []string{"GET /", "POST /sql", "GET /tables/orders", "DELETE /health"} {
		if got := s.want(request, "", 503, "opening its tables"); got.header.Get("Retry-After") == "" {
			t.Errorf("%s: no Retry-After", request)
		}
	}
	open := start(t, vfs.NewMem(), Limits{}).api()
	handler.Open(open.service, open.broker, Limits{}, Identity{})
	wantProbes(200, "OK", "1")
	handler.Drain()
	wantProbes(503, "stopping", "0")
	s.wantRows("SELECT 1", "[[1]]")
}

func (s *site) wantMetrics(lines ...string) string {
	s.Helper()
	text := s.want("GET /metrics", "", 200, "").body + "\n"
	for _, line := range lines {
		if !strings.Contains(text, "\ngamay_"+line+"\n") {
			name, _, _ := strings.Cut(strings.Fields(line)[0], "{")
			s.Errorf("want %s, got %q", line, regexp.MustCompile(`(?m)^gamay_`+name+`.*`).FindAllString(text, -1))
		}
	}
	return text
}

func TestMetrics(t *testing.T) {
	figures, dir := metrics.New("v1"), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "file"), make([]byte, 123), 0o600); err != nil {
		t.Fatal(err)
	}
	figures.WatchDisk(dir)
	figures.WatchFile("tls", func() bool { return true })
	figures.WatchCertificate("tls", func() time.Time { return time.Unix(77, 0) })
	shop := newShop(t)
	s := startWith(t, vfs.NewMem(), Limits{}, Options{Metrics: figures}, quiet)
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", shop.table(""), 200, "")
	shop.write(1, "c", "NEW")
	shop.write(1, "u", "PAID")
	shop.write(2, "c", "NEW")
	s.want("POST /ingest/orders", `[{"id":3},{"id":"many"}]`, 200, `"rejected":1`)
	s.wantRows("SELECT count(*) FROM orders", "[[3]]")
	s.wantSQL("SELEC", "150")
	s.want("GET /tables/other", "", 404, "")
	s.want("BREW /coffee", "", 404, "")
	text := s.wantMetrics(
		`table_state{state="healthy",table="orders"} 1`, `table_rows{table="orders"} 3`, `table_dead_rows{table="orders"} 1`,
		`table_segments{kind="consuming",table="orders"} 1`, `key_index_keys{table="orders"} 3`,
		`ingest_messages_total{source="kafka",table="orders"} 3`, `ingest_messages_total{source="push",table="orders"} 2`,
		`ingest_rejected_total{table="orders"} 1`, `ingest_lag_offsets{table="orders"} 0`, `ingest_staleness_seconds{table="orders"} 0`,
		`query_duration_seconds_count 2`, `query_errors_total{kind="syntax"} 1`, `query_errors_total{kind="timeout"} 0`,
		`queries_running 0`, `query_memory_bytes 0`, `disk_used_bytes 123`, `file_reload_failed{file="tls"} 1`, `tls_expiry_timestamp_seconds{file="tls"} 77`,
		`http_requests_total{code="200",method="POST",route="/query/sql"} 2`,
		`http_requests_total{code="404",method="GET",route="/tables/{table}"} 1`, `http_requests_total{code="404",method="",route=""} 1`,
	)

	s.wantSQL("CREATE MATERIALIZED VIEW ids AS SELECT id FROM orders", "created")
	s.wantRows("SELECT count(*) FROM ids", "[[3]]")
	text += s.wantMetrics(`view_rows{view="ids"} 3`, `view_state{state="ready",view="ids"} 1`, `view_builds_total{view="ids"} 1`)
	mirror := startWith(t, vfs.NewMem(), Limits{}, Options{}, quiet)
	mirror.want("POST /schemas", ordersSchema, 200, "")
	fromSlot := with(ordersTable, `"ingestionConfig":{"postgresConfig":{"url":"postgres://ana@`+shop.broker+`/shop","mirror":"shop","table":"orders"}}`)
	mirror.want("POST /tables", fromSlot, 200, "")
	text += mirror.wantMetrics(`postgres_snapshot_pending{table="orders"} 1`)
	wantDocumented(t, text, false)
	if !strings.Contains(text, "\ngo_goroutines ") {
		t.Error("the runtime's metrics lack the names that stock dashboards look for")
	}

	s.want("POST /tables/orders/pauseConsumption", "", 200, "")
	shop.write(4, "c", "NEW")
	s.wantMetrics(`table_state{state="paused",table="orders"} 1`, `table_state{state="healthy",table="orders"} 0`, `ingest_lag_offsets{table="orders"} 1`)
	s.want("DELETE /tables/orders", "", 200, "")
	if text := s.wantMetrics(); strings.Contains(text, `table="`) {
		t.Errorf("a deleted table has series:\n%s", text)
	}
}

// wantDocumented holds the manual to a scrape, which has either all metrics of a cluster or all the others.
func wantDocumented(t *testing.T, text string, ofCluster bool) {
	manual := string(must(os.ReadFile("../../docs/operations.md")))
	for _, found := range regexp.MustCompile(`# TYPE (\w+)`).FindAllStringSubmatch(text, -1) {
		if name := found[1]; !regexp.MustCompile(`^(go|process)_`).MatchString(name) && !strings.Contains(manual, "| `"+name+"`") {
			t.Errorf("docs/operations.md lacks %s", name)
		}
	}
	for _, name := range regexp.MustCompile(`\bgamay_\w+[a-z]\b`).FindAllString(manual, -1) {
		if regexp.MustCompile(`^gamay_(cluster|peer)_`).MatchString(name) == ofCluster && !strings.Contains(text, "\n"+name) {
			t.Errorf("docs/operations.md names %s, which does not exist", name)
		}
	}
}

func TestMetricsOfTablesInTrouble(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	s := start(t, disk, Limits{})
	s.want("POST /schemas", ordersSchema, 200, "")
	s.want("POST /tables", strings.Replace(shop.table(""), "shop.orders", "misspelt", 1), 200, "")
	s.wantMetrics(`table_state{state="stalled",table="orders"} 1`)
	s.stop()
	if err := disk.RemoveAll("data/tables/" + must(disk.List("data/tables"))[0]); err != nil {
		t.Fatal(err)
	}
	if text := start(t, disk, Limits{}).wantMetrics(`table_state{state="failed",table="orders"} 1`); strings.Contains(text, "gamay_table_rows") {
		t.Error("a table that cannot be read has a number of rows")
	}
}

func TestProfiles(t *testing.T) {
	start(t, vfs.NewMem(), Limits{}).want("GET /debug/pprof/heap", "", 404, "--pprof")
	s := startWith(t, vfs.NewMem(), Limits{}, Options{Profiling: true}, quiet)
	s.want("GET /debug/pprof/", "", 200, `"heap","mutex","profile"`)
	s.want("GET /debug/pprof/goroutine?debug=1", "", 200, "TestProfiles")
	s.want("GET /debug/pprof/cmdline", "", 404, "no profile")
}

// serveOnly serves one route, which is given little patience.
func serveOnly(t *testing.T, patience time.Duration, handle handler) *http.Response {
	h := Prepare(Options{}, quiet)
	a := h.api.Load()
	h.shared.patience, a.fixed[endpoint{"GET", "/only"}] = patience, a.guard(route{"GET", "/only", admin, handle})
	site := httptest.NewServer(h)
	t.Cleanup(site.Close)
	return must(site.Client().Get(site.URL + "/only"))
}

func TestAnAnswerThatPausesIsNotCut(t *testing.T) {
	const patience = 300 * time.Millisecond
	reply := serveOnly(t, patience, func(w http.ResponseWriter, _ *http.Request) error {
		_, _ = io.WriteString(w, "first")
		time.Sleep(patience + patience/3)
		if err := http.NewResponseController(w).Flush(); err != nil {
			return err
		}
		_, err := w.Write(make([]byte, 3*mostPerDeadline+1))
		return err
	})
	defer reply.Body.Close()
	if got, err := io.ReadAll(reply.Body); err != nil || len(got) != len("first")+3*mostPerDeadline+1 {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}

func TestAnAnswerThatFailsHalfwayIsCut(t *testing.T) {
	reply := serveOnly(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) error {
		_, _ = w.Write(make([]byte, 1<<16))
		return errors.New("the disk failed")
	})
	defer reply.Body.Close()
	if _, err := io.ReadAll(reply.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
