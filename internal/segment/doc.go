// Package segment holds a table's rows as blocks of Arrow columns, in memory and in files.
//
// A segment is a list of blocks, and a [Block] is up to 65,536 rows that never change. Rows gather in a [Builder],
// whose View can be read while it grows. A full builder is encoded on the heap at once, in the bytes that its file
// will hold, so consuming and sealed segments are scanned alike and sealing is little more than [Write].
// [Read] finds the blocks in a mapped file by its footer and touches no column: each is checked on first use.
// Indexes exist only in files: Write builds them, and they are checked on first use too (verify.go). A page can still
// fail later, so whoever reads a mapped block does so under bug.Guard.
//
// Which rows are live, and how long a mapping lasts, is the table's business. docs/storage-format.md specifies
// the file.
package segment
