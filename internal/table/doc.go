// Package table is the one owner of a table's segments, live rows and source positions.
//
// A batch passes through three hands:
//
//   - [Table.Apply], on the caller's goroutine and under the table's lock, resolves keys, appends to the consuming
//     segment, and records what it did in a pending log frame (apply.go, state.go, record.go).
//   - The committer, one goroutine a table, takes that frame and a snapshot at the same instant, writes and syncs
//     the frame, and only then publishes the snapshot (commit.go, cut.go, log_writer.go). So a query never sees what a crash
//     could take back, and only the last frame of a log can be torn.
//   - A checkpoint, which the committer starts when a segment has closed or the log has grown, writes segment files
//     and one manifest with the whole state at a frame boundary, and drops the log before it (checkpoint.go,
//     manifest.go).
//
// Rows leave without a newer version through a truncate or retention (remove.go, retention.go). [Table.Rewrite]
// stores rows again (rewrite.go), and [Table.Redefine] hides a dropped column (definition.go, void.go). All four log
// what they did, like a batch.
//
// The merger, a second goroutine, gives back the space of such rows and of replaced ones (merger.go). It chooses sealed
// neighbours (merge_policy.go), copies what counts into a new file (merge_copy.go) at the pace that ingest allows
// (merge_pace.go), carries over what changed meanwhile, and logs the replacement like a batch (merge.go, replace.go).
// The shelf tells it when no reader can see the old files and block numbers any more.
//
// [Table.Purge] is a seal, merges that also cut markers down (merge_markers.go), and a checkpoint (purge.go).
// [Table.Image] is what a checkpoint would write, for a backup (image.go).
//
// [Open] reads the manifest and replays the log through the same methods of state that Apply uses (recover.go,
// replay.go), and holds its end to the count of synced frames (committed.go); the key index follows (load.go).
//
// The tables of a process share a bound on the rows that they hold in memory, and seal early to keep it (heap.go).
//
// A full disk is a pause (room.go). Sources ask [Table.Full] and stop short of it. If the log or a checkpoint is refused
// all the same, it keeps what it has in memory and writes it again until it fits. Any other I/O error outside a merge's
// own file, and any panic, stops writes for good (fault.go). In both cases queries go on with the last snapshot.
//
// A materialized view follows a table by the differences between its snapshots (delta.go), and shows its own rows
// as a snapshot too (derived.go).
//
// Readers call [Table.Pin], which never waits for a writer. A source whose transactions span tables decides when
// they see its batches (whole.go), and a replica in a cluster keeps its own places as cursors (replica.go).
// docs/storage-format.md specifies the files.
package table
