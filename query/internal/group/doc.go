// Package group numbers distinct keys 0, 1, 2 and so on, in order of first appearance. Aggregates keep their
// state in plain arrays under those numbers.
//
// [Values] numbers the values of one column, and looks up each entry of a dictionary only once. [Pairs] numbers pairs
// of such numbers, and a [Table] chains them for a key of several columns. Everything but text and lists ends in intTable,
// which is a directly indexed array while its keys lie close together, as codes and pairs of codes do, and a hash table
// when they do not.
//
// Null is a key like any other, all NaNs are one key, and so are both zeros. A table serves one goroutine.
package group
