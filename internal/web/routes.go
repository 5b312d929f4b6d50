package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/web/console"
)

const consolePrefix = "/console/"

// A handler answers a request, or returns the error to answer with.
type handler func(http.ResponseWriter, *http.Request) error

type route struct {
	method, path string
	needs        role
	handle       handler
}

func (a *api) routes() []route {
	const get, post, remove = http.MethodGet, http.MethodPost, http.MethodDelete
	return slices.Concat(a.earlyRoutes(), a.functionRoutes(), []route{
		{post, "/query/sql", reader, a.query(brokerRoute)},
		{get, "/query/sql", reader, a.query(brokerRoute)},
		{post, "/query", reader, a.query(multiStageRoute)},
		{get, "/query", reader, a.query(multiStageRoute)},
		{post, "/sql", reader, a.query(controllerRoute)},
		{get, "/sql", reader, a.query(controllerRoute)},
		// Only an admin sees and cancels the queries of others.
		{get, "/queries", reader, a.listQueries},
		{remove, "/query/{query}", reader, a.cancelQuery},
		{remove, "/query/{broker}/{query}", reader, a.cancelQuery},
		{remove, "/clientQuery/{query}", reader, a.cancelClientQuery},
		{remove, "/clientQuery/{broker}/{query}", reader, a.cancelClientQuery},
		{get, "/openapi.json", reader, a.describeAPI},
	}, a.refreshed(a.catalogRoutes()))
}

// catalogRoutes read or change the catalog.
func (a *api) catalogRoutes() []route {
	const get, post, put, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	return slices.Concat(a.discoveryRoutes(), a.clusterRoutes(), a.inspectionRoutes(), a.storageRoutes(), []route{
		{post, "/ingest/{table}", writer, a.push},
		{post, "/ingestFromFile", writer, a.ingestFromFile},

		{get, "/schemas", reader, a.listSchemas},
		{post, "/schemas", admin, a.addSchema},
		{post, "/schemas/validate", admin, a.validateSchema},
		{get, "/schemas/{schema}", reader, a.getSchema},
		{put, "/schemas/{schema}", admin, a.updateSchema},
		{remove, "/schemas/{schema}", admin, a.deleteSchema},

		{get, "/tables", reader, a.listTables},
		{post, "/tables", admin, a.addTable},
		{post, "/tables/validate", admin, a.validateTable},
		{post, "/tables/preview", admin, a.preview},
		{get, "/tables/{table}", reader, a.getTable},
		{put, "/tables/{table}", admin, a.updateTable},
		{remove, "/tables/{table}", admin, a.deleteTable},
		{get, "/tables/{table}/schema", reader, a.getTableSchema},
		{get, "/tables/{table}/status", reader, a.status},
		{get, "/tables/{table}/rejected", writer, a.rejected}, // raw messages may hold fields that no column does
		{post, "/tables/{table}/forceCommit", admin, a.forceCommit},
		{get, "/tables/forceCommitStatus/{job}", reader, a.forceCommitStatus},
		{post, "/tables/{table}/compact", admin, a.compact},
		{get, "/tables/{table}/indexes", reader, a.listIndexes},
		{get, "/segments/{table}", reader, a.listSegments},
		{post, "/segments/{table}/reload", admin, a.reload},
		{get, "/segments/segmentReloadStatus/{job}", reader, a.reloadStatus},
		{post, "/tables/{table}/pauseConsumption", admin, a.pause},
		{post, "/tables/{table}/resumeConsumption", admin, a.resume},
		{get, "/tables/{table}/pauseStatus", reader, a.pauseStatus},
		{get, "/tables/{table}/consumingSegmentsInfo", reader, a.consumingSegmentsInfo},
		{post, "/tables/{table}/verify", admin, a.verify},
		{post, "/tables/{table}/rebuild", admin, a.startRebuild},
		{get, "/tables/{table}/rebuild", reader, a.rebuildStatus},
		{remove, "/tables/{table}/rebuild", admin, a.cancelRebuild},

		{get, "/views", reader, a.listViews},
		{get, "/views/{view}", reader, a.getView},

		{get, "/tableConfigs", reader, a.listConfigs},
		{post, "/tableConfigs", admin, a.addConfigs},
		{post, "/tableConfigs/validate", admin, a.validateConfigs},
		{get, "/tableConfigs/{schema}", reader, a.getConfigs},
		{put, "/tableConfigs/{schema}", admin, a.updateConfigs},
		{remove, "/tableConfigs/{schema}", admin, a.deleteConfigs},
	})
}

func (a *api) newRouter() *mux.Router {
	// mux would clean a path by a redirect, which turns a POST into a GET.
	router := mux.NewRouter().SkipClean(true)
	routes, otherwise := a.routes(), route{needs: reader, handle: a.noRoute}
	if a.opening {
		routes, otherwise = a.earlyRoutes(), route{needs: anyone, handle: a.readiness}
	} else if a.broker == nil {
		routes, otherwise = a.earlyRoutes(), route{needs: reader, handle: a.misdirected}
	}
	for _, route := range routes {
		router.Handle(route.path, a.guard(route)).Methods(withHead(route.method)...)
	}
	if a.broker != nil {
		// The page itself needs a credential, so that a browser asks for one once, and sends it with every request.
		files := console.Handler()
		pages := a.guard(route{http.MethodGet, "/", reader, func(w http.ResponseWriter, r *http.Request) error {
			files.ServeHTTP(w, r)
			return nil
		}})
		router.Handle("/", pages).Methods(withHead(http.MethodGet)...)
		router.PathPrefix(consolePrefix).Handler(pages).Methods(withHead(http.MethodGet)...)
	}
	router.NotFoundHandler = a.guard(otherwise)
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
