package web

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/vector"
)

const defaultTenant = "DefaultTenant"

// discoveryRoutes are those by which Pinot's clients find a broker.
func (a *api) discoveryRoutes() []route {
	const get = http.MethodGet
	return slices.Concat(
		brokerLists(a, "/v2/brokers", func(broker instance) instance { return broker }),
		brokerLists(a, "/brokers", func(broker instance) string { return broker.InstanceName }),
		[]route{
			{get, "/tables/livebrokers", reader, a.liveBrokers},
			{get, "/tenants", reader, a.listTenants},
			{get, "/tenants/{tenant}", reader, a.getTenant},
			{get, "/tenants/{tenant}/tables", reader, a.listTenantTables},
			{get, "/instances", reader, a.listInstances},
			{get, "/instances/{broker}", reader, a.getInstance},
			{get, "/databases", reader, a.listDatabases},
			{get, "/version", reader, always(map[string]string{"gamay": a.identity.Version})},
			{get, "/cluster/info", reader, always(map[string]string{"clusterName": "Gamay"})},
			{get, "/cluster/configs", reader, always(struct{}{})},
			{get, "/start-time", reader, plainText(func() string { return a.started.UTC().Format(time.RFC3339) })},
			{get, "/uptime", reader, plainText(func() string { return strconv.Itoa(int(time.Since(a.started).Seconds())) })},
		})
}

func always[T any](value T) handler {
	return func(w http.ResponseWriter, _ *http.Request) error { return answer(w, value) }
}

func plainText(text func() string) handler {
	return func(w http.ResponseWriter, _ *http.Request) error { return answerText(w, text()) }
}

// brokerLists returns the routes under one prefix. Pinot's two sets differ only in how they show a broker.
func brokerLists[B instance | string](a *api, prefix string, show func(instance) B) []route {
	brokers := func(r *http.Request) []B {
		if strings.EqualFold(r.URL.Query().Get("state"), "OFFLINE") {
			return []B{}
		}
		var shown []B
		for _, broker := range a.brokersFor(r) {
			shown = append(shown, show(broker))
		}
		return shown
	}
	byTable := func(r *http.Request) map[string][]B { return servedBy(inDatabase(r, a.queryableNames()), brokers(r)) }
	byTenant := func(r *http.Request) map[string][]B { return servedBy(a.tenants(), brokers(r)) }
	return []route{
		{http.MethodGet, prefix, reader, func(w http.ResponseWriter, r *http.Request) error {
			return answer(w, map[string]map[string][]B{"tenants": byTenant(r), "tables": byTable(r)})
		}},
		{http.MethodGet, prefix + "/tables", reader, func(w http.ResponseWriter, r *http.Request) error { return answer(w, byTable(r)) }},
		{http.MethodGet, prefix + "/tenants", reader, func(w http.ResponseWriter, r *http.Request) error { return answer(w, byTenant(r)) }},
		{http.MethodGet, prefix + "/tables/{table}", reader, func(w http.ResponseWriter, r *http.Request) error {
			if _, err := a.tables(r); err != nil && !a.isView(pathName(r, "table")) {
				return err
			}
			return answer(w, brokers(r))
		}},
		{http.MethodGet, prefix + "/tenants/{tenant}", reader, func(w http.ResponseWriter, r *http.Request) error {
			if _, err := a.tenant(r); err != nil {
				return err
			}
			return answer(w, brokers(r))
		}},
	}
}

func servedBy[B instance | string](names []string, brokers []B) map[string][]B {
	served := make(map[string][]B, len(names))
	for _, name := range names {
		served[name] = brokers
	}
	return served
}

func (a *api) liveBrokers(w http.ResponseWriter, r *http.Request) error {
	var wanted, names []string
	for _, name := range r.URL.Query()["tables"] {
		wanted = append(wanted, qualify(r, name))
	}
	for _, table := range inDatabase(r, a.service.TableNames()) {
		if name := catalog.NameWithType(table); wanted == nil || slices.Contains(wanted, name) || slices.Contains(wanted, catalog.SchemaName(table)) {
			names = append(names, name)
		}
	}
	return answer(w, servedBy(names, a.brokersFor(r)))
}

func (a *api) listInstances(w http.ResponseWriter, r *http.Request) error {
	return answer(w, map[string][]string{"instances": a.brokerNames(r)})
}

// checkBroker refuses a path that names a broker other than this one.
func (a *api) checkBroker(r *http.Request) error {
	switch name, own := mux.Vars(r)["broker"], a.brokerFor(r).InstanceName; {
	case name == "" || name == own:
		return nil
	case slices.Contains(a.brokerNames(r), name):
		return refuse(http.StatusMisdirectedRequest, "Each broker knows only its own queries; this is %s, so send that to %s", own, name)
	default:
		return refuse(http.StatusNotFound, "Instance %s does not exist; this is %s", vector.Excerpt(name), own)
	}
}

type instanceReply struct {
	InstanceName       string          `json:"instanceName"`
	HostName           string          `json:"hostName"`
	Enabled            bool            `json:"enabled"`
	Port               uint16          `json:"port"`
	Tags               []string        `json:"tags"`
	Pools              json.RawMessage `json:"pools"`
	GRPCPort           int             `json:"grpcPort"`
	AdminPort          int             `json:"adminPort"`
	QueryServicePort   int             `json:"queryServicePort"`
	QueryMailboxPort   int             `json:"queryMailboxPort"`
	SystemResourceInfo json.RawMessage `json:"systemResourceInfo"`
}

func (a *api) getInstance(w http.ResponseWriter, r *http.Request) error {
	broker, others := a.brokerFor(r), a.brokersFor(r)
	if at := slices.IndexFunc(others, func(other instance) bool { return other.InstanceName == mux.Vars(r)["broker"] }); at >= 0 {
		broker = others[at]
	} else if err := a.checkBroker(r); err != nil {
		return err
	}
	reply := instanceReply{
		InstanceName: broker.InstanceName, HostName: broker.Host, Enabled: true, Port: broker.Port,
		GRPCPort: -1, AdminPort: -1, QueryServicePort: -1, QueryMailboxPort: -1,
	}
	for _, tenant := range a.tenants() {
		reply.Tags = append(reply.Tags, tenant+"_BROKER")
	}
	return answer(w, reply)
}
