// Package record turns batches into the messages of an Arrow IPC stream, and back.
//
// A vector's values and offsets are already laid out as Arrow's, so only its nulls are converted. Every type of the
// integer class travels as int64, and of the float class as float64, since that is how a vector holds them.
//
// stream.go has the [Writer] and the [Reader], and record.go converts one column.
package record
