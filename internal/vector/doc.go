// Package vector holds the typed columns in which values travel between ingest, storage and queries.
//
// A [Type] says what values mean. Its [Class] says how they are held, and there are only four classes, so a
// kernel is written at most four times. Within a class, order and equality are those of the representation:
// decimals and UUIDs are encoded so that comparing their bytes compares their values.
//
// A [Vector] is flat or dictionary-coded. Appending always copies, so a vector that was built by appending
// owns its memory, while one handed over by a scan or an evaluator is lent until that source's next call.
//
// Start with type.go and vector.go. parse.go and format.go are the one place where values meet text, and decimal.go
// specifies a decimal's bytes.
package vector
