// Package memory keeps the state of all running queries within one budget.
//
// A [Pool] is the server's, an [Account] a query's, and a [Charge] an operator's. Operators report their size after
// each batch, so a query overshoots by at most one step of growth before it fails with an ordinary error. Whether it
// is then tried again, among fewer others, is for package admission to say.
package memory
