// Package aggregate declares the aggregate functions, a family to a file, and implements each as mergeable state.
//
// A [Function] is a declaration: it feeds the binder and docs/aggregates.md, and its example runs as a test. A [Spec]
// is one use of it as plain data, and resolves to a [Call], which makes accumulators. An [Accumulator] holds one
// aggregate's state for any number of groups. Its state travels as ordinary vectors, so the same Merge joins the work
// of cores and of servers.
//
// The caller drops rows that fail a FILTER or lack a required argument. DISTINCT and the multi-value forms wrap any
// function. So a function itself knows none of these.
//
// A materialized view must also take rows back, which an accumulator cannot. It uses a [Retractor] (retract.go).
//
// Start with count.go, the smallest whole function, then function.go and call.go.
package aggregate
