package web

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vfs"
)

// begin sends the start of a request.
func (s *site) begin(path string, length int, start string) net.Conn {
	conn := must(net.Dial("tcp", s.http.Listener.Addr().String()))
	s.Cleanup(func() { conn.Close() })
	must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, length, start))
	return conn
}

// trickle sends a byte now and then, and returns the answer.
func trickle(conn net.Conn) string {
	answer := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(conn) // the server may reset the connection after its answer
		answer <- text
	}()
	for {
		select {
		case text := <-answer:
			return string(text)
		case <-time.After(10 * time.Millisecond):
			_, _ = io.WriteString(conn, " ")
		}
	}
}

func (s *site) handler() *Handler { return s.http.Config.Handler.(*Handler) }

func await(condition func() bool) {
	for !condition() {
		time.Sleep(time.Millisecond)
	}
}

func TestASlowPushGivesWayOnlyToAnother(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.handler().shared.grace = 20 * time.Millisecond
	s.begin("/ingest/orders", 1<<20, `{"id":`) // which is too slow to get the turn at all
	alone := s.begin("/ingest/orders", shortBody+1+8, strings.Repeat(" ", shortBody+1))
	time.Sleep(5 * s.handler().shared.grace)
	must(io.WriteString(alone, `{"id":1}`))
	if status := make([]byte, 12); must(io.ReadFull(alone, status)) == 0 || string(status) != "HTTP/1.1 200" {
		t.Errorf("a slow push that held up nobody got %s", status)
	}
	await(func() bool { return s.api().pushes.count("orders") == 0 })

	slow, answer := s.begin("/ingest/orders", 1<<20, strings.Repeat(" ", shortBody+1)), make(chan string)
	go func() { answer <- trickle(slow) }()
	for done := false; !done; {
		select {
		case got := <-answer:
			if done = true; !strings.Contains(got, `"code":408,"error":"The request body arrived too slowly`) {
				t.Errorf("got %s", got)
			}
		default:
			s.want("POST /ingest/orders", `{"id":2}`, 200, `"accepted":1`)
		}
	}
}

func TestLongBodiesTakeTurns(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.handler().shared.grace, s.handler().shared.bodies = 20*time.Millisecond, machine.NewBudget(1<<20, 0)
	long := `{"sql":"SELECT 1` + strings.Repeat(" ", 2*shortBody) + `"}`
	slow, answer := s.begin("/query/sql", 1<<20, long), make(chan string, 1)
	go func() { answer <- trickle(slow) }()
	for len(answer) == 0 {
		s.want("POST /query/sql", long, 200, `"rows":[[1]]`)
	}
	if got := <-answer; !strings.Contains(got, "too slowly") {
		t.Errorf("got %s", got)
	}

	s.handler().shared.patience = 300 * time.Millisecond
	defer must(s.handler().shared.bodies.Take(t.Context(), 1<<20)).End()
	s.want("POST /query/sql", long, 200, `"errorCode":211`)
	s.want("POST /schemas", long, 503, "send it again later")
	s.wantRows("SELECT 1", "[[1]]")
}

func TestAnUnreadAnswerGivesWayToAQueryThatNeedsItsMemory(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	tables := must(server.Open(vfs.NewMem(), "data", ingest.Options{}, log))
	defer tables.Close()
	queries := broker.New(tables, tables, broker.Settings{Memory: 32 << 20, Timeout: time.Hour}, log)
	handler := Prepare(Options{}, log)
	handler.Open(tables, queries, Limits{}, Identity{})
	s := &site{T: t, http: httptest.NewServer(handler)}
	defer s.http.Close()
	s.handler().shared.grace, s.handler().shared.patience = 20*time.Millisecond, time.Hour
	const rows = `SELECT repeat('x', 1000) AS x FROM UNNEST(generateLongArray(1, 20000, 1)) AS u(n)`
	body := `{"sql":"` + rows + `"}`
	unread := s.begin("/query/sql", len(body), body)
	must(unread.Read(make([]byte, 1)))
	s.want("POST /query/sql", `{"sql":"EXPLAIN ANALYZE `+rows+`"}`, 200, `"exceptions":[]`)
	if text, _ := io.ReadAll(unread); strings.HasSuffix(string(text), "0\r\n\r\n") {
		t.Error("the answer that was cut looks whole")
	}
}

// Many clients send a whole body before they read, and give up at a write that fails.
func TestARefusalReachesAClientThatIsStillSending(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.handler().shared.tolerance = tolerance{patience: 2 * time.Minute, grace: time.Minute}
	body := "[}" + strings.Repeat(" ", 16<<20) // more than the sockets hold
	for path, want := range map[string]string{"/ingest/orders": "400", "/ingest/missing": "404", "/schemas": "413"} {
		status := make([]byte, 12)
		if _, err := io.ReadFull(s.begin(path, len(body), body), status); err != nil || string(status) != "HTTP/1.1 "+want {
			t.Errorf("%s: got %q, %v", path, status, err)
		}
	}
}
