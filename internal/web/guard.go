package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/access"
	"github.com/gamay-db/gamay/internal/metrics"
	"github.com/gamay-db/gamay/internal/vector"
)

// A guarded route runs only for a caller who has its role.
type guarded struct {
	route
	api     *api
	counter *metrics.Route
}

func (a *api) guard(route route) http.Handler {
	return &guarded{route, a, a.Metrics.Route(route.method, route.path)}
}

func (g *guarded) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w := rw.(*response)
	w.route = g
	err := g.admit(w, r)
	if err == nil {
		err = g.handle(w, r)
	}
	switch {
	case err == nil:
	case w.status == 0:
		g.api.writeError(w, r, err)
	default:
		g.api.explain(r, err)
		panic(http.ErrAbortHandler) // the answer has begun, so an error would pass for more of it
	}
}

func (g *guarded) admit(w *response, r *http.Request) error {
	if g.needs == anyone {
		return nil
	}
	if w.caller.Role == anyone {
		w.caller = g.api.identify(r)
	}
	switch {
	case w.caller.Role >= g.needs:
		return nil
	case w.caller.Role > anyone:
		return tooLowly(w.caller, g.needs, g.method+" "+g.path)
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="Gamay", charset="UTF-8"`)
	if r.Header.Get("Authorization") == "" {
		return refuse(http.StatusUnauthorized, "This server needs a user and password (Basic) or a token (Bearer)")
	}
	return refuse(http.StatusUnauthorized, "The user and password, or the token, are not valid")
}

func tooLowly(caller access.Caller, needed role, action string) error {
	return refuse(http.StatusForbidden, "%s needs the %s role, and %q has %s", action, needed, caller.Name, caller.Role)
}

// identify logs a wrong credential, but at most one a second, and without its name, which may be a password.
func (a *api) identify(r *http.Request) access.Caller {
	if a.Credentials == nil {
		return access.Caller{Role: admin}
	}
	given := r.Header["Authorization"]
	if len(given) == 0 {
		return access.Caller{}
	}
	caller := a.Credentials.Current().Identify(r.Context(), given[0])
	if caller.Role == anyone {
		if now := time.Now().Unix(); a.lastRefusal.Swap(now) != now {
			a.log.Warn("refused a wrong credential", "from", r.RemoteAddr)
		}
	}
	return caller
}

// callerOf returns who called a route that needs a role.
func callerOf(w http.ResponseWriter) access.Caller { return w.(*response).caller }

type authReply struct {
	Workflow string `json:"workflow"`
	Name     string `json:"name,omitempty"`
	Role     string `json:"role,omitempty"`
}

func (a *api) authInfo(w http.ResponseWriter, r *http.Request) error {
	if a.Credentials == nil {
		return answer(w, authReply{Workflow: "NONE"})
	}
	reply := authReply{Workflow: "BASIC"}
	if caller := a.identify(r); caller.Role > anyone {
		reply.Name, reply.Role = caller.Name, caller.Role.String()
	}
	return answer(w, reply)
}

// authVerify takes Pinot's kinds of access, of which all but READ are to schemas and tables.
func (a *api) authVerify(w http.ResponseWriter, r *http.Request) error {
	switch kind := r.URL.Query().Get("accessType"); strings.ToUpper(kind) {
	case "", "READ":
		return answer(w, a.identify(r).Role >= reader)
	case "CREATE", "UPDATE", "DELETE":
		return answer(w, a.identify(r).Role >= admin)
	default:
		return refuse(http.StatusBadRequest, "accessType: expected READ, CREATE, UPDATE or DELETE, found %s", vector.Excerpt(kind))
	}
}
