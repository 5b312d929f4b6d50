// Package pipeline carries messages from a source to a table: decoded in parallel, applied in order.
//
// A source writes records to a [Writer], which cuts them into jobs of bounded size. Each job is converted and decoded
// on a goroutine of its own, under the table's definition of the moment, and one applier takes the jobs in the order
// in which they were submitted. The queue between them is short, which bounds memory and passes the table's
// back-pressure on to the source. Apply does not wait for its sync, so decoding goes on meanwhile.
//
// Whatever depends on earlier messages is settled by the applier and saved in the partitions' cursors, so a restart
// changes nothing. A job is usually one batch. One with truncates, placeholders or key changes is cut into rounds,
// each of which looks its keys up at once and is then applied.
//
//	sequence.go   rounds, and the admission of one message
//	partition.go  what a cursor remembers
//	position.go   epochs, repeated snapshots, replays and gaps
//	lookup.go     where rounds end, and what they read from the table
//	keychange.go  how unchanged values follow a row to its new key
//	hold.go       how one partition waits for another
//	turn.go       one job at a time in a table, under its present definition
//	push.go       pushes that come through a topic
//	shard.go      what keeps a key in one shard; keyshape.go tells how record keys are encoded
//	batch.go      what is applied
//	memory.go     what bounds a job, and the jobs of all tables together
//	widen.go      autoAddColumns
package pipeline
