package web

import (
	"net/http"
	"net/http/pprof"
	runtimepprof "runtime/pprof"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/vector"
)

// earlyRoutes need no table, and are served while the tables are opening.
func (a *api) earlyRoutes() []route {
	const get = http.MethodGet
	return []route{
		{get, "/health", anyone, a.health},
		{get, "/health/liveness", anyone, liveness},
		{get, "/health/readiness", anyone, a.readiness},
		{get, "/pinot-controller/admin", anyone, plainText(func() string { return "GOOD" })},
		{get, "/auth/info", anyone, a.authInfo},
		{get, "/auth/verify", anyone, a.authVerify},
		{get, "/auth/verify/v2", anyone, a.authVerify},
		{get, "/metrics", reader, a.scrape},
		{get, "/debug/pprof", admin, a.profile},
		{get, "/debug/pprof/{profile}", admin, a.profile},
	}
}

func (a *api) health(w http.ResponseWriter, r *http.Request) error {
	if r.URL.RawQuery != "" && strings.EqualFold(r.URL.Query().Get("checkType"), "liveness") {
		return liveness(w, r)
	}
	return a.readiness(w, r)
}

func liveness(w http.ResponseWriter, _ *http.Request) error { return answerText(w, "OK") }

// readiness does not ask the tables: to take a server away for one that is unhealthy would take the others too.
func (a *api) readiness(w http.ResponseWriter, _ *http.Request) error {
	switch {
	case a.stopping.Load():
		return refuse(http.StatusServiceUnavailable, "The server is stopping")
	case a.opening:
		w.Header().Set("Retry-After", "1")
		return refuse(http.StatusServiceUnavailable, "The server is %s", *a.activity.Load())
	}
	return answerText(w, "OK")
}

func (a *api) scrape(w http.ResponseWriter, r *http.Request) error {
	a.Metrics.ServeHTTP(w, r)
	return nil
}

// profile serves what net/http/pprof does, except the command line.
func (a *api) profile(w http.ResponseWriter, r *http.Request) error {
	if !a.Profiling {
		return refuse(http.StatusNotFound, "Profiles are served only with --pprof")
	}
	names := []string{"profile", "trace"}
	for _, profile := range runtimepprof.Profiles() {
		names = append(names, profile.Name())
	}
	slices.Sort(names)
	switch name := mux.Vars(r)["profile"]; {
	case name == "":
		return answer(w, names)
	case name == "profile":
		pprof.Profile(w, r)
	case name == "trace":
		pprof.Trace(w, r)
	case slices.Contains(names, name):
		pprof.Handler(name).ServeHTTP(w, r)
	default:
		return refuse(http.StatusNotFound, "There is no profile %s; there are %s", vector.Excerpt(name), strings.Join(names, ", "))
	}
	return nil
}
