// Package console serves the web console: a page that lists the tables and runs SQL, using only the public HTTP API.
//
// The source is TypeScript and Preact under src (start at main.tsx). `make console` bundles it into dist, which is
// committed and embedded so that Go alone builds the binary; CI fails when dist is out of date.
//
// The page loads nothing from another origin and has no inline script or style, and its content security policy says
// so. Values from tables reach the page only as text nodes.
package console
