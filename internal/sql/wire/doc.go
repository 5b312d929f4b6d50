// Package wire writes and reads the structures that members of a cluster send each other about a query.
//
// A structure is described once, by a function that hands each of its fields to a [Coder]. Writing, the coder only
// reads the fields, so other goroutines may too. Reading, it fills them in. The two directions thus cannot disagree.
// Nothing here is stored, but members of different releases meet during an upgrade, so a message has a [Version].
//
// Start with coder.go. values.go codes SQL's types, values and batches, and kinds.go interfaces and shared pointers.
package wire
