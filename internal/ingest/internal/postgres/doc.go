// Package postgres fills tables from a PostgreSQL slot.
//
// The tables of one mirror share a slot and a publication. A change passes through three files:
//
//	slot.go      reads the slot into an ordered run of events, and confirms what it is told to
//	apply.go     deals each transaction to its tables, and shows it in all of them at once
//	envelope.go  writes a change as Debezium would, so that the pipeline's rules for keys, TOAST and truncates hold
//
// A cut is the moment at which all tables show what has been written, at one commit; a round is the work between two.
//
// Each table records the place in the log that it is complete through (progress.go), and the slot is confirmed only
// up to the least of those. So a stream may end anywhere: the next one starts from there, and each table passes over
// what it has. A slot that is confirmed further than a table has read is a gap.
//
// A table starts with a snapshot (snapshot.go) of a new slot: the mirror's own, or a temporary one if that exists. The
// others stream on meanwhile, unconfirmed. The stream then starts again, and the new table catches up with them.
//
// One goroutine for each mirror (keeper.go) surveys the source (survey.go), stops the tables that have a gap, and starts
// streams (stream.go) and snapshots (job.go). It halts while the server changes the mirror's tables (mirrors.go).
// mirror.go has what all of these share, and member.go is one table.
package postgres
