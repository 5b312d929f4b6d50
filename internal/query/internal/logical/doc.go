// Package logical is the tree that the binder builds, in which a column keeps one number wherever it goes.
//
// A plan's references are places in an input, which shift whenever a join or a column is added. Here a reference's
// Index is the column's identity, so an expression can move through the tree unchanged, and a subquery can read a
// column of the query around it. [Columns.Apply] turns such a subquery into plain joins, by pulling its conditions up
// (pull.go) or else by pushing the distinct outer values down (push.go). [Columns.Lower] then gives every column its
// place, and leaves out those that nothing reads.
//
// A node never changes once it is built. It may stand twice in a tree only through a [Shared].
// Start with node.go, then apply.go and lower.go.
package logical
