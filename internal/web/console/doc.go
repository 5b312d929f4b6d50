// Package console serves the web console, which runs SQL and manages tables using only the public HTTP API.
//
// The source is TypeScript and Preact under src: App.tsx routes to the pages in query, tables, views, wizard and
// cluster. They call the server through api, share the parts in configs and messages, and are built from the components
// in ui and the colours in styles/tokens.css. `make console` bundles it into dist, which is committed and embedded so
// that Go alone builds the binary; CI fails when dist is out of date. dist/notices.txt has the licences of the packages
// in the bundle.
//
// The page loads nothing from another origin and has no inline script, and its content security policy says so. Its
// one inline style sheet is the editor's, which a nonce admits. Values from tables reach the page only as text nodes.
package console
