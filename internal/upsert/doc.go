// Package upsert decides which row of each key is the current one.
//
// An [Index] maps every key of a table, deleted ones included, to the place of its latest version. It holds no
// key but a single integer, and no version: those stay in the rows, the version in hidden columns ([Columns]),
// and are read only when the 16 bytes of an entry do not settle the matter. It lives in memory, and
// [Index.Load] rebuilds it from the rows that are current.
//
// [Index.Resolve] takes new rows and says which rows they hide. The table stores and logs that outcome, so a
// replay needs neither the index nor the rules.
//
// When a truncate or retention removes rows, [Index.Forget] notes them by block, and an entry that points at one
// counts for nothing. So removing a block costs the same whatever its rows, and a reader of an older snapshot still
// finds its keys. Entries leave only after a merge: [Index.Replace] takes note of where the rows went, every lookup
// follows that note, and [Index.Repoint] works it into the entries a slice at a time (forward.go).
//
// Start with order.go, which has the rules, and resolve.go, which applies them. Then:
//
//	version.go  where a row came from; columns.go stores that, and stored.go reads it back
//	index.go    lookups; key.go hashes keys, shard.go is the hash table and ref.go its entry; load.go fills it
//	moves.go    how a reader of an older snapshot follows a key back
//	merge.go    the rows of PARTIAL upserts; strategy.go combines two values
//	marker.go   what a delete leaves; horizon.go lets old ones go
//	floor.go    truncates; removed.go notes the rows that are gone
//	inspect.go  what a block's rows tell without the index
//
// docs/upserts.md gives the rules as users see them.
package upsert
