package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/vector"
)

// tenantsOf returns the tenants that a table's config names. They decide nothing, but a client that was set up for
// one asks for its brokers.
func (a *api) tenantsOf(table string) []string {
	var config struct {
		Tenants struct{ Broker, Server string }
	}
	if text, err := define.MaskedConfig(a.service.Catalog(), table); err == nil {
		_ = json.Unmarshal(text, &config) // what is not a name leaves the default
	}
	return []string{cmp.Or(config.Tenants.Broker, defaultTenant), cmp.Or(config.Tenants.Server, defaultTenant)}
}

func (a *api) tenants() []string {
	names := []string{defaultTenant}
	for _, table := range a.service.TableNames() {
		names = append(names, a.tenantsOf(table)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// tenant returns the tenant in a request's path.
func (a *api) tenant(r *http.Request) (string, error) {
	name := mux.Vars(r)["tenant"]
	if !slices.Contains(a.tenants(), name) {
		return "", refuse(http.StatusNotFound, "Tenant %s does not exist; every table is served by %s", vector.Excerpt(name), defaultTenant)
	}
	return name, nil
}

func (a *api) listTenants(w http.ResponseWriter, _ *http.Request) error {
	names := a.tenants()
	return answer(w, map[string][]string{"SERVER_TENANTS": names, "BROKER_TENANTS": names})
}

func (a *api) getTenant(w http.ResponseWriter, r *http.Request) error {
	name, err := a.tenant(r)
	if err != nil {
		return err
	}
	brokers := a.brokerNames(r) // to a client they are the servers too
	return answer(w, struct {
		Name    string   `json:"tenantName"`
		Servers []string `json:"ServerInstances"`
		Brokers []string `json:"BrokerInstances"`
	}{name, brokers, brokers})
}

func (a *api) listTenantTables(w http.ResponseWriter, r *http.Request) error {
	name, err := a.tenant(r)
	if err != nil {
		return err
	}
	tables := []string{}
	for _, table := range inDatabase(r, a.service.TableNames()) {
		if slices.Contains(a.tenantsOf(table), name) {
			tables = append(tables, catalog.NameWithType(table))
		}
	}
	return answer(w, map[string][]string{"tables": tables})
}
