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
// order.go has the rules, resolve.go applies them, and shard.go is the hash table.
package upsert
