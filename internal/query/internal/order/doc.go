// Package order puts rows in order, for sorts and windows.
//
// Many rows are never sorted as one. Each core keeps what it is given as [Run]s, whose rows are laid out bucket after
// bucket: by a hash when equal keys need only meet, or by ranges drawn from a sample when all rows must be in order.
// The same buckets of all runs make a [Bucket], which is small enough to be sorted within a core's cache.
//
// A [Sorter] does that one key at a time, without comparing rows. It turns a key into ranks, unsigned numbers that
// order as the values do, sorts by radix on the bits in which they differ, and goes on to further bits, bytes and keys
// only for rows that still tie. So it finds on the way where partitions and groups of peers begin.
//
// Everything here is stable: rows that tie stay in the order of the input, however the cores shared it out.
// [Compare] is the plain definition of the order, to which tests hold the rest.
//
// Start with key.go, then sorter.go and run.go.
package order
