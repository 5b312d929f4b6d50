// Package exec runs a plan by pushing batches through its operators, on every core.
//
// A source, such as a scan, starts a goroutine for each core and opens a sink for each. Filters and projections
// are sinks that pass on what they compute, so a chain of them runs within one goroutine, on rows that are still in
// its cache. Aggregates and sorts keep state in each sink, join those states when their input ends, and are then
// sources themselves. Every operator that keeps rows charges them to the query's memory account, until
// the operator that reads it has seen its last row.
//
// An operator runs its inputs one after another, and returns only when all the goroutines that it started have
// (parallel.go). Each [Piece] carries its order, so that the order of the rows does not depend on which core took them.
//
// Start with exec.go, where produce and wholeResult lead to each operator.
package exec
