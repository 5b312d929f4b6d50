// Package plan is the tree of operators that a query becomes, and the rewrites that make it quick.
//
// The binder produces a plain tree that is correct as it stands. [Optimize] applies each rewrite, one to a file,
// and [Distribute] or, for a cluster, [Scatter] marks what runs where the rows are. [Explain] prints a tree at any stage,
// and a [Coder] sends one to another server.
// An expression's references are places in its node's input.
//
// No rewrite changes an answer or repeats a volatile expression. A rewrite may spare a query a row on which it
// would have failed, but shows an expression that can fail no new rows; join_keys.go and strays.go have the exceptions.
// Answers rest only on what facts.go proves from the tables' keys. Statistics (estimate.go) just choose among plans.
//
// Start with node.go for the operators, then optimize.go for the rewrites in their order, and number.go for the form
// in which they see the tree.
package plan
