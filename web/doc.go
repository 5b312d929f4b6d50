// Package web is Gamay's HTTP API: Pinot's controller and broker routes, the routes that Gamay adds, and the console.
//
// routes.go lists every route. A route's function returns an error and never writes one: reply.go turns it into
// Pinot's {"code", "error"}. Queries are the exception, since Pinot's clients look for their failures inside a
// query response. No route asks for a content type, because curl sends the wrong one unless it is told.
//
// docs/api.md describes the routes.
package web
