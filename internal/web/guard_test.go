package web

import (
	"encoding/base64"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/access"
	"github.com/gamay-db/gamay/internal/vfs"
)

const keyring = `
user ana admin hunter2
user rea read hunter2
user other read hunter2
token wri write hunter2-hunter2-hunter2`

func login(pair string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
}

var (
	asAdmin, asReader, asOther = login("ana:hunter2"), login("rea:hunter2"), login("other:hunter2")
	asWriter                   = "Authorization: Bearer hunter2-hunter2-hunter2"
)

// A record is a log that a test can read while a server writes it.
type record struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *record) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(line)
}

func (r *record) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

func startGuarded(t *testing.T) (*site, *record) {
	logged := new(record)
	log := slog.New(slog.NewTextHandler(logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return startWith(t, vfs.NewMem(), Limits{}, Options{Credentials: access.Fixed(must(access.ParseKeyring(keyring)))}, log), logged
}

// leastRole is the policy, stated apart from the routes: what is not named here needs read to GET, and else admin.
func leastRole(e endpoint) role {
	under := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(e.path, prefix) })
	}
	switch {
	case under("/health", "/auth/", "/pinot-controller/admin"):
		return anyone
	case under("/query", "/sql", "/clientQuery/"):
		return reader
	case under("/ingest", "/tables/{table}/rejected"):
		return writer
	case under("/debug/", "/kafka/") || e.method != http.MethodGet:
		return admin
	}
	return reader
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	s, _ := startGuarded(t)
	endpoints := append(endpointsOf(s.api().router), endpoint{"GET", "/"}, endpoint{"GET", "/console/console.js"}, endpoint{"GET", "/nothing"})
	for _, e := range endpoints {
		for _, caller := range []struct {
			header string
			role   role
		}{{"Accept: */*", anyone}, {login("ana:wrong"), anyone}, {asReader, reader}, {asWriter, writer}, {asAdmin, admin}} {
			for _, method := range withHead(e.method) {
				// With no table and no body, a request that is let in changes nothing.
				got := s.send(method+" "+pathVariable.ReplaceAllString(e.path, "x"), "", caller.header)
				refusal := 0
				if caller.role < leastRole(e) {
					refusal = map[bool]int{true: 401, false: 403}[caller.role == anyone]
				}
				if (got.status == 401 || got.status == 403 || refusal != 0) && got.status != refusal || got.status == 500 {
					t.Errorf("%s %s as %s: got %d %.200s, but leastRole says that it needs %s", method, e.path, caller.role, got.status, got.body, leastRole(e))
				}
				if strings.HasPrefix(got.header.Get("WWW-Authenticate"), "Basic") != (got.status == 401) || got.header.Get("Content-Security-Policy") == "" {
					t.Errorf("%s %s as %s: got %d with %v", method, e.path, caller.role, got.status, got.header)
				}
			}
		}
	}
}

func TestARefusedRequestCannotHoldItsConnection(t *testing.T) {
	s, _ := startGuarded(t)
	s.api().patience = time.Second
	conn := must(net.Dial("tcp", s.http.Listener.Addr().String()))
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
	must(io.WriteString(conn, "POST /tables HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"))
	if got, err := io.ReadAll(conn); err != nil || !strings.Contains(string(got), "401") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOnlyAnAdminChangesViews(t *testing.T) {
	s, _ := startGuarded(t)
	for _, path := range []string{"/query/sql", "/query", "/sql"} {
		for _, statement := range []string{`{"sql":"CREATE VIEW v AS SELECT 1 AS one"}`, `{"sql":"DROP VIEW v"}`} {
			s.want("POST "+path, statement, 403, `{"code":403,"error":"Changing a view needs the admin role, and \"wri\" has write"`, asWriter)
			s.want("POST "+path, statement, 403, `"numServersQueried":0,"numServersResponded":0`, asReader)
			s.want("POST "+path, statement, 200, `[["View v `, asAdmin)
		}
	}
}

func TestOnlyAnAdminManagesTheQueriesOfOthers(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	s, _ := startGuarded(t)
	defer silent.Close()
	s.want("POST /schemas", ordersSchema, 200, "", asAdmin)
	s.want("POST /tables", (&shop{broker: silent.Addr().String()}).table(`,"stream.kafka.consumer.prop.auto.offset.reset":"smallest"`), 200, "", asAdmin)
	const text = "SELECT id FROM orders"
	for _, manager := range []string{asReader, asAdmin} {
		var asking sync.WaitGroup
		asking.Go(func() {
			s.want("POST /sql", `{"sql":"`+text+`","queryOptions":"waitForSource=true;timeoutMs=60000;clientQueryId=mine"}`, 200, "cancelled on request", asReader)
		})
		_, id := s.awaitQuery(text, manager)
		for _, stranger := range []string{asOther, asWriter} {
			s.want("GET /queries", "", 200, `":{}}`, stranger)
			s.want("DELETE /query/"+id, "", 404, "No query", stranger)
			s.want("DELETE /clientQuery/mine", "", 404, "No query", stranger)
		}
		s.want("GET /metrics", "", 200, "gamay_query_memory_bytes", asOther)
		s.want("DELETE /query/"+id, "", 200, "Cancelled", manager)
		asking.Wait()
	}
}

func TestTheAuthRoutesTellTheTruth(t *testing.T) {
	s, _ := startGuarded(t)
	s.want("GET /auth/info", "", 200, `{"workflow":"BASIC"}`)
	s.want("GET /auth/info", "", 200, `{"workflow":"BASIC","name":"wri","role":"write"}`, asWriter)
	s.want("GET /auth/verify", "", 200, "false")
	s.want("GET /auth/verify/v2", "", 200, "false", login("rea:wrong"))
	s.want("GET /auth/verify", "", 200, "true", asReader)
	s.want("GET /auth/verify?accessType=DELETE", "", 200, "false", asWriter)
	s.want("GET /auth/verify?accessType=create", "", 200, "true", asAdmin)
	s.want("GET /auth/verify?accessType=FLY", "", 400, "expected READ", asAdmin)
	start(t, vfs.NewMem(), Limits{}).want("GET /auth/verify?accessType=DELETE", "", 200, "true")
}

func TestNoRouteAndNoLogShowsASecret(t *testing.T) {
	shop := newShop(t)
	s, logged := startGuarded(t)
	s.want("POST /schemas", ordersSchema, 200, "", asAdmin)
	s.want("POST /tables", shop.table(`,"stream.kafka.consumer.prop.auto.offset.reset":"smallest","security.protocol":"SSL",
		"ssl.key.password":"hunter2","ssl.keystore.location":"missing.jks","ssl.keystore.password":"hunter2"`), 200, "", asAdmin)
	s.want("GET /tables", "", 401, "not valid", login("hunter2:hunter2"))
	var reading sync.WaitGroup // side by side, as several wait a second for Kafka
	for _, e := range endpointsOf(s.api().router) {
		if e.method == http.MethodGet {
			reading.Go(func() {
				if got := s.send("GET "+pathVariable.ReplaceAllString(e.path, "orders"), "", asAdmin); strings.Contains(got.body, "hunter2") {
					t.Errorf("%s: %s", e.path, got.body)
				}
			})
		}
	}
	reading.Wait()
	s.stop()
	for text, want := range map[string]bool{
		"hunter2": false, strings.Fields(asAdmin)[2]: false,
		`level=WARN msg="refused a wrong credential"`: true, "level=INFO msg=request method=POST path=/tables status=200": true, "user=ana": true,
	} {
		if strings.Contains(logged.String(), text) != want {
			t.Errorf("want %s in the log: %v\n%s", text, want, logged)
		}
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	s := startWithOrders(t, Limits{})
	const crossSite, link = "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"
	s.want("DELETE /tables/orders", "", 403, "another site", crossSite)
	s.want("POST /ingest/orders", `{"id":1}`, 403, "another site", "Origin: https://other.example")
	s.want("POST /ingest/orders", `{"id":1}`, 403, "another site", "Sec-Fetch-Site: same-site", link)
	s.want("GET /sql?sql=SELECT+1", "", 403, "another site", crossSite, link)
	s.want("GET /tables", "", 403, "another site", "Origin: null")
	s.want("GET /", "", 403, "another site", crossSite, "Sec-Fetch-Dest: iframe")
	s.want("GET /", "", 200, "<title>", crossSite, link)
	s.want("GET /tables", "", 200, "orders", "Sec-Fetch-Site: none", link)
	s.want("POST /ingest/orders", `{"id":2}`, 200, "", "Origin: "+s.http.URL, "Sec-Fetch-Site: same-origin")

	const rebound = "Host: other.example:9000"
	s.want("POST /ingest/orders", `{"id":3}`, 403, "--allowed-hosts", rebound, "Origin: http://other.example:9000", "Sec-Fetch-Site: same-origin")
	s.want("GET /", "", 403, "--allowed-hosts", rebound)
	s.want("GET /health/readiness", "", 200, "OK", rebound)
	s.wantRows("SELECT id FROM orders", "[[2]]")
}
