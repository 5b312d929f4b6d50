// Package query binds, plans and runs a parsed query.
//
// A [Plan] has two halves. Its [Fragment] runs where the rows are, against one snapshot of each table,
// and gives a [Part]: plain columns of rows or of aggregate states. The rest runs on the broker and merges the parts.
// Both halves use the same operators, whether the server is in this process or not.
//
// In a cluster a plan has a fragment for each table, unless one server holds them all. A fragment then travels as bytes
// (fragment_wire.go), and its parts come back as Arrow record batches (part_wire.go). One process encodes nothing.
//
// The stages are packages under internal: bind, plan, then exec, which reads through scan and groups with group
// and aggregate. Before it runs, a plan or a fragment passes a gate of package admission (admit.go).
//
// A plan makes some bets, such as that a side of a join is small enough to send. If one is lost, the query is planned
// again without it (replan.go), so a bet costs time and never changes an answer.
//
// Start with [Engine.Answer], then query.go for planning, run.go for running, and gather.go for where the halves meet.
package query
