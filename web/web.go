package web

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/broker"
	"github.com/gamay-db/gamay/internal/server"
)

// Limits bounds request bodies, in bytes. Zero stands for the default.
type Limits struct {
	PushBody   int64 // 1 GiB, both before and after decompression
	ConfigBody int64 // 4 MiB
	SQLText    int64 // 4 MiB; a query's body may be larger by what JSON needs to carry the text
}

type api struct {
	server   *server.Server
	broker   *broker.Broker
	limits   Limits
	identity Identity
	started  time.Time
	log      *slog.Logger
	router   *mux.Router
	fixed    map[endpoint]http.Handler // the router's choices for paths without variables
	origins  http.CrossOriginProtection
	commits  commitJobs

	patience time.Duration // with a client that neither sends nor reads
}

// New returns the handler of every route.
func New(s *server.Server, b *broker.Broker, limits Limits, identity Identity, log *slog.Logger) http.Handler {
	a := &api{server: s, broker: b, identity: identity, started: time.Now(), log: log, patience: 30 * time.Second, limits: Limits{
		PushBody: cmp.Or(limits.PushBody, 1<<30), ConfigBody: cmp.Or(limits.ConfigBody, 4<<20), SQLText: cmp.Or(limits.SQLText, 4<<20),
	}}
	a.router = a.newRouter()
	a.fixed = a.fixedRoutes()
	return a
}

func (a *api) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w := &response{ResponseWriter: rw, patience: a.patience}
	defer a.finish(w, r, time.Now())
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch database := databaseOf(r); {
	case a.origins.Check(r) != nil:
		a.writeError(w, r, refuse(http.StatusForbidden, "Refused a request that a page of another site sent through a browser"))
	case strings.Contains(database, "."):
		a.writeError(w, r, refuse(http.StatusBadRequest, "The database header must not hold a dot"))
	default:
		routed := normalize(r)
		routed.Body = &requestBody{ReadCloser: r.Body, response: w}
		if handle := a.fixed[endpoint{routed.Method, routed.URL.Path}]; handle != nil {
			handle.ServeHTTP(w, routed)
		} else {
			a.router.ServeHTTP(w, routed)
		}
	}
}

// finish logs a request, and keeps a panic from failing any other.
func (a *api) finish(w *response, r *http.Request, began time.Time) {
	if cause := recover(); cause != nil {
		a.log.Error("a request panicked", "method", r.Method, "path", r.URL.Path, "panic", cause, "stack", string(debug.Stack()))
		if w.status != 0 {
			panic(http.ErrAbortHandler) // only a broken connection can tell the client that its answer is not whole
		}
		writeJSON(w, http.StatusInternalServerError, errorReply{http.StatusInternalServerError, fmt.Sprint("Internal error: ", cause)})
	}
	if a.log.Enabled(r.Context(), slog.LevelDebug) {
		a.log.Debug("request", "method", r.Method, "path", r.URL.Path, "status", w.status, "took", time.Since(began))
	}
}
