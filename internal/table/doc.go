// Package table is the one owner of a table's segments, live rows and source positions.
//
// A batch passes through three hands:
//
//   - [Table.Apply], on the caller's goroutine and under the table's lock, resolves keys, appends to the consuming
//     segment, and records what it did in a pending log frame (apply.go, state.go, record.go).
//   - The committer, one goroutine a table, takes that frame and a snapshot at the same instant, writes and syncs
//     the frame, and only then publishes the snapshot (commit.go, log.go). So a query never sees what a crash
//     could take back, and only the last frame of a log can be torn.
//   - A checkpoint, which the committer starts when a segment has closed or the log has grown, writes segment files
//     and one manifest with the whole state at a frame boundary, and drops the log before it (checkpoint.go,
//     manifest.go).
//
// Rows leave without a newer version through a truncate or retention (remove.go, retention.go). [Table.Rewrite]
// stores rows again (rewrite.go). All three log what they did, like a batch.
//
// [Open] reads the manifest, replays the log through the same methods of state that Apply uses, and rebuilds the
// key index (recover.go). The first I/O error stops writes for good, and queries go on with the last snapshot.
//
// Readers call [Table.Pin], which never waits for a writer. docs/storage-format.md specifies the files.
package table
