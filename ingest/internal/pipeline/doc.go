// Package pipeline carries messages from a source to a table: decoded in parallel, applied in order.
//
// A source writes messages to a [Writer], which cuts them into jobs of bounded size. Each job is decoded on a
// goroutine of its own, and one applier takes the jobs in the order in which they were submitted. The queue between
// them is short, which bounds memory and passes the table's back-pressure on to the source. Apply does not wait for
// its sync, so decoding goes on meanwhile.
//
// Whatever depends on the message before, in a partition, is settled by the applier (sequence.go) and saved in that
// partition's cursor, so a restart changes nothing.
package pipeline
