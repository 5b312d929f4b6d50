// Package decode turns messages into a table's columns.
//
// [Compile] makes a [Plan] of a definition. Every field and constant JSON path that the table reads goes into one
// trie. A column that is such a field is converted straight from the message's bytes. Any other transform, and the
// filter, is a SQL expression over registers: vectors that are filled from the message or by earlier expressions.
//
// A [Decoder] runs a plan over a batch. Row i of its columns is always message i, whatever became of that message,
// and its [Outcome] says whether the row counts. What depends on earlier messages is left to the caller, so that
// batches can be decoded in any order.
//
// A key column reads a delete differently from all else: as if the row that is going away were being written. Its
// transforms are therefore compiled apart, and read a second, overlaid copy of each delete.
//
// Start with plan.go, then decoder.go. To compile, parse.go and bind.go read expressions, and field.go and reach.go
// find where their names may be in a message. A batch goes through read.go (with document.go, and record.go for what
// is beside the value), coerce.go and finish.go, within the bound of growth.go. restore.go puts unchanged values back,
// unread.go notices new fields, and recompute.go reruns transforms over stored rows.
package decode
