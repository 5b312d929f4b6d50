// Package test drives the built binary from outside, as users do: through its command line, its HTTP API and a
// browser. It is a module of its own so that DuckDB, which needs cgo, and the browser driver stay out of the server's
// dependencies. Run it with `make test-e2e`, which builds bin/gamay first. The benchmark is in bench.
package test
