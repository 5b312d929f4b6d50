// Package backup is the archive that a backup streams and a restore reads: a tar file of a header, the tables' files,
// and a closing entry with the SHA-256 of each.
//
// Both directions take one pass and constant memory. So a [Reader] hands out files before it knows that they are good,
// and its caller must keep nothing until EachFile has returned nil.
//
// It moves bytes and texts without reading them. internal/server decides what goes in and what may come out, and
// docs/backup.md specifies the format.
package backup
