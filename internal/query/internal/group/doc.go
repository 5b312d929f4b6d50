// Package group numbers distinct keys 0, 1, 2 and so on, in order of first appearance. Aggregates keep their
// state in plain arrays under those numbers.
//
// [Values] numbers the values of one column, and looks up each entry of a dictionary only once. [Pairs] numbers pairs
// of such numbers, and a [Table] chains them for a key of several columns. Everything but text and lists ends in intTable,
// which is a directly indexed array while its keys lie close together or evenly spaced, as codes, pairs of codes and
// the starts of days do, and a hash table when they do not.
//
// A [Splitter] deals keys that are too many for the cache out to shards, and [Partition] to the parts in which states
// travel between servers.
//
// Null is a key like any other, all NaNs are one key, and so are both zeros. A table serves one goroutine.
// Start with table.go, then values.go and ints.go.
package group
