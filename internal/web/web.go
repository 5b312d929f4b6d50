package web

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/access"
	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/metrics"
	"github.com/gamay-db/gamay/internal/service"
)

// Options say who may use a handler, and how it is watched. Every field may be left out.
type Options struct {
	Credentials *access.Watched[access.Keyring] // without them, every caller is an admin
	Hosts       access.Hosts
	Metrics     *metrics.Metrics
	Profiling   bool
}

// A Handler serves every route once it is open. Until then it serves the probes, the metrics and the profiles, and
// answers 503 to the rest.
type Handler struct {
	shared shared // not embedded, which would export the options' fields
	api    atomic.Pointer[api]
}

// shared is what lasts from before the tables are open.
type shared struct {
	Options
	log         *slog.Logger
	origins     http.CrossOriginProtection
	unrouted    *metrics.Route
	stopping    atomic.Bool
	activity    atomic.Pointer[string] // what keeps it from being open
	lastRefusal atomic.Int64           // the second in which a wrong credential was last logged
	tolerance
	bodies *machine.Budget // for those that are read whole
}

type api struct {
	*shared
	opening  bool            // there is no service or broker yet
	cluster  service.Cluster // the service, if it is one
	service  service.Service
	broker   *broker.Broker // nil on a member that is only a server
	limits   Limits
	identity Identity
	started  time.Time
	router   *mux.Router
	fixed    map[endpoint]http.Handler // the router's choices for paths without variables
	commits  commitJobs
	pushes   pushCounts
}

// Prepare returns a handler that is not open yet.
func Prepare(options Options, log *slog.Logger) *Handler {
	if options.Metrics == nil {
		options.Metrics = metrics.New("")
	}
	h := &Handler{shared: shared{Options: options, log: log, unrouted: options.Metrics.Route("", "")}}
	h.shared.tolerance = tolerance{patience: 30 * time.Second, grace: 3 * time.Second}
	h.shared.bodies = machine.NewBudget(machine.Bodies.Bytes(), 0)
	h.Announce("opening its tables")
	h.use(&api{opening: true})
	options.Metrics.WatchReadiness(func() bool { return !h.api.Load().opening && !h.shared.stopping.Load() })
	return h
}

// Announce says what the server is doing until it is open, in words that follow "The server is".
func (h *Handler) Announce(activity string) { h.shared.activity.Store(&activity) }

// OpenAsServer is Open for a member of a cluster that takes no queries. It goes on serving only what it did before.
func (h *Handler) OpenAsServer(cluster service.Cluster) {
	h.shared.Metrics.WatchMember(cluster)
	h.watchViews(cluster)
	h.use(&api{cluster: cluster})
}

// Open makes the handler ready. It is called once.
func (h *Handler) Open(s service.Service, b *broker.Broker, limits Limits, identity Identity) {
	cluster, _ := s.(service.Cluster)
	if cluster != nil {
		h.shared.Metrics.WatchMember(cluster)
		h.shared.Metrics.WatchLayout(cluster)
	} else {
		h.shared.Metrics.WatchTables(s)
	}
	h.watchViews(s)
	h.shared.Metrics.WatchQueries(b)
	h.use(&api{service: s, cluster: cluster, broker: b, identity: identity, started: time.Now(), limits: limits})
}

// Drain makes the handler say that it is not ready. It goes on serving.
func (h *Handler) Drain() { h.shared.stopping.Store(true) }

func (h *Handler) use(a *api) {
	a.shared = &h.shared
	a.router = a.newRouter()
	a.fixed = a.fixedRoutes()
	h.api.Store(a)
}

func (h *Handler) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	h.api.Load().serve(&response{ResponseWriter: rw, tolerance: h.shared.tolerance}, r)
}

// AsAdmin returns a handler for this process's own requests, which need no credential.
func (h *Handler) AsAdmin() http.Handler {
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		h.api.Load().serve(&response{ResponseWriter: rw, tolerance: h.shared.tolerance, caller: access.Caller{Role: admin}}, r)
	})
}

func (a *api) serve(w *response, r *http.Request) {
	defer a.finish(w, r, time.Now())
	instructBrowser(w.Header())
	switch err := a.checkSender(r); {
	case err != nil:
		a.writeError(w, r, err)
	case strings.Contains(databaseOf(r), "."):
		a.writeError(w, r, refuse(http.StatusBadRequest, "The database header must not hold a dot"))
	default:
		routed := normalize(r)
		routed.Body = &requestBody{ReadCloser: r.Body, response: w, budget: a.bodies}
		if handle := a.fixed[endpoint{routed.Method, routed.URL.Path}]; handle != nil {
			handle.ServeHTTP(w, routed)
		} else {
			a.router.ServeHTTP(w, routed)
		}
	}
}

// finish counts and logs a request, and keeps a panic from failing any other.
func (a *api) finish(w *response, r *http.Request, began time.Time) {
	w.bodyLease.End()
	cause := recover()
	aborted := cause == http.ErrAbortHandler //nolint:errorlint // as net/http compares it
	if cause != nil && !aborted {
		a.log.Error("a request panicked", "method", r.Method, "path", r.URL.Path, "panic", cause, "stack", string(debug.Stack()))
		if aborted = w.status != 0; !aborted {
			writeJSON(w, http.StatusInternalServerError, errorReply{http.StatusInternalServerError, fmt.Sprint("Internal error: ", cause)})
		}
	}
	status, counter, level := cmp.Or(w.status, http.StatusOK), a.unrouted, slog.LevelDebug
	if aborted {
		status = http.StatusInternalServerError
	}
	if w.route != nil {
		if counter = w.route.counter; w.route.needs == admin && w.caller.Name != "" {
			level = slog.LevelInfo // who changed what
		}
	}
	if counter.Count(status); a.log.Enabled(r.Context(), level) {
		a.log.Log(r.Context(), level, "request", "method", r.Method, "path", r.URL.Path, "status", status,
			"took", time.Since(began), "user", w.caller.Name, "from", r.RemoteAddr)
	}
	if aborted {
		panic(http.ErrAbortHandler) // only a broken connection can tell the client that its answer is not whole
	}
	w.abandonBody(r)
}
