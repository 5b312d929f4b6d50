// Package web is Gamay's HTTP API: Pinot's controller and broker routes, the routes that Gamay adds, and the console.
//
// [Prepare] makes a [Handler] that answers probes at once, and [Handler.Open] gives it the tables: a standalone server's
// or a cluster's, behind one interface.
//
// Start with routes.go, which gathers every route with the role that it needs. A route's function returns an error and
// never writes one: reply.go turns it into Pinot's {"code", "error"}. Queries are the exception, since Pinot's clients
// look for their failures inside a query response. No route asks for a content type, because curl sends the wrong one
// unless it is told.
//
// web.go takes a request through what all share: the checks of browser.go, the router, and the role that guard.go
// enforces. limits.go, stall.go and pace.go bound what a client can hold, and for how long. docs/api.md and
// the fragments in openapi/ describe the routes.
//
// In the routes that Gamay adds, one thing has one name: tableName for a table of its own, error for what is wrong, bytes
// for a size, and version for a release.
package web
