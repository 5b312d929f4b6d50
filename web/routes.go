package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/web/console"
)

const consolePrefix = "/console/"

// A handler answers a request, or returns the error to answer with.
type handler func(http.ResponseWriter, *http.Request) error

type route struct {
	method, path string
	handle       handler
}

func (a *api) routes() []route {
	const get, post, put, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	return append(a.discoveryRoutes(), []route{
		{post, "/query/sql", a.query(brokerRoute)},
		{get, "/query/sql", a.query(brokerRoute)},
		{post, "/query", a.query(multiStageRoute)},
		{get, "/query", a.query(multiStageRoute)},
		{post, "/sql", a.query(controllerRoute)},
		{get, "/sql", a.query(controllerRoute)},
		{get, "/queries", a.listQueries},
		{remove, "/query/{query}", a.cancelQuery},
		{remove, "/query/{broker}/{query}", a.cancelQuery},
		{remove, "/clientQuery/{query}", a.cancelClientQuery},
		{remove, "/clientQuery/{broker}/{query}", a.cancelClientQuery},
		{post, "/ingest/{table}", a.push},
		{post, "/ingestFromFile", a.ingestFromFile},

		{get, "/schemas", a.listSchemas},
		{post, "/schemas", a.addSchema},
		{post, "/schemas/validate", a.validateSchema},
		{get, "/schemas/{schema}", a.getSchema},
		{put, "/schemas/{schema}", a.updateSchema},
		{remove, "/schemas/{schema}", a.deleteSchema},

		{get, "/tables", a.listTables},
		{post, "/tables", a.addTable},
		{post, "/tables/validate", a.validateTable},
		{post, "/tables/preview", a.preview},
		{get, "/tables/{table}", a.getTable},
		{put, "/tables/{table}", a.updateTable},
		{remove, "/tables/{table}", a.deleteTable},
		{get, "/tables/{table}/schema", a.getTableSchema},
		{get, "/tables/{table}/status", a.status},
		{get, "/tables/{table}/rejected", a.rejected},
		{post, "/tables/{table}/forceCommit", a.forceCommit},
		{get, "/tables/forceCommitStatus/{job}", a.forceCommitStatus},
		{post, "/tables/{table}/compact", a.compact},
		{get, "/tables/{table}/indexes", a.listIndexes},
		{get, "/segments/{table}", a.listSegments},
		{post, "/segments/{table}/reload", a.reload},
		{get, "/segments/segmentReloadStatus/{job}", a.reloadStatus},
		{post, "/tables/{table}/pauseConsumption", a.pause},
		{post, "/tables/{table}/resumeConsumption", a.resume},
		{get, "/tables/{table}/pauseStatus", a.pauseStatus},
		{get, "/tables/{table}/consumingSegmentsInfo", a.consumingSegmentsInfo},
		{post, "/tables/{table}/rebuild", a.startRebuild},
		{get, "/tables/{table}/rebuild", a.rebuildStatus},
		{remove, "/tables/{table}/rebuild", a.cancelRebuild},

		{get, "/tableConfigs", a.listConfigs},
		{post, "/tableConfigs", a.addConfigs},
		{post, "/tableConfigs/validate", a.validateConfigs},
		{get, "/tableConfigs/{schema}", a.getConfigs},
		{put, "/tableConfigs/{schema}", a.updateConfigs},
		{remove, "/tableConfigs/{schema}", a.deleteConfigs},

		{get, "/health", health},
	}...)
}

func (a *api) newRouter() *mux.Router {
	// mux would clean a path by a redirect, which turns a POST into a GET.
	router := mux.NewRouter().SkipClean(true)
	for _, route := range a.routes() {
		router.Handle(route.path, a.adapt(route.handle)).Methods(withHead(route.method)...)
	}
	pages := console.Handler()
	router.Handle("/", pages).Methods(withHead(http.MethodGet)...)
	router.PathPrefix(consolePrefix).Handler(pages).Methods(withHead(http.MethodGet)...)
	router.NotFoundHandler = a.adapt(a.noRoute)
	router.MethodNotAllowedHandler = router.NotFoundHandler
	return router
}

type endpoint struct{ method, path string }

// fixedRoutes asks the router in advance, since it tries a regular expression for each route in turn.
func (a *api) fixedRoutes() map[endpoint]http.Handler {
	fixed := map[endpoint]http.Handler{}
	for _, route := range a.routes() {
		probe, match := http.Request{Method: route.method, URL: &url.URL{Path: route.path}}, mux.RouteMatch{}
		if !strings.Contains(route.path, "{") && a.router.Match(&probe, &match) && len(match.Vars) == 0 {
			fixed[endpoint{route.method, route.path}] = match.Handler
		}
	}
	return fixed
}

func withHead(method string) []string {
	if method == http.MethodGet {
		return []string{method, http.MethodHead}
	}
	return []string{method}
}

func (a *api) adapt(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			a.writeError(w, r, err)
		}
	})
}

// normalize returns a copy of r without doubled and trailing slashes. It keeps the semicolons that separate query
// options: net/url silently drops a parameter that holds one.
func normalize(r *http.Request) *http.Request {
	if path := r.URL.Path; r.URL.RawQuery+r.URL.RawPath == "" && strings.HasPrefix(path, "/") && !strings.HasSuffix(path, "/") &&
		!strings.Contains(path, "//") && path+"/" != consolePrefix {
		return new(*r)
	}
	url := *r.URL
	url.Path = "/" + strings.Join(strings.FieldsFunc(url.Path, func(r rune) bool { return r == '/' }), "/")
	if url.Path+"/" == consolePrefix {
		url.Path = consolePrefix
	}
	url.RawPath, url.RawQuery = "", strings.ReplaceAll(url.RawQuery, ";", "%3B")
	normal := *r
	normal.URL = &url
	return &normal
}

func (a *api) noRoute(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		probe, match := http.Request{Method: method, URL: r.URL}, mux.RouteMatch{}
		if a.router.Match(&probe, &match) && match.MatchErr == nil {
			allowed = append(allowed, method)
		}
	}
	shown := vector.Excerpt(r.URL.Path)
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return refuse(http.StatusMethodNotAllowed, "%s takes %s, not %s", shown, strings.Join(allowed, " or "), r.Method)
	}
	if hint := suggest.Hint(r.URL.Path, a.pathsLike(r.URL.Path)); hint != "" {
		return refuse(http.StatusNotFound, "There is no route %s; %s", shown, hint)
	}
	return refuse(http.StatusNotFound, "There is no route %s", shown)
}

// pathsLike returns the routes' paths with their variables taken from the same places in a request's path.
func (a *api) pathsLike(requested string) (paths []string) {
	given := strings.Split(requested, "/")
	for _, route := range a.routes() {
		parts := strings.Split(route.path, "/")
		for i, part := range parts {
			if i < len(given) && strings.HasPrefix(part, "{") {
				parts[i] = given[i]
			}
		}
		paths = append(paths, strings.Join(parts, "/"))
	}
	return slices.Compact(paths)
}

// health needs no test: there is a handler only once the tables are open.
func health(w http.ResponseWriter, _ *http.Request) error {
	return answerText(w, "OK")
}
