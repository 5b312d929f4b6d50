package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/service"
)

func (a *api) clusterRoutes() []route {
	return []route{
		{http.MethodGet, "/cluster", reader, a.describeCluster},
		{http.MethodPost, "/cluster/members/{member}/drain", admin, a.changeMember(drain)},
		{http.MethodDelete, "/cluster/members/{member}/drain", admin, a.changeMember(undrain)},
		{http.MethodDelete, "/cluster/members/{member}", admin, a.changeMember(removeMember)},
	}
}

func (a *api) describeCluster(w http.ResponseWriter, r *http.Request) error {
	if a.cluster == nil {
		return answer(w, service.Layout{Warnings: []string{}, Members: []service.Member{}, Tables: []service.TableLayout{}})
	}
	layout := a.cluster.Describe(r.Context())
	layout.Tables = slices.DeleteFunc(layout.Tables, func(t service.TableLayout) bool { return qualify(r, t.Name) != t.Name })
	return answer(w, layout)
}

// A memberChange returns the id of the member that it has changed, and a sentence that says how.
type memberChange func(r *http.Request, cluster service.Cluster, member string) (id, status string, err error)

func (a *api) changeMember(change memberChange) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if a.cluster == nil {
			return refuse(http.StatusNotFound, "This is a standalone server, which has no members")
		}
		id, status, err := change(r, a.cluster, mux.Vars(r)["member"])
		if err != nil {
			return err
		}
		return answer(w, struct {
			statusReply
			Member string `json:"member"`
		}{statusReply{status}, id})
	}
}

func drain(r *http.Request, cluster service.Cluster, member string) (id, status string, err error) {
	id, err = cluster.Drain(r.Context(), member, true)
	return id, "Draining " + member + ". It can be stopped once GET /cluster shows no replicas on it", err
}

func undrain(r *http.Request, cluster service.Cluster, member string) (id, status string, err error) {
	id, err = cluster.Drain(r.Context(), member, false)
	return id, member + " takes replicas again", err
}

func removeMember(r *http.Request, cluster service.Cluster, member string) (id, status string, err error) {
	force, err := boolParameter(r, "force", false)
	if err == nil {
		id, err = cluster.Remove(r.Context(), member, force)
	}
	return id, "Removed " + member, err
}

// refreshed makes routes see what was changed through other members before their request came.
func (a *api) refreshed(routes []route) []route {
	if a.cluster == nil {
		return routes
	}
	for i, route := range routes {
		routes[i].handle = func(w http.ResponseWriter, r *http.Request) error {
			a.cluster.Refresh(r.Context())
			return route.handle(w, r)
		}
	}
	return routes
}

// ask runs a query. Queries do not wait for etcd, unless they name a table or column that this member may be about to
// hear of.
func (a *api) ask(r *http.Request, request broker.Request) *broker.Response {
	if a.cluster == nil {
		return a.broker.Query(r.Context(), request)
	}
	known := a.cluster.Catalog()
	result := a.broker.Query(r.Context(), request)
	if kind := result.FailureKind(); kind != "unknown_table" && kind != "unknown_column" {
		return result
	}
	if a.cluster.Refresh(r.Context()); a.cluster.Catalog() == known {
		return result
	}
	result.Release()
	return a.broker.Query(r.Context(), request)
}

// misdirected answers for a member that only holds replicas.
func (a *api) misdirected(http.ResponseWriter, *http.Request) error {
	var urls []string
	for _, member := range a.cluster.Members() {
		if member.Live && (member.Is(service.BrokerRole) || member.Is(service.ControllerRole)) && !slices.Contains(urls, member.URL) {
			urls = append(urls, member.URL)
		}
	}
	const refusal = "This member is only a server, and answers /health and /metrics; ask a broker or a controller"
	if len(urls) == 0 {
		return refuse(http.StatusMisdirectedRequest, refusal+", of which none is running")
	}
	return refuse(http.StatusMisdirectedRequest, refusal+": %s", strings.Join(urls, ", "))
}
