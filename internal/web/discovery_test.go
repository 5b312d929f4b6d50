package web

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestDiscovery(t *testing.T) {
	s := startWithOrders(t, Limits{})
	s.want("PUT /tables/orders", with(ordersTable, `"tenants":{"broker":"shop"}`), 200, "")
	port := s.http.URL[strings.LastIndexByte(s.http.URL, ':')+1:]
	name := `"Broker_127.0.0.1_` + port + `"`
	expand := strings.NewReplacer("<name>", name, "<B>", `{"instanceName":`+name+`,"host":"127.0.0.1","port":`+port+`,"grpcPort":-1}`)
	for path, want := range map[string]string{
		"/tables/livebrokers":                            `{"orders_REALTIME":[<B>]}`,
		"/tables/livebrokers?tables=orders":              `{"orders_REALTIME":[<B>]}`,
		"/tables/livebrokers?tables=other":               `{}`,
		"/v2/brokers/tables?state=ONLINE":                `{"orders":[<B>]}`,
		"/v2/brokers/tables?state=OFFLINE":               `{"orders":[]}`,
		"/v2/brokers/tables/orders_REALTIME":             `[<B>]`,
		"/v2/brokers/tenants/DefaultTenant?state=ONLINE": `[<B>]`,
		"/v2/brokers/tenants/shop":                       `[<B>]`,
		"/v2/brokers/tenants":                            `{"DefaultTenant":[<B>],"shop":[<B>]}`,
		"/v2/brokers":                                    `{"tables":{"orders":[<B>]},"tenants":{"DefaultTenant":[<B>],"shop":[<B>]}}`,
		"/brokers/tables":                                `{"orders":[<name>]}`,
		"/brokers/tenants/DefaultTenant":                 `[<name>]`,
		"/tenants":                                       `{"BROKER_TENANTS":["DefaultTenant","shop"],"SERVER_TENANTS":["DefaultTenant","shop"]}`,
		"/tenants/shop":                                  `{"tenantName":"shop","ServerInstances":[<name>],"BrokerInstances":[<name>]}`,
		"/tenants/shop/tables":                           `{"tables":["orders_REALTIME"]}`,
		"/instances":                                     `{"instances":[<name>]}`,
		"/databases":                                     `["default"]`,
		"/auth/info":                                     `{"workflow":"NONE"}`,
		"/pinot-controller/admin":                        `GOOD`,
	} {
		if got := s.send("GET "+path, ""); got.status != 200 || got.body != expand.Replace(want) {
			t.Errorf("%s: got %d %s, want %s", path, got.status, got.body, expand.Replace(want))
		}
	}
	s.want("GET /instances/"+strings.Trim(name, `"`), "", 200, `"hostName":"127.0.0.1","enabled":true,"port":`+port)
	s.want("POST /query/sql", `{"sql":"SELECT 1"}`, 200, `"brokerId":`+name)
	for _, path := range []string{"/v2/brokers/tables/other", "/brokers/tenants/other", "/tenants/other", "/instances/other"} {
		s.want("GET "+path, "", 404, "does not exist")
	}
}

func TestTheBrokerIsGivenWhereItCanBeReached(t *testing.T) {
	const local = "10.0.0.5:9000" // no connection is made
	second := netip.MustParseAddrPort
	for _, c := range []struct {
		identity    Identity
		asked, want string
	}{
		{Identity{}, "gamay:9000", "Broker_gamay_9000"},
		{Identity{}, "[::1]:9000", "Broker_::1_9000"},
		{Identity{Broker: second("[::]:8099")}, "gamay:9000", "Broker_gamay_8099"},
		{Identity{Broker: second("10.0.0.5:8099")}, "gamay:9000", "Broker_gamay_8099"},
		{Identity{Broker: second("127.0.0.1:8099")}, "gamay:9000", "Broker_gamay_9000"},
		{Identity{Broker: second("0.0.0.0:8099")}, "mapped:19000", "Broker_mapped_19000"},
		{Identity{Broker: second("0.0.0.0:8099")}, "proxy", "Broker_proxy_80"},
		{Identity{Broker: second("0.0.0.0:8099"), Host: "public"}, "mapped:19000", "Broker_public_8099"},
		{Identity{Broker: second("0.0.0.0:8099"), Host: "public", Port: 443}, "gamay:9000", "Broker_public_443"},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, net.TCPAddrFromAddrPort(second(local)))
		r := httptest.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.asked+"/", nil)
		if got := (&api{identity: c.identity}).brokerFor(r).InstanceName; got != c.want {
			t.Errorf("%+v asked as %s: got %s, want %s", c.identity, c.asked, got, c.want)
		}
	}
}

func TestTheDatabaseHeader(t *testing.T) {
	const eu = "database: eu"
	s := startWithOrders(t, Limits{})
	s.want("POST /schemas", ordersSchema, 200, "eu.orders successfully added", eu)
	s.want("POST /tables", ordersTable, 200, "eu.orders_REALTIME successfully added", eu)
	s.want("POST /ingest/orders", `{"id":1}`, 200, "", eu)
	s.want("GET /tables", "", 200, `["eu.orders"]`, eu)
	s.want("GET /tables", "", 200, `["eu.orders","orders"]`)
	s.want("GET /databases", "", 200, `["default","eu"]`)
	s.want("GET /tables/orders/schema", "", 200, `"schemaName":"eu.orders"`, eu)
	s.want("GET /tables/orders/schema", "", 404, "us.orders", "database: us")
	s.want("GET /tables", "", 400, "dot", "database: a.b")

	const count = `{"sql":"SELECT count(*) FROM orders"}`
	s.want("POST /query/sql", count, 200, `"rows":[[1]]`, eu)
	s.want("POST /query/sql", count, 200, `"rows":[[0]]`, "database: default")
	s.want("POST /query/sql", count, 200, `there is no table \"orders\" in the database \"us\"`, "database: us")
	s.want("POST /query/sql", with(count, `"queryOptions":"database=eu"`), 200, `"rows":[[1]]`)
	s.want("POST /query/sql", with(count, `"queryOptions":"database=us"`), 200, "but the query option says", eu)
	s.want("POST /query/sql", `{"sql":"SELECT count(*) FROM eu.orders"}`, 200, `"rows":[[1]]`, eu)
	s.want("POST /query/sql", `{"sql":"SELECT count(*) FROM eu.orders"}`, 200, `"rows":[[1]]`)
	s.want("POST /query/sql", `{"sql":"SELECT count(*) FROM eu.orders"}`, 200, "there is no table", "database: us")

	s.want("DELETE /tables/orders", "", 200, "[eu.orders_REALTIME] deleted", eu)
	s.want("GET /tables", "", 200, `["orders"]`)
}
