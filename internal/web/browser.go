package web

import (
	"net/http"
	"slices"

	"github.com/gamay-db/gamay/internal/vector"
)

// Every response shares these values, to spare it their allocation. The console's files replace the policy.
var (
	noSniffing   = []string{"nosniff"}
	loadsNothing = []string{"default-src 'none'; frame-ancestors 'none'"}
)

func instructBrowser(header http.Header) {
	header["X-Content-Type-Options"], header["Content-Security-Policy"] = noSniffing, loadsNothing
}

var (
	// A probe may come under any name, and its answer tells a page nothing.
	probePaths = []string{"/health", "/health/liveness", "/health/readiness"}
	// A link on another site may lead to these, which do no work that the link chooses.
	linkablePaths = append([]string{"/", "/console", consolePrefix, "/metrics", "/openapi.json"}, probePaths...)
)

// checkSender refuses what a page of another site makes a browser send, which reaches loopback and carries the
// credentials that the browser has kept.
func (a *api) checkSender(r *http.Request) error {
	if !a.Hosts.Allow(r.Host) && !slices.Contains(probePaths, r.URL.Path) {
		return refuse(http.StatusForbidden, "This server does not answer to the host %s; if that is its name, add it to --allowed-hosts", vector.Excerpt(r.Host))
	}
	if r.Header["Sec-Fetch-Site"] == nil && r.Header["Origin"] == nil {
		return nil
	}
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" && slices.Contains(linkablePaths, r.URL.Path) {
		return nil
	}
	// The standard check passes every GET. Here one can run a query, and the time that it takes shows to its sender.
	if a.origins.Check(&http.Request{Method: http.MethodPost, URL: r.URL, Host: r.Host, Header: r.Header}) != nil {
		return refuse(http.StatusForbidden, "Refused a request that a page of another site sent through a browser")
	}
	return nil
}
